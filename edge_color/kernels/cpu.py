"""The CPU backend."""

from typing import Any

import numpy as np
from numba import carray
from numba.extending import register_jitable

from edge_color.channels import Pixels
from edge_color.formats import YUV, PixelFormat
from edge_color.jit import compiled
from edge_color.kernels.backend import Job
from edge_color.kernels.bands import SINGLE_THREAD, BandPool
from edge_color.kernels.frame import Frame, host_frame
from edge_color.kernels.fused import PassOptions, fused_pass
from edge_color.kernels.matches import HostMatches
from edge_color.kernels.median import median
from edge_color.kernels.pixels import painted
from edge_color.kernels.sampler import Sampler
from edge_color.kernels.search import SearchArea, whole_frame
from edge_color.kernels.table import EMPTY_TABLE
from edge_color.kernels.vectors import byte_pointer


class CpuBackend:
    """Safe to call from several threads."""

    name = "cpu"

    def __init__(self, threads: int | None = None) -> None:
        self._pool = BandPool(threads)

    def load(self, frame: Frame) -> Frame:
        return frame

    def classify(
        self, frame: Frame, job: Job, options: PassOptions, search: SearchArea, out: Pixels | None
    ) -> tuple[Pixels | None, HostMatches]:
        packing, height, width, weights = frame.layout
        if not (job.image or job.selection):
            nothing = HostMatches.empty(height, width, several=False)
            nothing.bits.fill(0)
            return None, nothing
        image, table = out, job.table
        if job.image and out is None:
            image = np.empty((height, width, 3), np.uint8)
        elif not job.image and job.selection and packing.encoding == YUV:
            table = job.selection.table(job.order, weights)
        return image, fused_pass(self._pool, frame, table, options, search.bits, image)

    def median(self, matches: HostMatches, size: int, search: SearchArea) -> HostMatches:
        return median(self._pool, matches, size, search.bits)

    def paint(self, image: Pixels, matches: HostMatches, paint: tuple[int, int]) -> None:
        _paint_runs(image.ctypes.data, image.strides[0], image.shape, matches.runs(), *paint)

    def deliver(
        self, frame: Frame, image: Pixels | None, matches: HostMatches, out: Pixels | None
    ) -> tuple[Pixels | None, HostMatches]:
        return image, matches

    def sample(self, frame: Frame, rows: int, columns: int) -> Pixels:
        """It gives whole rows, which it converts faster than it could pick from them."""
        picked = np.empty((rows, frame.layout.width, 3), np.uint8)
        search = whole_frame(frame.layout.width)
        fused_pass(SINGLE_THREAD, frame, EMPTY_TABLE, PassOptions(), search.bits, picked)
        return picked

    def synchronize(self) -> None:
        """Its work is done when a method returns."""

    def close(self) -> None:
        self._pool.close()


_SAMPLING = CpuBackend(threads=1)


def array_sampler(image: Any) -> Sampler:
    """A `FrameSampler` for an H x W x 3 (or 4) array."""
    array = np.asarray(image)
    return Sampler(_SAMPLING, host_frame(array, PixelFormat().layout(array.shape, array.dtype)))


@register_jitable(_nrt=False)
def _paint_span(row: Any, start: int, end: int, hit: int, keep: int, fill: int) -> None:
    span = row[3 * start : 3 * end]
    for at in range(len(span) if hit or not keep else 0):
        span[at] = painted(span[at], hit, keep, fill)


@compiled
def _paint_runs(address: int, stride: int, shape: Any, runs: Any, keep: int, fill: int) -> None:
    index = 0
    for y in range(shape[0]):
        row, x = carray(byte_pointer(address + y * stride), 3 * shape[1]), 0
        while index < len(runs) and runs[index].y == y:
            _paint_span(row, x, runs[index].start, 0, keep, fill)
            _paint_span(row, runs[index].start, runs[index].end, -1, keep, fill)
            index, x = index + 1, runs[index].end
        _paint_span(row, x, shape[1], 0, keep, fill)

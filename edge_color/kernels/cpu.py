"""The CPU backend."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from edge_color.channels import PACKED3, Layout, PixelFormat, Pixels
from edge_color.jit import compiled
from edge_color.kernels.bands import Crew
from edge_color.kernels.fused import fused_pass, table_constants
from edge_color.kernels.job import PAINTS, Job, Planes, Selection
from edge_color.kernels.median import codes_after_median, median_kernel
from edge_color.kernels.pixels import ROW_TAPS, thumbnail_cell
from edge_color.kernels.steps import REPAINT

_ALONE = Crew(threads=1)


def has_dense_rows(array: Any) -> bool:
    if array.ndim == 2:
        return array.strides[1] == 1
    return array.strides[2] == 1 and (array.strides[1] == array.shape[2] or array.shape[1] == 1)


def _with_dense_rows(frame: Pixels) -> Pixels:
    if has_dense_rows(frame):
        return frame
    if frame.ndim == 2:
        return frame.copy()
    # A channel at a time is several times faster than NumPy's copy of such a view.
    return np.stack([frame[..., channel] for channel in range(frame.shape[2])], axis=2).copy()


@compiled
def _shrink(strip: Any, size: int, yuv: Any) -> Any:
    thumbnail = np.empty((size, size, 3), np.uint8)
    rows = strip.reshape(len(strip), -1)
    for i in range(size):
        for j in range(size):
            thumbnail_cell(rows, PACKED3, len(strip), strip.shape[1], yuv, thumbnail, i, j)
    return thumbnail


@compiled
def look_up(table: Any, codes: Any) -> Any:
    found = np.empty(codes.shape, table.dtype)
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            found[y, x] = table[codes[y, x]]
    return found


def sample(frame: Pixels, layout: Layout, size: int) -> Callable[[], Pixels]:
    """Copy what a thumbnail needs now. The function returned finishes it, on any thread."""
    strip = np.empty((size * ROW_TAPS, layout.width, 3), np.uint8)
    unused = np.empty((1, layout.width), np.uint8)
    fused_pass(_ALONE, _with_dense_rows(frame), layout, Planes(strip, unused, unused))
    return partial(_shrink, strip, size, layout.yuv)


class ArraySampler:
    """A `FrameSampler` for an H x W x 3 (or 4) array."""

    is_yuv = False

    def __init__(self, image: Any) -> None:
        self._pixels = np.asarray(image)
        self._layout = PixelFormat().layout(self._pixels.shape, self._pixels.dtype)

    def thumbnail(self, size: int) -> Callable[[], Pixels]:
        return sample(self._pixels, self._layout, size)

    def rows(self, count: int) -> Pixels:
        return self._pixels[(2 * np.arange(count) + 1) * len(self._pixels) // (2 * count), :, :3]


class CpuBackend:
    """Safe to call from several threads."""

    name = "cpu"
    sample, look_up = staticmethod(sample), staticmethod(look_up)

    def __init__(self, threads: int | None = None) -> None:
        self._crew = Crew(threads)
        self._tables: WeakKeyDictionary[Selection, tuple[int, ...]] = WeakKeyDictionary()

    def load(self, frame: Pixels, layout: Layout) -> Pixels:
        return _with_dense_rows(frame)

    def run(
        self, frame: Pixels, layout: Layout, shuffle: tuple[int, ...], job: Job, out: Pixels | None
    ) -> Planes:
        shape = layout.height, layout.width
        image = np.empty((*shape, 3), np.uint8) if out is None else out
        mask = np.empty(shape, np.uint8)
        planes = Planes(image, mask, np.empty(shape, np.uint8) if job.several else mask)
        if job.selection is None:
            fused_pass(self._crew, frame, layout, planes, shuffle)
            return planes
        if (table := self._tables.get(job.selection)) is None:
            table = self._tables[job.selection] = table_constants(job.selection.table)
        paint = "none" if job.median else job.paint
        fused_pass(self._crew, frame, layout, planes, shuffle, table, paint)
        if not job.median:
            return planes
        mask = self.median(mask, job.median)
        if PAINTS[job.paint] != PAINTS["none"]:
            again = layout._replace(kind=REPAINT)
            fused_pass(self._crew, image, again, Planes(image, mask, mask), paint=job.paint)
        codes = codes_after_median(planes.codes, mask, job.median) if job.several else mask
        return Planes(image, mask, codes)

    def median(self, mask: Pixels, size: int) -> Pixels:
        cleaned = np.empty_like(mask)
        self._crew.run(median_kernel, mask.size // 2, (mask, size, cleaned), None)
        return cleaned

    def to_host(self, array: Pixels) -> Pixels:
        return array

    def synchronize(self) -> None:
        """Its work is done when `run` returns."""

    def close(self) -> None:
        self._crew.close()

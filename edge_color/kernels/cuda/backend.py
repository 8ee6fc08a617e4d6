"""Launching the kernels, for frames on the host or already on the device."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import cuda

from edge_color.channels import Pixels
from edge_color.errors import InputError, UnavailableError
from edge_color.formats import PACKED3
from edge_color.gpu import why_no_cuda
from edge_color.kernels.backend import Job
from edge_color.kernels.cuda import programs
from edge_color.kernels.cuda.matches import DeviceMatches
from edge_color.kernels.cuda.memory import (
    Lease,
    Pool,
    Queue,
    adopt,
    download,
    gpu_frame,
    is_aligned,
    overlaps_unsafely,
    stream_of,
)
from edge_color.kernels.cuda.programs import launch
from edge_color.kernels.frame import Frame
from edge_color.kernels.fused import PassOptions
from edge_color.kernels.matches import Matches
from edge_color.kernels.search import SearchArea
from edge_color.kernels.table import Table

OWN_STREAM = 0


class Loaded(NamedTuple):
    frame: Frame
    planes: tuple[Any, ...]
    """On the device: the plane of each of the three samples."""
    aligned: bool
    queue: Queue
    leases: tuple[Lease, ...] = ()

    @property
    def layout(self) -> tuple[Any, ...]:
        """As plain tuples, since a kernel takes no named ones."""
        return tuple(self.frame.layout.packing), *self.frame.layout[1:]


class Image(NamedTuple):
    rows: Any
    aligned: bool
    lease: Lease | None
    """None where the rows are the caller's `out`."""


def pass_constants(table: Table, options: PassOptions) -> tuple[tuple[int, ...], ...]:
    """A GPU tests only the bounds of the samples themselves."""
    least, span = table.bounds[0, -1, :3].astype(np.uint8).T
    low = least ^ np.uint8(0x80)
    shifts, shuffle = (
        tuple(8 * each for each in three) for three in (table.places, options.shuffle)
    )
    return shifts, tuple(low.tolist()), tuple((low + span).tolist()), shuffle, options.paint


class CudaBackend:
    """`mapped` says that the CPU and GPU share memory, as on a Jetson; by default it is asked."""

    name = "cuda"

    def __init__(self, mapped: bool | None = None) -> None:
        if not cuda.is_available():
            raise UnavailableError(f"{why_no_cuda()} --device cpu needs no GPU.")
        if mapped is None:
            mapped = getattr(cuda.current_context().device, "INTEGRATED", False)
        pool = Pool(cuda.device_array)
        self._own = Queue(
            cuda.stream(), OWN_STREAM, pool, Pool(cuda.mapped_array) if mapped else pool
        )
        self._uploaded: WeakKeyDictionary[Table | SearchArea, Any] = WeakKeyDictionary()
        self._no_words = cuda.device_array((1, 1), np.uint32)

    def _upload_once(self, owner: Table | SearchArea, *arrays: Any) -> tuple[Any, ...]:
        if (uploaded := self._uploaded.get(owner)) is None:
            filled = (each if each.size else np.zeros(1, np.uint8) for each in arrays)
            uploaded = tuple(cuda.to_device(each.view(np.uint8)) for each in filled)
            cuda.synchronize()  # A producer's stream may not wait for the upload.
            self._uploaded[owner] = uploaded
        return uploaded

    def load(self, frame: Frame) -> Loaded:
        queue = self._own
        leases: tuple[Lease, ...] = ()
        if frame.on_gpu:
            key, pool = stream_of(frame.source), queue.device_pool
            queue, planes = Queue(cuda.external_stream(key), key, pool, pool), frame.planes
        elif hasattr(frame.source, "gpu_data"):  # The GPU sees a `numba.cuda.mapped_array` already.
            planes = gpu_frame(frame.source, frame.layout).planes
        else:
            leases = tuple(map(queue.to_device, frame.planes))
            planes = tuple(lease.array for lease in leases)
        aligned = planes[0].shape[1] % 4 == 0 if leases else is_aligned(planes[0])
        by_sample = tuple(planes[number] for number in frame.layout.packing.planes)
        return Loaded(frame, by_sample, aligned, queue, leases)

    def classify(
        self, loaded: Loaded, job: Job, options: PassOptions, search: SearchArea, out: Any
    ) -> tuple[Image | None, DeviceMatches]:
        (_, height, width, _), queue, table = loaded.frame.layout, loaded.queue, job.table
        image = _image_for(loaded, out) if job.image else None
        codes = queue.take((height, width), shared=not job.median)
        targets = image.rows if image else codes.array, codes.array
        wide = loaded.aligned and width % programs.GROUP == 0 and (image is None or image.aligned)
        words = (
            a.view(np.uint32) if wide else self._no_words for a in (loaded.planes[0], *targets)
        )
        launch(
            programs.fused_pass,
            *(-(-width // programs.GROUP), height, queue.stream),
            *(loaded.planes, loaded.layout, targets, tuple(words), (wide, job.image)),
            *self._upload_once(search, search.bits),
            self._upload_once(table, table.bits, table.codes),
            pass_constants(table, options),
        )
        return image, DeviceMatches(codes, table.several, queue)

    def median(self, matches: DeviceMatches, size: int, search: SearchArea) -> DeviceMatches:
        before, queue = matches.codes.array, matches.queue
        after, (bits,) = (
            queue.take(before.shape, shared=True),
            self._upload_once(search, search.bits),
        )
        launch(programs.median, *before.shape[::-1], queue.stream, before, size, bits, after.array)
        return DeviceMatches(after, matches.several, queue)

    def paint(self, image: Image, matches: DeviceMatches, paint: tuple[int, int]) -> None:
        codes = matches.codes.array
        launch(programs.paint, *codes.shape[::-1], matches.queue.stream, codes, *paint, image.rows)

    def deliver(
        self, loaded: Loaded, image: Image | None, matches: DeviceMatches, out: Any
    ) -> tuple[Any, Matches]:
        queue, shape = loaded.queue, (*loaded.frame.layout[1:3], 3)
        if not loaded.frame.on_gpu:
            found = matches.on_host()  # A fault shows here, before `out` is written.
            return image and image.lease and _to_host(image.lease, queue, shape, out), found
        if out is not None and stream_of(out) != queue.key:
            queue.stream.synchronize()  # Whoever reads `out` waits on another stream.
        return image.lease.on_device(shape, queue.stream) if image and image.lease else out, matches

    def sample(self, frame: Frame, rows: int, columns: int) -> Pixels:
        loaded = self.load(frame)
        picked, stream = loaded.queue.take((rows, columns, 3)), loaded.queue.stream
        launch(programs.sample, columns, rows, stream, loaded.planes, loaded.layout, picked.array)
        return loaded.queue.to_host(picked)

    def synchronize(self) -> None:
        cuda.synchronize()

    def close(self) -> None:
        self._own.device_pool.clear()
        self._own.shared_pool.clear()
        self._uploaded.clear()


def _image_for(loaded: Loaded, out: Any) -> Image:
    packing, height, width, _ = loaded.frame.layout
    if out is None or not loaded.frame.on_gpu:
        lease = loaded.queue.take((height, 3 * width), shared=True)
        return Image(lease.array, True, lease)
    rows = adopt(out)
    if any(overlaps_unsafely(plane, rows, packing == PACKED3) for plane in loaded.frame.planes):
        raise InputError("out overlaps the frame; give the frame itself or a separate array.")
    if (stream := stream_of(out)) != loaded.queue.key:
        cuda.external_stream(stream).synchronize()
    return Image(rows, is_aligned(rows), None)


def _to_host(lease: Lease, queue: Queue, shape: tuple[int, ...], out: Pixels | None) -> Pixels:
    if out is None:
        return queue.to_host(lease).reshape(shape)
    if out.flags.c_contiguous and not lease.mapped:
        download(lease.array, queue.stream, out.reshape(len(out), -1))
    else:
        out[...] = queue.to_host(lease).reshape(shape)
    return out

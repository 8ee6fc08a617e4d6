"""Reused device buffers, and other libraries' arrays seen as rows of bytes."""

import math
import sys
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edge_color.errors import InputError
from edge_color.formats import Layout
from edge_color.kernels.frame import Frame, split_planes

MAX_SHAPES = 32
LEGACY_DEFAULT_STREAM = 1


class Lease:
    """A pooled buffer. It returns to its pool when the last array made from the lease is gone."""

    def __init__(self, buffer: Any, free: list[Any]) -> None:
        self._buffer, self.mapped = buffer, isinstance(buffer, np.ndarray)
        self.array = buffer.view(buffer.dtype)  # For a mapped buffer, the device's side.
        weakref.finalize(self, free.append, buffer)

    @property
    def __array_interface__(self) -> Any:
        return self._buffer.__array_interface__

    def on_device(self, shape: tuple[int, ...], stream: Any) -> Any:
        interface = {
            **self.array.__cuda_array_interface__,
            "shape": shape,
            "strides": None,
            "stream": int(stream) or LEGACY_DEFAULT_STREAM,
        }
        return cuda.from_cuda_array_interface(interface, owner=self, sync=False)


class Pool:
    def __init__(self, allocate: Callable[..., Any]) -> None:
        self._allocate = allocate
        self._free: dict[Any, list[Any]] = {}

    def take(self, shape: tuple[int, ...], stream_key: int, dtype: Any = np.uint8) -> Lease:
        """A buffer is reused only on the stream that last used it, which orders the two uses."""
        if len(self._free) > MAX_SHAPES:
            self.clear()
        free = self._free.setdefault((shape, stream_key, dtype), [])
        try:
            return Lease(free.pop(), free)
        except IndexError:
            return Lease(self._allocate(shape, dtype), free)

    def clear(self) -> None:
        self._free = {}


class Queue(NamedTuple):
    """A stream, with the buffers for the work on it."""

    stream: Any
    key: int
    device_pool: Pool
    shared_pool: Pool
    """For what the host also reads or writes. On a Jetson it is mapped memory, which the GPU does
    not cache, so nothing that a kernel reads many times belongs there."""

    def take(self, shape: tuple[int, ...], dtype: Any = np.uint8, shared: bool = False) -> Lease:
        return (self.shared_pool if shared else self.device_pool).take(shape, self.key, dtype)

    def to_device(self, plane: Any) -> Lease:
        lease = self.take(plane.shape, shared=True)
        if lease.mapped:
            np.asarray(lease)[...] = plane
        else:
            # numba refuses an array that is padded or read-only.
            lease.array.copy_to_device(np.require(plane, None, ["C", "W"]), stream=self.stream)
        return lease

    def to_host(self, lease: Lease) -> Any:
        if not lease.mapped:
            return download(lease.array, self.stream)
        self.stream.synchronize()
        return np.asarray(lease)


def as_rows(interface: dict[str, Any]) -> dict[str, Any]:
    """A picture's CUDA array interface as rows x pitch. Kernels never touch the padding."""
    shape = tuple(interface["shape"])
    dense = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    given = zip(shape, interface.get("strides") or dense, dense, strict=True)
    strides = [stride if length > 1 else usual for length, stride, usual in given]
    if strides[1:] != dense[1:] or strides[0] < dense[0]:
        raise InputError(
            f"A GPU array's pixels must adjoin within each row, but its strides are "
            f"{tuple(strides)} for shape {shape}; make it contiguous first."
        )
    return {**interface, "shape": (shape[0], strides[0]), "strides": None, "stream": None}


def stream_of(array: Any) -> int:
    """The stream on which the array's producer works."""
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor):  # its interface is version 2, with no stream
        return torch.cuda.current_stream(array.device).cuda_stream or LEGACY_DEFAULT_STREAM
    return array.__cuda_array_interface__.get("stream") or LEGACY_DEFAULT_STREAM


def adopt(array: Any) -> Any:
    interface = as_rows(array.__cuda_array_interface__)
    return cuda.from_cuda_array_interface(interface, owner=array, sync=False)


def is_aligned(rows: Any) -> bool:
    """Whether every row starts on a word."""
    return (rows.__cuda_array_interface__["data"][0] | rows.shape[1]) % 4 == 0


def gpu_frame(array: Any, layout: Layout) -> Frame:
    rows = adopt(array)
    if layout.packing.plane_count == 3 and rows.shape[1] != layout.width:
        raise InputError("A planar frame on a GPU cannot have padded rows; make it contiguous.")
    return Frame(layout, split_planes(rows, layout), array, on_gpu=True)


def download(array: Any, stream: Any, target: Any = None) -> Any:
    copy = array.copy_to_host(target, stream=stream)
    stream.synchronize()
    return copy


def overlaps_unsafely(frame: Any, out: Any, same_format: bool) -> bool:
    """Whether two arrays of rows share bytes without being the very same pixels."""
    starts = [rows.__cuda_array_interface__["data"][0] for rows in (frame, out)]
    apart = starts[0] + frame.nbytes <= starts[1] or starts[1] + out.nbytes <= starts[0]
    return not apart and not (same_format and (starts[0], frame.shape) == (starts[1], out.shape))

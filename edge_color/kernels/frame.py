"""A frame as the kernels take it: planes, each seen as rows of bytes."""

from typing import Any, NamedTuple

import numpy as np

from edge_color.channels import Pixels
from edge_color.formats import Layout


class Frame(NamedTuple):
    layout: Layout
    planes: tuple[Any, ...]
    """Two-dimensional arrays, whose rows are dense and may be padded."""
    source: Any = None
    """The array that holds all the planes, where there is one."""
    on_gpu: bool = False


def split_planes(rows: Any, layout: Layout) -> tuple[Any, ...]:
    """The planes of an array in which they follow one another, on the host or on a GPU."""
    packing, height, width, _ = layout
    if packing.plane_count == 1:
        return (rows,)
    if packing.plane_count == 2:
        return rows[:height], rows[height:]
    shape = packing.plane_shapes(height, width)[1]
    chroma = rows[height:].reshape(2 * shape[0], shape[1])
    return rows[:height], chroma[: shape[0]], chroma[shape[0] :]


def has_dense_rows(array: Pixels) -> bool:
    if array.ndim == 2:
        return array.strides[1] == 1
    return array.strides[2] == 1 and (array.strides[1] == array.shape[2] or array.shape[1] == 1)


def host_frame(array: Pixels, layout: Layout) -> Frame:
    """The array is read in place if its rows are dense, and is otherwise copied."""
    if not has_dense_rows(array):
        array = _dense_copy(array)
    return Frame(layout, split_planes(array.reshape(len(array), -1), layout), array)


def _dense_copy(array: Pixels) -> Pixels:
    if array.ndim == 2:
        return array.copy()
    # A channel at a time is several times faster than NumPy's copy of such a view.
    dense = np.empty(array.shape, np.uint8)
    for channel in range(array.shape[2]):
        dense[..., channel] = array[..., channel]
    return dense

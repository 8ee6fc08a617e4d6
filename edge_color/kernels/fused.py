"""The CPU's fused pass over a frame: convert, classify, reorder and paint, reading it once."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numba.extending import register_jitable

from edge_color.channels import Pixels
from edge_color.formats import Packing
from edge_color.jit import compiled
from edge_color.kernels.bands import BandPool, finish_bands, take_band
from edge_color.kernels.frame import Frame
from edge_color.kernels.matches import HostMatches
from edge_color.kernels.pixels import tap
from edge_color.kernels.steps import SHUFFLES, STEP, Constants, run_steps
from edge_color.kernels.vectors import copy_bytes

_NO_PICTURE = np.empty((0, 0, 3), np.uint8)

# One signature serves padded, reversed and read-only arrays, which numba would compile apart.
_PLANE = types.Array(types.uint8, 2, "A", readonly=True)
_SIGNATURE = (
    *(types.int64[::1], types.boolean, _PLANE, _PLANE, _PLANE, types.uint8[:, :, :]),
    *(types.uint64[:, ::1], types.uint8[:, ::1], types.uint64[:, ::1]),
    types.Tuple((types.uint8[::1], types.uint8[::1], types.uint32[:, :, :, ::1], typeof((0,) * 3))),
    types.int64,
    typeof((0, (0,) * 2, (0,) * 6)),
)


class PassOptions(NamedTuple):
    shuffle: tuple[int, int, int] = (0, 1, 2)
    """For each channel of the picture, which sample it is."""
    paint: tuple[int, int] = (-1, 0)
    """`keep` and `fill`, as `painted` takes them."""


@register_jitable(_nrt=False)
def _row(array: Any, y: int) -> int:
    return np.int64(array.ctypes.data) + y * array.strides[0]


@register_jitable(_nrt=False)
def _clear(row: Any) -> None:
    for x in range(len(row)):
        row[x] = 0


@register_jitable(_nrt=False)
def _readable_row(plane: Any, y: int, length: int, spare: Any) -> Any:
    """An address from which `length` bytes can be read: row `y`, and then anything.

    A row's last step reads beyond the row. That is harmless but at the end of the plane's memory,
    where the row is copied first.
    """
    start, stride = np.int64(plane.ctypes.data), plane.strides[0]
    if y * stride + length <= max(0, (len(plane) - 1) * stride) + plane.shape[1]:
        return start + y * stride
    copy_bytes(spare.ctypes.data, start + y * stride, plane.shape[1])
    return np.int64(spare.ctypes.data)


@cache
def pass_kernel(packing: Packing, picture: bool) -> Any:
    """Each packing is compiled when it is first met, and then cached."""
    lengths = tuple(shape[1] for shape in packing.plane_shapes(1, STEP) * 3)[:3]
    y_shift, plane_count = packing.y_shift, packing.plane_count
    variant = repr((*packing, picture))

    def kernel(
        counters: Any,
        is_caller: bool,
        first_plane: Any,
        second_plane: Any,
        third_plane: Any,
        image: Any,
        bits: Any,
        codes: Any,
        search: Any,
        table: Any,
        width: int,
        options: Any,
    ) -> bool:
        (table_bits, table_codes, bounds, places), (shuffle, paint, yuv) = table, options
        addresses = _row(table_bits, 0), _row(table_codes, 0) if len(codes) else 0, _row(bounds, 0)
        shifts = 8 * places[0], 8 * places[1], 8 * places[2]
        constants = Constants(addresses, shifts, (shuffle,), paint, yuv)
        height, steps, done = len(bits), -(-width // STEP), 0
        spare = np.empty((4, 4 * STEP * steps), np.uint8)
        while True:
            first, last = take_band(counters, height, width)
            if first >= last:
                return finish_bands(counters, done, height, is_caller)
            done += last - first
            for y in range(first, last):
                row = y if height == len(first_plane) else tap(y, height, len(first_plane))
                a = b = c = _readable_row(first_plane, row, steps * lengths[0], spare[0])
                if plane_count > 1:
                    b = _readable_row(second_plane, row >> y_shift, steps * lengths[1], spare[1])
                if plane_count > 2:
                    c = _readable_row(third_plane, row >> y_shift, steps * lengths[2], spare[2])
                bits[y, -1] = 0  # An odd number of steps leaves half of this word unwritten.
                if len(codes):
                    _clear(codes[y])
                # A last step that is not whole would write beyond the picture's row.
                target = _row(spare, 3) if width % STEP else _row(image, y)
                searched = _row(search, min(y, len(search) - 1))
                targets = target, _row(bits, y), _row(codes, y), searched
                run_steps(variant, steps, (a, b, c), targets, constants)
                if picture and width % STEP:
                    copy_bytes(_row(image, y), target, 3 * width)

    dispatcher = compiled(kernel)
    dispatcher.compile(_SIGNATURE)
    dispatcher.disable_compile()
    return dispatcher


def fused_pass(
    pool: BandPool,
    frame: Frame,
    table: Any,
    options: PassOptions,
    search: Any,
    image: Pixels | None,
) -> HostMatches:
    """Classify the frame, and fill `image`. If that has fewer rows, rows are picked evenly.

    `search` has a bit for each pixel to classify, or one row that serves for all.
    """
    (packing, height, width, yuv), planes = frame.layout, frame.planes
    picture = image is not None
    matches = HostMatches.empty(height if image is None else len(image), width, table.several)
    pool.run(
        pass_kernel(packing, picture),
        len(matches.bits) * width * (packing.steps[0] + 3 * picture),
        *(planes * 3)[:3],
        _NO_PICTURE if image is None else image,
        matches.bits,
        matches.codes,
        search,
        (table.bits, table.codes, table.bounds, table.places),
        width,
        (SHUFFLES.index(options.shuffle), options.paint, yuv),
    )
    return matches

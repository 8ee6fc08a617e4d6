"""Every colour's class as a table, made by the membership rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from edge_color.channels import Pixels
from edge_color.jit import compiled
from edge_color.kernels.bounds import RGB_MEASURES, Measures, bounds_of
from edge_color.palette import LABEL, ROUND, SQUARED_RADIUS, Geometry, claim, locate, relight

TABLE_ORDER = "bgr"
COLOURS = 1 << 24
# The colour cube is halved until a block has one class throughout, or has this side.
MIN_BLOCK = 4
MAX_DEPTH = 6
_NO_BOX = (1 << 30,) * 3, (-1 << 30,) * 3


@dataclass(frozen=True, eq=False)
class Table:
    """Indexed by `c0 | c1 << 8 | c2 << 16`, and prepared for one kind of frame."""

    bits: Pixels
    """One for each colour, set if it is in a chosen class."""
    codes: Pixels
    """Each colour's code. It is empty where one class is chosen."""
    places: tuple[int, int, int]
    """For each of a pixel's samples, which of c0, c1 and c2 it is."""
    bounds: NDArray[np.uint32]

    @classmethod
    def of(
        cls, bits: Pixels, codes: Pixels, places: tuple[int, int, int], measures: Measures
    ) -> "Table":
        return cls(bits, codes, places, bounds_of(bits, places, measures))

    @property
    def several(self) -> bool:
        return len(self.codes) > 0


# No pixel is within its bounds, so it is never read.
EMPTY_TABLE = Table.of(np.zeros(1, np.uint8), np.zeros(0, np.uint8), (0, 1, 2), RGB_MEASURES)


@register_jitable(_nrt=False)
def _corner(low: Any, high: Any, corner: int) -> tuple[int, int, int]:
    return (
        high[0] if corner & 1 else low[0],
        high[1] if corner & 2 else low[1],
        high[2] if corner & 4 else low[2],
    )


@register_jitable(_nrt=False)
def _widen(low: Any, high: Any, point: Any) -> tuple[Any, Any]:
    x, y, z = np.int64(point[0]), np.int64(point[1]), np.int64(point[2])
    return (
        (min(low[0], x), min(low[1], y), min(low[2], z)),
        (max(high[0], x), max(high[1], y), max(high[2], z)),
    )


@register_jitable(_nrt=False)
def _box_of_block(first: Any, side: int, correction: Any, curve: Any, matrix: Any) -> Any:
    """A box round a block's points. Both maps are monotonic in each input, so corners suffice."""
    last = first[0] + side - 1, first[1] + side - 1, first[2] + side - 1
    low, high = lit_low, lit_high = _NO_BOX
    for corner in range(8):
        r, g, b = _corner(first, last, corner)
        lit_low, lit_high = _widen(lit_low, lit_high, relight(r, g, b, correction))
    for corner in range(8):
        r, g, b = _corner(lit_low, lit_high, corner)
        low, high = _widen(low, high, locate(r, g, b, curve, matrix))
    return low, high


@register_jitable(_nrt=False)
def _spheres_near(box: Any, spheres: Any, count: int, near: Any) -> tuple[int, bool]:
    """Copy the spheres that can decide a point of the box, and say if one holds all of it."""
    (low, high), kept, covered = box, 0, False
    for index in range(count):
        if covered and spheres[index, ROUND] != near[kept - 1, ROUND]:
            break
        nearest = farthest = 0
        for axis in range(3):
            below, above = low[axis] - spheres[index, axis], spheres[index, axis] - high[axis]
            outside, across = max(below, above, 0), min(below, above)
            nearest, farthest = nearest + outside * outside, farthest + across * across
        if nearest < spheres[index, SQUARED_RADIUS]:
            for field in range(spheres.shape[1]):
                near[kept, field] = spheres[index, field]
            kept += 1
            covered |= farthest < spheres[index, SQUARED_RADIUS]
    return kept, covered


@compiled
def _fill(geometry: Any, correction: Any, code_of_label: Any, bits: Any, codes: Any) -> None:
    """Walk an octree of colours. `near[depth]` has the spheres that reach the enclosing block."""
    curve, matrix, spheres = geometry
    near = np.empty((MAX_DEPTH + 1, len(spheres), spheres.shape[1]), np.int32)
    blocks = [(0, 0, 0, 0, len(spheres))]
    while blocks:
        red, green, blue, depth, count = blocks.pop()
        side, own = 256 >> depth, near[depth]
        box = _box_of_block((red, green, blue), side, correction, curve, matrix)
        count, uniform = _spheres_near(box, near[depth - 1] if depth else spheres, count, own)
        wanted = False
        for index in range(count):
            wanted |= code_of_label[own[index, LABEL]] != 0
            uniform &= own[index, LABEL] == own[0, LABEL]
        if not wanted:
            continue
        if not uniform and side > MIN_BLOCK:
            for corner in range(8):
                r, g, b = _corner((0, 0, 0), (side // 2, side // 2, side // 2), corner)
                blocks.append((red + r, green + g, blue + b, depth + 1, count))
            continue
        for r in range(red, red + side):
            for g in range(green, green + side):
                for b in range(blue, blue + side):
                    label = own[0, LABEL]
                    if not uniform:
                        lit = relight(r, g, b, correction)
                        x, y, z = locate(lit[0], lit[1], lit[2], curve, matrix)
                        label = claim(x, y, z, own, count)
                    colour, code = b | g << 8 | r << 16, code_of_label[label]
                    bits[colour >> 3] |= (code != 0) << (colour & 7)
                    if len(codes):
                        codes[colour] = code


def classify_all(
    geometry: Geometry, correction: Any, code_of_label: Pixels
) -> tuple[Pixels, Pixels]:
    """A table's bits and codes, in TABLE_ORDER. `code_of_label[-1]`, for the unclassified, is 0."""
    bits = np.zeros(COLOURS // 8, np.uint8)
    codes = np.zeros(COLOURS if code_of_label.max() > 1 else 0, np.uint8)
    _fill(tuple(geometry), correction, code_of_label, bits, codes)
    return bits, codes

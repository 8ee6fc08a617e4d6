"""Which regions are parts of one object. Each limit follows from the geometry beside it."""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.targets.shapes import (
    AREA,
    BOTTOM,
    CLASS,
    DIRECTIONS,
    FIELDS,
    HALF,
    LEFT,
    QUARTER,
    REACH,
    RIGHT,
    TOP,
    disc_area,
    extent,
    hull_area,
    inlined,
    length,
    solidity,
    unite,
)

MIN_FRAGMENT_AREA = 4
# The mean width of a cut over its length. Between two discs that touch it is 0.21.
MAX_CUT_WIDTH = 0.18
# The same over the thickness of the parts, which keeps parallel stripes apart.
MAX_CUT_DEPTH = 0.35
# The hull's area over that of the disc around it. A square has 0.64.
MIN_ROUND_OUTLINE = 0.7
# Half a disc has 0.5. Slices of a disc are no longer together than the longest is alone.
MIN_SLICED_OUTLINE, MAX_SLICED_GROWTH = 0.5, 1.03
# A part must fill this much of what it adds to the hull, or any speck nearby would round it off.
MIN_PART_SHARE = 0.3
# No more than about half of an object may be hidden.
MIN_JOINED_SOLIDITY = 0.45
# But where a highlight leaves only an object's rim, its hollow pieces reach into each other. These
# two limits, unlike the others, were set by eye on footage of cars.
MAX_RIM_SOLIDITY, MIN_RIM_SHARE = 0.7, 0.1


@inlined
def _are_near(a: Any, b: Any) -> bool:
    """Whether the boxes lie within the smaller one's size of each other. It only saves time."""
    gap = -min(a[RIGHT] + b[LEFT], a[LEFT] + b[RIGHT], a[TOP] + b[BOTTOM], a[BOTTOM] + b[TOP])
    return gap <= max(b[RIGHT] + b[LEFT], b[TOP] + b[BOTTOM])


@inlined
def _is_one_object(large: Any, small: Any, union: Any) -> bool:
    """Whether only a thin cut parts them, or together they make a rounder outline."""
    hull = hull_area(union)
    across, gap = 0, -np.inf
    for k in range(DIRECTIONS):
        apart = -large[REACH + k] - small[REACH + (k + HALF) % DIRECTIONS]
        if apart > gap:
            across, gap = k, apart
    if union[AREA] < MIN_JOINED_SOLIDITY * hull:
        is_rim = solidity(small) < MAX_RIM_SOLIDITY and small[AREA] > MIN_RIM_SHARE * large[AREA]
        return is_rim and gap < 0
    cut_length = min(extent(large, across + QUARTER), extent(small, across + QUARTER))
    cut_width = (hull - hull_area(large) - hull_area(small)) / cut_length
    if cut_width <= min(MAX_CUT_WIDTH * cut_length, MAX_CUT_DEPTH * extent(large, across)):
        return True
    if small[AREA] < MIN_PART_SHARE * (hull - hull_area(large)):
        return False
    is_slice = length(union) <= MAX_SLICED_GROWTH * length(large)
    needed = MIN_SLICED_OUTLINE if is_slice else MIN_ROUND_OUTLINE
    return hull / disc_area(union) > max(needed, hull_area(large) / disc_area(large))


@inlined
def absorb(shapes: Any, into: int, part: int, owners: Any) -> None:
    """Join one shape to another, leaving it with no area. `owners` tells where each has gone."""
    unite(shapes[into], shapes[part], shapes[into])
    shapes[part, AREA] = 0
    for index in range(len(owners)):
        if owners[index] == part:
            owners[index] = into


@compiled
def join_fragments(shapes: Any, owners: Any) -> None:
    union = np.empty(FIELDS)
    for first in range(len(shapes)):
        large, grown = shapes[first], shapes[first, AREA] > 0
        while grown:
            grown = False
            for second in range(first + 1, len(shapes)):
                small = shapes[second]
                if small[AREA] and small[CLASS] == large[CLASS] and _are_near(large, small):
                    unite(large, small, union)
                    if _is_one_object(large, small, union):
                        absorb(shapes, first, second, owners)
                        grown = True

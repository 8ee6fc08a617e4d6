"""Which regions are parts of one object, and which are specks.

The limits for joining follow from the geometry given beside each. Those for specks were fitted to
the generated rooms of benchmarks/targets.py.
"""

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
# No more than about half of an object may be hidden.
MIN_JOINED_SOLIDITY = 0.45

# The side of the smallest target, as a share of the frame's: 14 pixels in all at 640x480.
SPECK_AREA_PER_SIDE = 0.025
RAGGED_SHARE = 0.25


@inlined
def _are_near(a: Any, b: Any) -> bool:
    """Whether the boxes lie within the smaller one's size of each other. It only saves time."""
    gap = -min(a[RIGHT] + b[LEFT], a[LEFT] + b[RIGHT], a[TOP] + b[BOTTOM], a[BOTTOM] + b[TOP])
    return gap <= max(b[RIGHT] + b[LEFT], b[TOP] + b[BOTTOM])


@inlined
def _is_one_object(large: Any, small: Any, union: Any) -> bool:
    """Whether only a thin cut parts them, or together they make a rounder outline."""
    hull = hull_area(union)
    if union[AREA] < MIN_JOINED_SOLIDITY * hull:
        return False
    across, gap = 0, -np.inf
    for k in range(DIRECTIONS):
        apart = -large[REACH + k] - small[REACH + (k + HALF) % DIRECTIONS]
        if apart > gap:
            across, gap = k, apart
    cut_length = min(extent(large, across + QUARTER), extent(small, across + QUARTER))
    cut_width = (hull - hull_area(large) - hull_area(small)) / cut_length
    if cut_width <= min(MAX_CUT_WIDTH * cut_length, MAX_CUT_DEPTH * extent(large, across)):
        return True
    return hull / disc_area(union) > max(MIN_ROUND_OUTLINE, hull_area(large) / disc_area(large))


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


@compiled
def object_scores(shapes: Any, usual_areas: Any, frame_area: float) -> Any:
    """Above 0 for an object and below for a speck: the log of its area over the area it needs.

    A solid, compact shape needs little. A ragged or thin one needs a share of the usual area of
    its class, or of the largest in this frame.
    """
    largest = usual_areas.copy()
    for shape in shapes:
        largest[int(shape[CLASS])] = max(largest[int(shape[CLASS])], shape[AREA])
    scores = np.full(len(shapes), -np.inf)
    floor = SPECK_AREA_PER_SIDE * np.sqrt(frame_area)
    for index, shape in enumerate(shapes):
        if shape[AREA]:
            neat = min(solidity(shape) / 0.9, shape[AREA] / disc_area(shape) / 0.55)
            ragged = min(max((1 - neat) / 0.2, 0.0), 1.0)
            needed = max(floor * (1 + 2 * ragged), RAGGED_SHARE * largest[int(shape[CLASS])])
            scores[index] = np.log(shape[AREA] / floor) - ragged * np.log(needed / floor)
    return scores

"""Shape measures of regions, made from their runs.

A shape is a row of numbers: its class, its area, the sums of its pixels' coordinates, and how far
it reaches in each of 16 directions. Those reaches bound a polygon that stands in for the convex
hull, and two shapes are joined by adding the sums and taking the larger of each reach.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from edge_color.jit import compiled

CLASS, AREA, SUM_X, SUM_Y, REACH = range(5)
DIRECTIONS = 16
QUARTER, HALF = DIRECTIONS // 4, DIRECTIONS // 2
RIGHT, BOTTOM, LEFT, TOP = range(REACH, REACH + DIRECTIONS, QUARTER)
FIELDS = REACH + DIRECTIONS

TURN = 2 * np.pi / DIRECTIONS
COS, SIN = (each(TURN * np.arange(DIRECTIONS)).round(12) for each in (np.cos, np.sin))

MAX_REGIONS = 1000

inlined = register_jitable(_nrt=False, error_model="numpy")
"""For helpers that allocate nothing, so that numba need not count references to their arrays."""


@inlined
def clear(shape: Any) -> None:
    for field in range(AREA, FIELDS):
        shape[field] = 0 if field < REACH else -np.inf


@inlined
def add_run(shape: Any, y: int, start: int, end: int) -> None:
    shape[AREA] += end - start
    shape[SUM_X] += (end - start) * (start + end - 1) / 2
    shape[SUM_Y] += (end - start) * y
    for k in range(DIRECTIONS):
        reach = max(start * COS[k], (end - 1) * COS[k]) + y * SIN[k] + 0.5
        shape[REACH + k] = max(shape[REACH + k], reach)


@inlined
def unite(a: Any, b: Any, union: Any) -> None:
    """`union` may be `a` itself."""
    for field in range(AREA, FIELDS):
        union[field] = a[field] + b[field] if field < REACH else max(a[field], b[field])


@inlined
def center(shape: Any) -> tuple[float, float]:
    return shape[SUM_X] / shape[AREA], shape[SUM_Y] / shape[AREA]


@inlined
def extent(shape: Any, k: int) -> float:
    """Its size along direction `k`."""
    return shape[REACH + k % DIRECTIONS] + shape[REACH + (k + HALF) % DIRECTIONS]


@inlined
def length(shape: Any) -> float:
    longest = 0.0
    for k in range(HALF):
        longest = max(longest, extent(shape, k))
    return longest


@inlined
def hull_area(shape: Any) -> float:
    """Each side of the polygon is the base of a triangle whose height is that side's reach."""
    total = 0.0
    for k in range(DIRECTIONS):
        before, after = shape[REACH + (k - 1) % DIRECTIONS], shape[REACH + (k + 1) % DIRECTIONS]
        side = (before + after - 2 * COS[1] * shape[REACH + k]) / SIN[1]
        total += side * shape[REACH + k] / 2
    return max(total, shape[AREA])


@inlined
def disc_area(shape: Any) -> float:
    """The area of a disc as wide as the shape is long."""
    return np.pi / 4 * length(shape) ** 2


@inlined
def solidity(shape: Any) -> float:
    """1 for a convex shape, and less for one with holes or a ragged edge."""
    return shape[AREA] / hull_area(shape)


@inlined
def distance_outside(shape: Any, x: float, y: float) -> float:
    """How far a point lies outside the hull. It is negative within."""
    distance = -np.inf
    for k in range(DIRECTIONS):
        distance = max(distance, x * COS[k] + y * SIN[k] - shape[REACH + k])
    return distance


@compiled
def measure_regions(stats: Any, runs: Any, min_area: int) -> Any:
    """The shapes of the largest regions, in the order of `stats`, which is largest first."""
    count = 0
    while count < min(len(stats), MAX_REGIONS) and stats[count].area >= min_area:
        count += 1
    shapes = np.empty((count, FIELDS))
    for index in range(count):
        clear(shapes[index])
        shapes[index, CLASS] = stats[index].code
    for run in runs:
        if 0 <= run.region < count:
            add_run(shapes[run.region], run.y, run.start, run.end)
    return shapes

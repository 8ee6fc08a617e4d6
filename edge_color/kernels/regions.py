"""Eight-connected regions of one class, found from runs by union-find."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from edge_color.jit import compiled

RUN = np.dtype([(name, np.int32) for name in ("y", "start", "end", "code", "region")])
"""`end` is exclusive, and `region` is an index into the regions' `stats`."""
STATS = np.dtype(
    [
        (name, np.int64)
        for name in ("code", "area", "sum_x", "sum_y", "left", "top", "right", "bottom")
    ]
)
"""`right` and `bottom` are exclusive."""


class Regions(NamedTuple):
    stats: Any
    """A STATS row for each region: largest first, and then in reading order."""
    runs: Any
    """A RUN row for each run, in reading order."""


@register_jitable(_nrt=False)
def _root(parents: Any, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@register_jitable(_nrt=False)
def _link(runs: Any, parents: Any) -> None:
    """Join each run to those that it touches in the row above. A parent precedes its child."""
    first = 0
    for index in range(len(runs)):
        run = runs[index]
        # A position counts along the whole picture, so that one comparison covers row and column.
        above = np.int64(run.y - 1) << 32
        while (np.int64(runs[first].y) << 32) + runs[first].end < above + run.start:
            first += 1
        parents[index] = root = index
        other = first
        while (np.int64(runs[other].y) << 32) + runs[other].start <= above + run.end:
            if runs[other].code == run.code:
                met = _root(parents, other)
                parents[max(root, met)] = min(root, met)
                root = min(root, met)
            other += 1


@register_jitable
def _largest_first(areas: Any) -> Any:
    """A stable radix sort's order. A mask of noise has too many regions for a comparison sort."""
    order, spare = np.empty(len(areas), np.int32), np.empty(len(areas), np.int32)
    largest = shift = 0
    for index in range(len(areas)):
        order[index], largest = index, max(largest, areas[index])
    while largest >> shift:
        places = np.zeros(257, np.int32)
        for area in areas:
            places[256 - (area >> shift & 255)] += 1
        for digit in range(256):
            places[digit + 1] += places[digit]
        for region in order:
            digit = 255 - (areas[region] >> shift & 255)
            spare[places[digit]] = region
            places[digit] += 1
        order, spare, shift = spare, order, shift + 8
    return order


@compiled
def _label(runs: Any) -> Any:
    parents, areas = np.empty(len(runs), np.int32), np.zeros(len(runs), np.int32)
    _link(runs, parents)
    count = 0
    for index in range(len(runs)):
        run = runs[index]
        run.region = count
        run.region = runs[parents[index]].region
        count += parents[index] == index
        areas[run.region] += run.end - run.start
    stats, ranks = np.empty(count, STATS), np.empty(count, np.int32)
    for rank, region in enumerate(_largest_first(areas[:count])):
        ranks[region], row = rank, stats[rank]
        row.area, row.sum_x, row.sum_y, row.right = areas[region], 0, 0, 0
        row.left = row.top = 1 << 30
    for index in range(len(runs)):
        run = runs[index]
        run.region = ranks[run.region]
        row, length = stats[run.region], np.int64(run.end - run.start)
        row.sum_x += (run.start + run.end - 1) * length >> 1
        row.sum_y += run.y * length
        row.left, row.top = min(row.left, run.start), min(row.top, run.y)
        row.code, row.right, row.bottom = run.code, max(row.right, run.end), run.y + 1
    return stats


def find_regions(runs: Any) -> Regions:
    """Measure the regions, and fill in each run's `region`."""
    return Regions(_label(runs), runs)

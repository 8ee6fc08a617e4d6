"""Telling objects from specks.

Clutter that nearly matches a colour gives thin, ragged regions. A shape's bulk, which is its mean
width times its solidity, tells them apart far better than its area: in the generated rooms of
benchmarks/targets.py, 98% of balls have over 0.7 of their class's largest bulk, and most clutter
has under 0.5. The other limits were fitted to the same rooms.
"""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.targets.shapes import (
    AREA,
    CLASS,
    center,
    disc_area,
    distance_outside,
    hull_area,
    inlined,
    length,
    solidity,
)

# The least area, over the frame's side, which is the root of its area: 14 pixels at 640x480.
MIN_AREA_PER_SIDE = 0.025
# A ragged shape needs this many times as much, and a neat one beside a far larger object twice.
RAGGED_AREA_FACTOR, DWARFED_AREA_FACTOR = 3, 2
MIN_BULK_SHARE = 0.6
# This much bulk always makes an object, however large the others are: 12 pixels at 640x480.
SURE_BULK_PER_SIDE = 0.022
# So does this share of the frame, which keeps a hoop or a long line beside a solid object.
SURE_AREA_SHARE = 0.004
# A small, neat shape is an object if it is this much bulkier than its class's clutter.
CLUTTER_MARGIN = 1.5
# Clutter is seldom a disc, so a disc needs less.
DISC_ROUNDNESS, DISC_CLUTTER_MARGIN = 0.8, 0.7
# The solidity and roundness of a neat shape. It is wholly ragged at 0.85 of either.
NEAT_SOLIDITY, NEAT_ROUNDNESS, RAGGED_BELOW = 0.92, 0.5, 0.85
# A crumb, such as a car's wing mirror, has under this share of its object's area and lies within
# this many of its own lengths. These two were set by eye on footage of cars.
MAX_CRUMB_SHARE, CRUMB_LENGTHS = 0.03, 2
# A class's largest bulk is remembered, and halves in 140 frames.
FADING = 0.995


@inlined
def _bulk(shape: Any) -> float:
    return shape[AREA] / length(shape) * solidity(shape)


@inlined
def _smoothed_area(shape: Any) -> float:
    """With the steps along its edge filled in, which would make any small disc seem ragged."""
    return shape[AREA] + length(shape) / 2


@inlined
def _is_disc(shape: Any) -> bool:
    return _smoothed_area(shape) > DISC_ROUNDNESS * disc_area(shape)


@inlined
def _raggedness(shape: Any) -> float:
    """From 0 to 1."""
    area = _smoothed_area(shape)
    neatness = min(
        area / hull_area(shape) / NEAT_SOLIDITY, area / disc_area(shape) / NEAT_ROUNDNESS
    )
    return min(max((1 - neatness) / (1 - RAGGED_BELOW), 0.0), 1.0)


@inlined
def _score(shape: Any, usual_bulk: float, clutter_bulk: float, frame_area: float) -> float:
    ragged, bulk = _raggedness(shape), _bulk(shape)
    margin = DISC_CLUTTER_MARGIN if _is_disc(shape) else CLUTTER_MARGIN
    if_neat = min(usual_bulk, margin * clutter_bulk)
    needed_bulk = if_neat + ragged * (usual_bulk - if_neat)
    factor = max(DWARFED_AREA_FACTOR if bulk < usual_bulk else 1, RAGGED_AREA_FACTOR * ragged)
    by_area = shape[AREA] / (factor * MIN_AREA_PER_SIDE * np.sqrt(frame_area))
    by_bulk = bulk**2 / needed_bulk**2 if needed_bulk else by_area
    # The power keeps this last rule from helping a shape that falls well short of it.
    return np.log(max(min(by_area, by_bulk), (shape[AREA] / (SURE_AREA_SHARE * frame_area)) ** 4))


@inlined
def _is_crumb(shapes: Any, index: int) -> bool:
    """Whether it lies at the edge of a far larger shape of its class, or within it."""
    small = shapes[index]
    x, y = center(small)
    for other in range(index):
        large = shapes[other]
        is_host = large[CLASS] == small[CLASS] and small[AREA] < MAX_CRUMB_SHARE * large[AREA]
        if is_host and distance_outside(large, x, y) < CRUMB_LENGTHS * length(small):
            return not _is_disc(small)
    return False


@compiled
def object_scores(shapes: Any, usual_bulk: Any, frame_area: float) -> Any:
    """Above 0 for an object and below for a speck: the log of its area over the area it needs.

    It updates `usual_bulk`, the bulk that each class's recent objects ask of a ragged shape.
    """
    bulks, clutter = np.zeros(len(shapes)), np.zeros(len(usual_bulk))
    for code in range(len(usual_bulk)):
        usual_bulk[code] *= FADING
    for index, shape in enumerate(shapes):
        if shape[AREA]:
            bulks[index], code = _bulk(shape), int(shape[CLASS])
            needed = min(MIN_BULK_SHARE * bulks[index], SURE_BULK_PER_SIDE * np.sqrt(frame_area))
            usual_bulk[code] = max(usual_bulk[code], needed)
    for index, shape in enumerate(shapes):
        code = int(shape[CLASS])
        if clutter[code] < bulks[index] < usual_bulk[code]:
            clutter[code] = max(clutter[code], bulks[index] * _raggedness(shape))
    scores = np.full(len(shapes), -np.inf)
    for index, shape in enumerate(shapes):
        if shape[AREA] and not _is_crumb(shapes, index):
            code = int(shape[CLASS])
            scores[index] = _score(shape, usual_bulk[code], clutter[code], frame_area)
    return scores

"""A track's state, and how likely a shape is to be its object.

The model is a mixture. Along each axis an object mostly keeps its speed, and sometimes bounces,
which leaves it anywhere within one step. Now and then it is thrown, and so is found somewhere
near. The weights and spreads were fitted to the generated scenes of benchmarks/targets.py.
"""

from typing import Any

import numpy as np

from edge_color.targets.shapes import AREA, CLASS, center, inlined, length, solidity

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 until it is first reported
        ("code", "i8"),
        ("hits", "i8"),
        ("misses", "i8"),  # frames since it was last seen
        ("match", "i8"),  # its shape in this frame, or -1
        ("is_cut", "?"),  # whether only its remembered size holds its parts together
        ("born", "f8"),
        ("seen", "f8"),
        ("x", "f8"),
        ("y", "f8"),
        ("vx", "f8"),
        ("vy", "f8"),
        ("area", "f8"),  # this and what follows are running means
        ("length", "f8"),
        ("solidity", "f8"),
        ("score", "f8"),
        ("trust", "f8"),  # its best score while moving, since clutter stands still
    ],
    align=True,
)

BOUNCE_CHANCE = 0.1
THROW_CHANCE, NEW_THROW_CHANCE = 0.01, 0.5
# The error of a prediction, as shares of the object's width, of its step along that axis, and of
# its whole step.
WIDTH_ERROR, STEP_ERROR, TURN_ERROR = 0.25, 0.12, 0.05
# How far a throw goes, as shares of the object's width, its step and the frame's side.
THROW_WIDTHS, THROW_STEPS, THROW_SIDES = 1.5, 0.5, 0.05
AREA_ERROR = 0.4
NEW_OBJECTS_PER_FRAME = 0.005
# A track that has never been reported has less claim on a shape than a target has.
SPECK_WEIGHT = 0.02
SMOOTHING, TRUST_FADING = 0.3, 0.99


@inlined
def _normal(offset: float, spread: float) -> float:
    return np.exp(-0.5 * (offset / spread) ** 2) / (np.sqrt(2 * np.pi) * spread)


@inlined
def _along_axis(moved: float, step: float, error: float) -> float:
    error += STEP_ERROR * abs(step)
    steady, bounced = _normal(moved - step, error), _normal(moved, error + 0.7 * abs(step))
    return (1 - BOUNCE_CHANCE) * steady + BOUNCE_CHANCE * bounced


@inlined
def predict(track: Any, time: float) -> tuple[float, float]:
    elapsed = time - track.seen
    return track.x + track.vx * elapsed, track.y + track.vy * elapsed


@inlined
def match_cost(track: Any, shape: Any, time: float, frame_area: float) -> float:
    """The log of how much likelier the shape is to be a new object than the track's, at most 0."""
    if shape[CLASS] != track.code:
        return 0.0
    x, y = center(shape)
    dx, dy, elapsed = x - track.x, y - track.y, time - track.seen
    step, width = np.sqrt(track.vx**2 + track.vy**2) * elapsed, np.sqrt(track.area)
    throw = THROW_WIDTHS * width + THROW_STEPS * step + THROW_SIDES * np.sqrt(frame_area)
    throw *= np.sqrt(1 + min(track.misses, 3))
    if dx**2 + dy**2 > (step + 4 * throw) ** 2:
        return 0.0
    error = 1 + WIDTH_ERROR * width * np.sqrt(1 + track.misses) + TURN_ERROR * step
    usual = _along_axis(dx, track.vx * elapsed, error) * _along_axis(dy, track.vy * elapsed, error)
    thrown = _normal(dx, throw) * _normal(dy, throw)
    chance = NEW_THROW_CHANCE if track.hits == 1 else THROW_CHANCE
    density = (1 - chance) * usual + chance * thrown
    # The tails are heavy because an object that is partly hidden shrinks at once.
    density /= (1 + (np.log(shape[AREA] / track.area) / AREA_ERROR) ** 2) ** 1.5
    density *= (1 if track.id else SPECK_WEIGHT) / (1 + track.misses)
    return -np.log(max(density * frame_area / NEW_OBJECTS_PER_FRAME, 1.0))


@inlined
def observe(track: Any, shape: Any, score: float, time: float) -> None:
    """Move a track to the shape that it was matched with."""
    x, y = center(shape)
    moved = np.sqrt((x - track.x) ** 2 + (y - track.y) ** 2)
    if track.hits:
        expected_x, expected_y = predict(track, time)
        surprise = np.sqrt((x - expected_x) ** 2 + (y - expected_y) ** 2)
        # A small error is mostly noise, and a large one is a real change of speed.
        gain = surprise / (WIDTH_ERROR * np.sqrt(track.area))
        gain = min(max(gain, 1 / track.hits, SMOOTHING), 1.0)
        track.vx += gain * (x - expected_x) / (time - track.seen)
        track.vy += gain * (y - expected_y) / (time - track.seen)
    track.x, track.y, track.seen = x, y, time
    track.hits, track.misses = track.hits + 1, 0
    weight = max(1 / track.hits, SMOOTHING)
    if not track.is_cut:
        track.area += weight * (shape[AREA] - track.area)
        track.length += weight * (length(shape) - track.length)
        track.solidity += weight * (solidity(shape) - track.solidity)
    track.score += weight * (score - track.score)
    track.trust *= TRUST_FADING
    if track.hits > 2 and moved > WIDTH_ERROR * np.sqrt(track.area):
        track.trust = max(track.trust, track.score)

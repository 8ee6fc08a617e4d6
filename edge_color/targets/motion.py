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
        ("moved", "f8"),  # pixels between its last two sightings
        ("surprise_x", "f8"),  # how far off the last prediction was
        ("surprise_y", "f8"),
        ("area", "f8"),  # this and what follows are running means
        ("length", "f8"),
        ("solidity", "f8"),
        ("score", "f8"),
        ("trust", "f8"),  # its best score while moving, since clutter stands still
    ],
    align=True,
)

BOUNCE_CHANCE_X = 0.05
BOUNCE_CHANCE_Y = 0.4
THROW_CHANCE = 0.01
NEW_THROW_CHANCE = 0.75
# The error of a prediction along one axis, as shares of the object's width, of its whole step, of
# its step along that axis, and of the last prediction's error.
WIDTH_ERROR = 0.15
TURN_ERROR = 0.05
STEP_ERROR = 0.08
SURPRISE_ERROR = 0.3
# When part of an object is hidden or uncovered, its centre shifts with the change in length.
# The change is squared, so that a mask's jitter counts for nothing.
RESIZE_ERROR = 0.25
# How far a bounce goes, as shares of those last two.
BOUNCE_STEPS = 0.7
BOUNCE_SURPRISES = 0.7
# How far a throw goes, as shares of the object's width, its step and the frame's side.
THROW_WIDTHS = 1.0
THROW_STEPS = 0.5
THROW_SIDES = 0.05
# No shape is tried beyond this many throws. Specks are many, and a short search saves time.
TARGET_THROWS, SPECK_THROWS = 4, 1
AREA_ERROR = 0.4
NEW_OBJECTS_PER_FRAME = 0.002
# A track that has never been reported has less claim on a shape than a target has.
SPECK_WEIGHT = 0.01
# An error below this share of the object's width is the jitter of its mask.
JITTER = 0.4
# A scene is one-way if its net motion is this share of its votes, over some 100 frames.
ONE_WAY_SHARE = 0.85
FLOW_FADING = 0.99
# Falling balls move one way too, but not steadily, so their votes count for little.
STEADY_PIXELS = 2.5
UNSTEADY_VOTE = 0.05
MIN_VOTES = 2
SMOOTHING, TRUST_FADING = 0.3, 0.99


@inlined
def _normal(offset: float, spread: float) -> float:
    return np.exp(-0.5 * (offset / spread) ** 2) / (np.sqrt(2 * np.pi) * spread)


@inlined
def _along_axis(moved: float, step: float, surprise: float, error: float, chance: float) -> float:
    """The density of a move, for an object that bounces along this axis with that `chance`."""
    steady = _normal(moved - step, error + STEP_ERROR * abs(step) + SURPRISE_ERROR * surprise)
    bounced = _normal(moved, error + BOUNCE_STEPS * abs(step) + BOUNCE_SURPRISES * surprise)
    return (1 - chance) * steady + chance * bounced


@inlined
def predict(track: Any, time: float) -> tuple[float, float]:
    elapsed = time - track.seen
    return track.x + track.vx * elapsed, track.y + track.vy * elapsed


@inlined
def add_to_flow(flow: Any, tracks: Any) -> None:
    """Each moving target votes for its direction. `flow` sums the votes in x, in y and in all."""
    for index in range(3):
        flow[index] *= FLOW_FADING
    for track in tracks:
        if track.id and track.hits > 2 and not track.misses and track.moved > STEADY_PIXELS:
            is_steady = track.surprise_x + track.surprise_y < STEADY_PIXELS
            vote, speed = 1 if is_steady else UNSTEADY_VOTE, np.sqrt(track.vx**2 + track.vy**2) + 1
            flow[0] += vote * track.vx / speed
            flow[1] += vote * track.vy / speed
            flow[2] += vote


@inlined
def _is_upstream(track: Any, dx: float, dy: float, step: float, flow: Any) -> bool:
    """Where all move one way, as on a belt, an object that appears far upstream is a new one."""
    net = np.sqrt(flow[0] ** 2 + flow[1] ** 2)
    if net < max(ONE_WAY_SHARE * flow[2], MIN_VOTES):
        return False
    rebound = 0 if track.misses else step + track.surprise_y
    return -(dx * flow[0] + dy * flow[1]) / net > np.sqrt(track.area) + rebound


@inlined
def match_cost(track: Any, shape: Any, time: float, frame_area: float, flow: Any) -> float:
    """The log of how much likelier the shape is to be a new object than the track's, at most 0."""
    if shape[CLASS] != track.code:
        return 0.0
    x, y = center(shape)
    dx, dy, elapsed = x - track.x, y - track.y, time - track.seen
    step, width = np.sqrt(track.vx**2 + track.vy**2) * elapsed, np.sqrt(track.area)
    throw = THROW_WIDTHS * width + THROW_STEPS * step + THROW_SIDES * np.sqrt(frame_area)
    throw *= np.sqrt(1 + min(track.misses, 3))
    reach = step + (TARGET_THROWS if track.id else SPECK_THROWS) * throw
    if dx**2 + dy**2 > reach**2 or _is_upstream(track, dx, dy, step, flow):
        return 0.0
    error = 1 + WIDTH_ERROR * width * np.sqrt(1 + track.misses) + TURN_ERROR * step
    error += RESIZE_ERROR * (length(shape) - track.length) ** 2 / max(length(shape), track.length)
    usual = _along_axis(dx, track.vx * elapsed, track.surprise_x, error, BOUNCE_CHANCE_X)
    usual *= _along_axis(dy, track.vy * elapsed, track.surprise_y, error, BOUNCE_CHANCE_Y)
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
    track.moved = np.sqrt((x - track.x) ** 2 + (y - track.y) ** 2)
    if track.hits:
        expected_x, expected_y = predict(track, time)
        track.surprise_x, track.surprise_y = abs(x - expected_x), abs(y - expected_y)
        surprise = np.sqrt(track.surprise_x**2 + track.surprise_y**2)
        # A small error is mostly noise, and a large one is a real change of speed.
        gain = surprise / (JITTER * np.sqrt(track.area))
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
    if track.hits > 2 and track.moved > JITTER * np.sqrt(track.area):
        track.trust = max(track.trust, track.score)

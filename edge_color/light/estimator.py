"""One measurement of the light, from a frame's pixels and the measurement before it."""

from typing import NamedTuple

import numpy as np

from edge_color.light.correction import Light, Status
from edge_color.light.fitting import IDENTITY
from edge_color.light.keyframe import Keyframe
from edge_color.light.scene import Match, Scene
from edge_color.light.views import Floats, View, features, transform

# All were chosen on the tuning data that docs/light.md names.
MIN_SHIFT = 0.025
"""A map that moves colours less than this is not worth a change, which could only add flicker."""
MIN_MOVING_CHANGE = 0.05
"""Under a moving camera each measurement builds on the last, so small ones would only drift."""
UNKNOWN_VIEW = 0.7
MAX_GAIN, MAX_CLIPPED, MAX_RESIDUAL = 8.0, 0.9, 0.24
"""Past these, too little of the colours is left to be brought back."""


class Measurement(NamedTuple):
    light: Light
    keyframe: Keyframe


def measure_alone(scene: Scene, pixels: Floats) -> Measurement:
    seen = scene.view_of(pixels)
    light = _light(scene, pixels, seen, scene.match(seen))
    return Measurement(light, Keyframe(pixels, light.matrix))


def measure_again(scene: Scene, pixels: Floats, last: Measurement, after_cut: bool) -> Measurement:
    """The keyframe says how the light has changed, and the taught views may overrule it.

    A turning camera offers many views to be mistaken for a light, so they need strong evidence,
    unless the picture has changed at a stroke and the keyframe cannot say exactly how.
    """
    seen, held, residual = scene.view_of(pixels), last.light.matrix, 0.0
    if (unmoved := last.keyframe.unmoved(pixels)) is not None:
        held, residual = last.keyframe.fit(pixels, unmoved, scene)
    elif (gains := last.keyframe.gains_after_motion(pixels)) is not None:
        has_changed = np.abs(np.log(gains)).max() > MIN_MOVING_CHANGE
        held = last.keyframe.matrix * np.append(gains, 1) if has_changed else held
    match = scene.match(seen, held) if after_cut and unmoved is None else scene.check(seen, held)
    light = _light(scene, pixels, seen, match, residual if match.matrix is held else 0.0)
    is_alike = _shift(seen, light.matrix, last.light.matrix) < MIN_SHIFT
    if is_alike and light.status == last.light.status:
        light = last.light
    # While the view lasts, so does its keyframe, so that errors do not add up.
    lasts = light.status == "too far" or (unmoved is not None and match.matrix is held)
    return Measurement(light, last.keyframe if lasts else Keyframe(pixels, light.matrix))


def _shift(seen: View, a: Floats, b: Floats) -> float:
    gaps = features(transform(seen.rgb, a)) - features(transform(seen.rgb, b))
    return float(np.sqrt(seen.weights @ np.square(gaps).sum(axis=1)))


def _light(scene: Scene, pixels: Floats, seen: View, match: Match, residual: float = 0) -> Light:
    matrix = match.matrix if _shift(seen, match.matrix, IDENTITY) >= MIN_SHIFT else IDENTITY
    is_lost = match.mismatch > UNKNOWN_VIEW
    is_dark = scene.highlight.max() > MAX_GAIN * seen.highlight.max()
    is_blown = np.mean(pixels.min(axis=2) >= 250) > MAX_CLIPPED
    status: Status = "corrected"
    if residual > MAX_RESIDUAL or is_dark or (is_blown and is_lost):
        status = "too far"
    elif matrix is IDENTITY:
        status = "unsure" if is_lost else "taught"
    return Light.of(status, matrix, seen.shares @ seen.rgb)

"""What the default method learns from: the samples as other pictures might show them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from edge_color.calibration.margin_setting import Points, covariance_of
from edge_color.calibration.objective import Examples
from edge_color.calibration.samples import Colours

# These were chosen by two-fold trials on the teaching halves of the benchmark's scenes.
EXAMPLE_COUNT, MIN_PER_CLASS = 16_000, 400
NOISE = 0.7
SHADING, MAX_SHADING, CAST = 1.4, 0.4, 0.2
DRIFT, SCARCITY_DRIFT = 1.0, 3.5
UNCHANGED_SHARE, PLENTY = 0.5, 200
"""With plenty of samples, this share is left as it is, which keeps fine borders sharp."""


def varied(colours: Colours, count: int, rng: Generator) -> Points:
    """Draw samples as other pictures might show them: most much the same, and some far changed.

    Every change is in proportion to the class's own spread, so close flat colours stay apart.
    """
    rgb = colours.draw(count, rng).astype(np.float64)
    shading = min(SHADING * np.log(rgb.mean(axis=1) + 16).std(), MAX_SHADING)
    light = shading * (rng.normal(size=(count, 1)) + CAST * rng.normal(size=(count, 3)))
    drift = rng.multivariate_normal(np.zeros(3), covariance_of(rgb), count, check_valid="ignore")
    drift *= np.hypot(DRIFT, SCARCITY_DRIFT / np.cbrt(colours.total))
    strength = rng.random((count, 1)) ** 1.5
    strength[rng.random(count) < UNCHANGED_SHARE * colours.total / (colours.total + PLENTY)] = 0
    changed = rgb * np.exp(light * strength) + drift * strength
    return (changed + rng.normal(0, NOISE, (count, 3))).clip(0, 255)


def training_examples(
    classes: Sequence[Colours], shares: Points, extra: Examples, rng: Generator
) -> Examples:
    """The varied samples and the `extra` examples, shuffled."""
    counts = (EXAMPLE_COUNT * shares**0.3 / (shares**0.3).sum()).astype(int).clip(MIN_PER_CLASS)
    own = Examples(
        np.concatenate([varied(c, n, rng) for c, n in zip(classes, counts, strict=True)]),
        np.repeat(range(len(classes)), counts),
        np.repeat(shares / counts, counts),
    )
    shuffled = rng.permutation(len(own.labels) + len(extra.labels))
    return Examples._make(np.concatenate(both)[shuffled] for both in zip(own, extra, strict=True))

"""What the default method learns from: the samples, as other light might show them, and void."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.calibration.ball_list import VOID, Examples
from edge_color.calibration.margin_setting import Points, covariance_of, zero_margin
from edge_color.calibration.samples import Colours

EXAMPLE_COUNT, MIN_A_CLASS = 16_000, 400
VOID_COUNT, VOID_DISTANCE = 2000, 45.0
NOISE = 0.7
SHADING, MAX_SHADING, CAST = 1.4, 0.4, 0.2
DRIFT, SCARCITY_DRIFT = 1.0, 3.5


def _varied(colours: Colours, count: int, rng: Generator) -> Points:
    """Draw samples as other pictures might show them: most much the same, and some far changed.

    Every change is in proportion to the class's own spread, so close flat colours stay apart.
    """
    rgb = colours.draw(count, rng).astype(np.float64)
    shading = min(SHADING * np.log(rgb.mean(axis=1) + 16).std(), MAX_SHADING)
    light = shading * (rng.normal(size=(count, 1)) + CAST * rng.normal(size=(count, 3)))
    drift = rng.multivariate_normal(np.zeros(3), covariance_of(rgb), count, check_valid="ignore")
    drift *= np.hypot(DRIFT, SCARCITY_DRIFT / np.cbrt(colours.total))
    strength = rng.random((count, 1)) ** 1.5
    changed = rgb * np.exp(light * strength) + drift * strength
    return (changed + rng.normal(0, NOISE, (count, 3))).clip(0, 255)


def find_void(classes: Sequence[Colours], rng: Generator) -> Points:
    known = np.concatenate([each.thinned(4000 // len(classes) + 20, rng).rgb for each in classes])
    colours = rng.uniform(-8, 263, (VOID_COUNT, 3)).clip(0, 255)
    distances, _ = zero_margin(
        colours, colours[:0], np.zeros(0, np.int64), known.astype(np.float64)
    )
    return colours[distances > VOID_DISTANCE]


def _joined(parts: list[tuple[Any, Any]], shares: Points, void: Points, rng: Generator) -> Examples:
    """`parts` holds each class's colours and their counts."""
    weights = [
        share * counts / max(counts.sum(), 1)
        for share, (_, counts) in zip(shares, parts, strict=True)
    ]
    labels = np.repeat([*range(len(parts)), VOID], [*map(len, weights), len(void)])
    shuffled = rng.permutation(len(labels))
    return Examples(
        np.concatenate([*(rgb for rgb, _ in parts), void])[shuffled],
        labels[shuffled],
        np.concatenate([*weights, np.full(len(void), 1 / VOID_COUNT)])[shuffled],
    )


def training_examples(
    classes: Sequence[Colours], shares: Points, void: Points, rng: Generator
) -> Examples:
    counts = (EXAMPLE_COUNT * shares**0.3 / (shares**0.3).sum()).astype(int).clip(MIN_A_CLASS)
    parts = [(_varied(each, n, rng), np.ones(n)) for each, n in zip(classes, counts, strict=True)]
    return _joined(parts, shares, void, rng)

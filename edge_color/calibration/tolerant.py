"""The default method: Margin Setting with tolerant radii in a learned space, then refined."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.calibration.ball_list import BallList, Examples, confusion, payoffs, score, tone
from edge_color.calibration.examples import find_void, training_examples
from edge_color.calibration.margin_setting import Points, covariance_of, evolve
from edge_color.calibration.refine import refine
from edge_color.calibration.samples import Colours
from edge_color.jit import compiled
from edge_color.palette import MAX_SPHERES

TOES = (8.0, 64.0, 10_000.0)
HELD_OUT, FEWEST_TO_HOLD_OUT = 0.25, 40
CANDIDATES, MUTATIONS, SEED_EXAMPLES = 24, 2, 5000
FIRST_ROUNDS, MORE_ROUNDS = 3, 5
SPHERE_PRICE = 0.001
MARGINS = (0.0, 0.02, 0.05, 0.1)
MIN_IMPORTANCE = 0.15
SHELLS, SHELLS_A_ROOT = 256, 16


@compiled
def tolerant_radius(candidates: Any, points: Any, gains: Any) -> tuple[Any, Any]:
    """The radius that gains most, strays included, and that gain as the figure of merit."""
    radii, merits = np.zeros(len(candidates)), np.zeros(len(candidates))
    shells = np.empty(SHELLS)
    for index in range(len(candidates)):
        x, y, z = candidates[index]
        shells[:] = 0
        for i in range(len(points)):
            gap = (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2 + (points[i, 2] - z) ** 2
            shells[min(int(math.sqrt(math.sqrt(gap)) * SHELLS_A_ROOT), SHELLS - 1)] += gains[i]
        total = 0.0
        for shell in range(SHELLS - 1):
            total += shells[shell]
            if total > merits[index]:
                radii[index], merits[index] = ((shell + 1) / SHELLS_A_ROOT) ** 2, total
    return radii, merits


def _empty_list(examples: Examples, importance: Points, toe: float) -> BallList:
    """A space in which the tightest classes are round, with unit spread."""
    toned = [tone(examples.rgb[examples.labels == label], toe) for label in range(len(importance))]
    precisions = [np.linalg.inv(covariance_of(each) + np.eye(3)) for each in toned]
    matrix = np.linalg.cholesky(np.average(precisions, axis=0, weights=importance)).T
    origin = importance @ [each.mean(axis=0) for each in toned]
    return BallList(toe, origin, matrix, np.zeros((0, 3)), np.zeros(0), np.zeros(0, np.int64))


def _add_round(balls: BallList, examples: Examples, importance: Points, rng: Generator) -> BallList:
    """Offer each class one more sphere, grown from the examples that it does not hold yet."""
    count = max(SEED_EXAMPLES, 100 * len(importance))
    some = Examples._make(field[:count] for field in examples)
    some = some._replace(weights=some.weights * len(examples.labels) / len(some.labels))
    points = balls.locate(some.rgb)
    predicted = balls.classify(points)
    for label in np.argsort(importance, kind="stable"):  # the rarest last, so that it leads
        left_over = points[(some.labels == label) & (predicted != label)]
        if not len(left_over):
            continue
        slopes = payoffs(confusion(some, predicted, len(importance)), importance)
        gains = some.weights * (slopes[some.labels, label] - slopes[some.labels, predicted])
        measure = partial(tolerant_radius, points=points[gains != 0], gains=gains[gains != 0])
        exemplars = rng.choice(left_over, CANDIDATES)
        best = evolve(exemplars, covariance_of(left_over) / 4, measure, MUTATIONS, rng)
        if best.merit > SPHERE_PRICE * importance[label] or label not in balls.labels:
            balls = balls.led_by(best.center, best.radius, label)
            predicted[np.linalg.norm(points - best.center, axis=1) < best.radius] = label
    return balls.keeping(np.s_[-MAX_SPHERES:])


def _worth(balls: BallList, examples: Examples, importance: Points, points: Any = None) -> float:
    predicted = balls.classify(balls.locate(examples.rgb) if points is None else points)
    price = SPHERE_PRICE * importance[balls.labels].sum()
    return score(confusion(examples, predicted, len(importance)), importance) - price


def _pruned(balls: BallList, examples: Examples, importance: Points) -> BallList:
    """Without the spheres that do not earn their price. A class keeps at least one."""
    points = balls.locate(examples.rgb)
    worth = _worth(balls, examples, importance, points)
    for index in reversed(range(len(balls.labels))):
        if np.count_nonzero(balls.labels == balls.labels[index]) > 1:
            fewer = balls.keeping(np.arange(len(balls.labels)) != index)
            if (without := _worth(fewer, examples, importance, points)) >= worth:
                balls, worth = fewer, without
    return balls


def fit_spheres(
    classes: Sequence[Colours], shares: Points, margin: float | None, rng: Generator
) -> BallList:
    """The space, the number of spheres and the margin are chosen on held-out samples."""
    importance = (1 - shares).clip(MIN_IMPORTANCE)
    importance /= importance.sum()
    void = find_void(classes, rng)
    # Too few to spare any: a second smoothed draw from the same samples stands in.
    parts = [c.split(HELD_OUT, rng) if c.total >= FEWEST_TO_HOLD_OUT else (c, c) for c in classes]
    train, held = (training_examples(side, shares, void, rng) for side in zip(*parts, strict=True))
    worth = partial(_worth, examples=held, importance=importance)

    def grown(balls: BallList, rounds: int) -> BallList:
        for _ in range(rounds):
            balls = refine(_add_round(balls, train, importance, rng), train, importance, 4)
        return balls

    starts = (grown(_empty_list(train, importance, toe), FIRST_ROUNDS) for toe in TOES)
    best = latest = max(starts, key=worth)
    for _ in range(MORE_ROUNDS if len(classes) <= 4 else 1):
        latest = _pruned(grown(latest, 1), held, importance)
        best = max(best, latest, key=worth)
    best = _pruned(best, held, importance)
    if margin is None:
        margin = max(MARGINS, key=lambda m: worth(replace(best, radii=best.radii * (1 - m))))
    best = refine(best, training_examples(classes, shares, void, rng), importance, 8)
    return replace(best, radii=best.radii * (1 - margin))

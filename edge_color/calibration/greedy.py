"""The default method: Margin Setting with tolerant radii in a learned space, then refined."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.calibration.augmentation import training_examples
from edge_color.calibration.extent import extent_examples
from edge_color.calibration.margin_setting import Points, covariance_of, evolve
from edge_color.calibration.objective import Examples, confusion, score, score_gradient
from edge_color.calibration.refine import refine
from edge_color.calibration.samples import Colours
from edge_color.calibration.sphere_list import SphereList, tone
from edge_color.jit import compiled
from edge_color.palette import MAX_CLASSES, MAX_SPHERES

# These were chosen with the constants in augmentation.py.
TOES = (8.0, 64.0, 10_000.0)
HELD_OUT, MIN_TO_HOLD_OUT = 0.25, 40
CANDIDATES, MUTATIONS, SEED_EXAMPLES = 24, 2, 5000
FIRST_ROUNDS, MORE_ROUNDS = 3, {4: 8, 40: 3, MAX_CLASSES: 1}
"""The later rounds are by the number of classes, which bounds the time that teaching takes."""
SPHERE_PENALTY = 0.0002
MARGINS = (0.0, 0.02, 0.05, 0.1)
MIN_IMPORTANCE = 0.15
SHELLS, SHELLS_PER_ROOT = 256, 16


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
            shells[min(int(math.sqrt(math.sqrt(gap)) * SHELLS_PER_ROOT), SHELLS - 1)] += gains[i]
        total = 0.0
        for shell in range(SHELLS - 1):
            total += shells[shell]
            if total > merits[index]:
                radii[index], merits[index] = ((shell + 1) / SHELLS_PER_ROOT) ** 2, total
    return radii, merits


def _empty_list(examples: Examples, importance: Points, toe: float) -> SphereList:
    """A space in which the tightest classes are round, with unit spread."""
    toned = [tone(examples.rgb[examples.labels == label], toe) for label in range(len(importance))]
    precisions = [np.linalg.inv(covariance_of(each) + np.eye(3)) for each in toned]
    matrix = np.linalg.cholesky(np.average(precisions, axis=0, weights=importance)).T
    origin = importance @ [each.mean(axis=0) for each in toned]
    return SphereList(toe, origin, matrix, np.zeros((0, 3)), np.zeros(0), np.zeros(0, np.int64))


def _add_round(
    spheres: SphereList, examples: Examples, importance: Points, rng: Generator
) -> SphereList:
    """Offer each class one more sphere, grown from the examples that it does not hold yet."""
    count = max(SEED_EXAMPLES, 100 * len(importance))
    some = Examples._make(field[:count] for field in examples)
    some = some._replace(weights=some.weights * len(examples.labels) / len(some.labels))
    points = spheres.locate(some.rgb)
    predicted = spheres.classify(points)
    for label in np.argsort(importance, kind="stable"):  # the rarest last, so that it leads
        left_over = points[(some.labels == label) & (predicted != label)]
        if not len(left_over):
            continue
        slopes = score_gradient(confusion(some, predicted, len(importance)), importance)
        gains = some.weights * (slopes[some.labels, label] - slopes[some.labels, predicted])
        measure = partial(tolerant_radius, points=points[gains != 0], gains=gains[gains != 0])
        exemplars = rng.choice(left_over, CANDIDATES)
        best = evolve(exemplars, covariance_of(left_over) / 4, measure, MUTATIONS, rng)
        if best.merit > SPHERE_PENALTY * importance[label] or label not in spheres.labels:
            spheres = spheres.with_first(best.center, best.radius, label)
            predicted[np.linalg.norm(points - best.center, axis=1) < best.radius] = label
    return spheres.subset(np.s_[-MAX_SPHERES:])


def _objective(
    spheres: SphereList, examples: Examples, importance: Points, points: Any = None
) -> float:
    predicted = spheres.classify(spheres.locate(examples.rgb) if points is None else points)
    penalty = SPHERE_PENALTY * importance[spheres.labels].sum()
    return score(confusion(examples, predicted, len(importance)), importance) - penalty


def _pruned(spheres: SphereList, examples: Examples, importance: Points) -> SphereList:
    """Without the spheres that add less than their penalty. A class keeps at least one."""
    points = spheres.locate(examples.rgb)
    objective = _objective(spheres, examples, importance, points)
    for index in reversed(range(len(spheres.labels))):
        if np.count_nonzero(spheres.labels == spheres.labels[index]) > 1:
            fewer = spheres.subset(np.arange(len(spheres.labels)) != index)
            if (without := _objective(fewer, examples, importance, points)) >= objective:
                spheres, objective = fewer, without
    return spheres


def fit_spheres(
    classes: Sequence[Colours], shares: Points, scene: Colours, margin: float | None, rng: Generator
) -> SphereList:
    """The space, the number of spheres and the margin are chosen on held-out samples."""
    importance = (1 - shares).clip(MIN_IMPORTANCE)
    importance /= importance.sum()
    extra = extent_examples(classes, shares, scene, rng)
    # Too few to spare any: a second smoothed draw from the same samples stands in.
    parts = [c.split(HELD_OUT, rng) if c.total >= MIN_TO_HOLD_OUT else (c, c) for c in classes]
    train, held = (training_examples(side, shares, extra, rng) for side in zip(*parts, strict=True))
    objective = partial(_objective, examples=held, importance=importance)

    def grown(spheres: SphereList, rounds: int) -> SphereList:
        for _ in range(rounds):
            spheres = refine(_add_round(spheres, train, importance, rng), train, importance, 4)
        return spheres

    starts = (grown(_empty_list(train, importance, toe), FIRST_ROUNDS) for toe in TOES)
    best = latest = max(starts, key=objective)
    for _ in range(next(n for limit, n in MORE_ROUNDS.items() if len(classes) <= limit)):
        latest = _pruned(grown(latest, 1), held, importance)
        best = max(best, latest, key=objective)
    best = _pruned(best, held, importance)
    if margin is None:
        margin = max(MARGINS, key=lambda m: objective(replace(best, radii=best.radii * (1 - m))))
    best = refine(best, training_examples(classes, shares, extra, rng), importance, 12)
    return replace(best, radii=best.radii * (1 - margin))

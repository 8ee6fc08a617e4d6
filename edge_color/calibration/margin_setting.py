"""Margin Setting as the paper has it: rounds, mutation, figure of merit and margin."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge_color.calibration.samples import Colours
from edge_color.jit import compiled
from edge_color.palette import STEPS, Sphere

Points = NDArray[np.float64]
Measure = Callable[[Points], tuple[Points, Points]]
"""Gives each candidate prototype its radius and its figure of merit."""

MAX_CANDIDATES = 256
MAX_EXEMPLARS = 20_000
REACH, MIN_REACH = 1.5, 4.0
"""A radius stops at this multiple of its class's extent, plus a few levels of camera noise."""


class Prototype(NamedTuple):
    center: Points
    radius: float
    merit: float


def evolve(
    exemplars: Points, covariance: Points, measure: Measure, mutations: int, rng: Generator
) -> Prototype:
    """The best prototype found. Each generation descends from the last in proportion to merit."""
    generation, best = exemplars, None
    for _ in range(mutations + 1):
        radii, merits = measure(generation)
        winner = rng.choice(np.flatnonzero(merits == merits.max()))
        if best is None or merits[winner] > best.merit:
            best = Prototype(generation[winner], float(radii[winner]), float(merits[winner]))
        fitness = merits.clip(1e-12)
        parents = rng.choice(generation, len(generation), p=fitness / fitness.sum())
        steps = rng.multivariate_normal(np.zeros(3), covariance, len(parents), check_valid="ignore")
        generation = np.round((parents + steps) * STEPS) / STEPS
    assert best is not None
    return best


@compiled
def zero_margin(candidates: Any, own: Any, counts: Any, others: Any) -> tuple[Any, Any]:
    """The distance to the nearest exemplar of another class, and how many of `own` are nearer."""
    radii, merits = np.empty(len(candidates)), np.zeros(len(candidates))
    for index in range(len(candidates)):
        x, y, z = candidates[index]
        nearest = np.inf
        for i in range(len(others)):
            gap = (others[i, 0] - x) ** 2 + (others[i, 1] - y) ** 2 + (others[i, 2] - z) ** 2
            nearest = min(nearest, gap)
        for i in range(len(own)):
            if (own[i, 0] - x) ** 2 + (own[i, 1] - y) ** 2 + (own[i, 2] - z) ** 2 < nearest:
                merits[index] += counts[i]
        radii[index] = math.sqrt(nearest)
    return radii, merits


def nearest_distances(points: Points, others: Points) -> Points:
    """Infinite where there are no others."""
    return zero_margin(points, points[:0], np.zeros(0, np.int64), others)[0]


def covariance_of(points: Points, counts: Any = None) -> Points:
    return np.cov(points.T, aweights=counts, ddof=0)


def margin_setting(
    classes: Sequence[Colours], margin: float, rounds: int, mutations: int, rng: Generator
) -> list[list[Sphere]]:
    """Each class's spheres in RGB. Every round trains on the exemplars that earlier ones left."""
    classes = [each.thinned(MAX_EXEMPLARS // len(classes), rng) for each in classes]
    points = np.concatenate([each.rgb for each in classes]).astype(np.float64)
    counts = np.concatenate([each.counts for each in classes])
    labels = np.repeat(range(len(classes)), [len(each.counts) for each in classes])
    left = np.ones(len(points), bool)
    spheres: list[list[Sphere]] = [[] for _ in classes]
    for number in range(1, rounds + 1):
        subsumed = np.zeros_like(left)
        for label in np.unique(labels[left]):
            mine = labels == label
            own = mine & left
            measure = partial(
                zero_margin, own=points[own], counts=counts[own], others=points[left & ~mine]
            )
            exemplars = rng.permutation(points[own])[:MAX_CANDIDATES]
            best = evolve(
                exemplars, covariance_of(points[mine], counts[mine]), measure, mutations, rng
            )
            distances = np.linalg.norm(points - best.center, axis=1)
            # The bound keeps colours unlike any sample unclassified, also when no rival is left.
            bound = REACH * distances[mine].max() + MIN_REACH
            radius = math.floor(min((1 - margin) * best.radius, bound) * STEPS) / STEPS
            if best.merit and radius:
                center = tuple(best.center.tolist())
                spheres[label].append(Sphere(center=center, radius=radius, round=number))
                subsumed |= own & (distances < radius)
        left &= ~subsumed
    return spheres

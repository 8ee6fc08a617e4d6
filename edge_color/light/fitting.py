"""Fitting the 3 x 4 colour map that carries one set of colours onto another.

Where it is not known which colour is which, the fit is by iterative closest points, both ways.
"""

from typing import Any

import numpy as np

from edge_color.jit import compiled
from edge_color.light.views import OPPONENT, TOE, Floats, View, features, transform

# Chosen with the constants in views.py. Distances are between features.
TOLERANCE, FIRST_TOLERANCE = 0.05, 0.15
"""A pair of colours further apart than this has little pull. It narrows during a fit."""
MIXING_PENALTY, GAINS_ONLY = 0.002, 1000.0
"""How strongly a map is drawn towards three plain gains."""
OFFSET_SCALE = 64.0
DAMPING = 1e-4
BANDWIDTH = 0.25
MIN_GAIN = 0.05

IDENTITY = np.eye(3, 4)
_METRIC = OPPONENT.T @ OPPONENT


def gains_matrix(gains: Floats) -> Floats:
    return IDENTITY * gains[:, None]


@compiled
def _nearest(a: Any, b: Any) -> tuple[Any, Any]:
    """For each point of `a` the nearest of `b`, and the other way round. Each has at most 512."""
    xs, ys, zs = b[:, 0].astype(np.float32), b[:, 1].astype(np.float32), b[:, 2].astype(np.float32)
    # Squared distance and index share one integer, since a plain minimum compiles to vectors.
    forward, backward = np.empty(len(a), np.int32), np.full(len(b), 2**31 - 1, np.int32)
    for i in range(len(a)):
        x, y, z = np.float32(a[i, 0]), np.float32(a[i, 1]), np.float32(a[i, 2])
        best = np.int32(2**31 - 1)
        for j in range(len(b)):
            gap = (xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2
            key = np.int32(np.int32(gap * np.float32(1 << 17)) << 9)
            best = min(best, np.int32(key | j))
            backward[j] = min(backward[j], np.int32(key | i))
        forward[i] = best
    return forward & 511, backward & 511


@compiled
def _normal_equations(seen: Any, wanted: Any, weights: Any, matrix: Any, tolerance: float) -> Any:
    """Of one Gauss-Newton step under a Cauchy loss, as 12 x 12 with the right side appended."""
    equations = np.zeros((3, 4, 13))
    colour, error, slope, pull = np.ones(4), np.empty(3), np.empty(3), np.empty(13)
    for i in range(len(seen)):
        colour[0], colour[1], colour[2] = seen[i, 0], seen[i, 1], seen[i, 2]
        for a in range(3):
            level = matrix[a, 3]
            for b in range(3):
                level += matrix[a, b] * colour[b]
            shown = min(max(level, 0.0), 255.0)
            error[a] = np.log((wanted[i, a] + TOE) / (shown + TOE))
            slope[a] = (1 if shown == level else 0.3) / (shown + TOE)  # a clipped colour can return
        gap = 0.0
        for a in range(3):
            for b in range(3):
                gap += error[a] * _METRIC[a, b] * error[b]
        weight = weights[i] / (1 + gap / tolerance**2)
        for a in range(3):
            pull[12] = 0
            for b in range(3):
                pull[12] += _METRIC[a, b] * error[b]
                for v in range(4):
                    pull[4 * b + v] = _METRIC[a, b] * slope[b] * colour[v]
            for u in range(4):
                for column in range(13):
                    equations[a, u, column] += weight * slope[a] * colour[u] * pull[column]
    return equations.reshape(12, 13)


def step(
    seen: Floats, wanted: Floats, weights: Floats, matrix: Floats, tolerance: float, penalty: float
) -> Floats:
    """A map that carries each seen colour nearer to the wanted one than `matrix` does."""
    equations = _normal_equations(seen, wanted, weights, matrix, tolerance)
    scales = np.append(matrix.diagonal().clip(MIN_GAIN), OFFSET_SCALE) ** -2
    prior = ((1 - IDENTITY) * penalty * scales).ravel()
    damped = equations[:, :12] + np.diag(prior + DAMPING * np.tile(scales, 3))
    change = np.linalg.solve(damped, equations[:, 12] - prior * matrix.ravel())
    return matrix + change.reshape(3, 4)


def align(
    seen: View, taught: View, weights: Floats, matrix: Floats, tolerances: Any, penalty: float
) -> Floats:
    """Improve a map, a step for each tolerance. `weights` are those of the taught colours."""
    both = np.concatenate([seen.weights, weights])
    for tolerance in tolerances:
        forward, backward = _nearest(features(transform(seen.rgb, matrix)), taught.points)
        sources = np.concatenate([seen.rgb, seen.rgb[backward]])
        wanted = np.concatenate([taught.rgb[forward], taught.rgb])
        matrix = step(sources, wanted, both, matrix, tolerance, penalty)
    return matrix


def losses(seen: View, taught: View, matrix: Floats) -> tuple[Floats, Floats]:
    """How far each corrected colour lies from a taught one, and each taught one from those."""
    points = features(transform(seen.rgb, matrix))
    forward, backward = _nearest(points, taught.points)
    gaps = points - taught.points[forward], taught.points - points[backward]
    there, back = (np.log1p(np.square(gap / TOLERANCE).sum(axis=1)) for gap in gaps)
    return there, back


def cost(seen: View, taught: View, matrix: Floats, weights: Floats | None = None) -> float:
    """What `align` minimises."""
    there, back = losses(seen, taught, matrix)
    return float(seen.weights @ there + (taught.weights if weights is None else weights) @ back)


@compiled
def _density(places: Any, points: Any, shares: Any) -> Any:
    xs, ys, zs = places[:, 0].copy(), places[:, 1].copy(), places[:, 2].copy()
    density = np.zeros(len(places))
    for i in range(len(points)):
        x, y, z, share = points[i, 0], points[i, 1], points[i, 2], shares[i]
        for j in range(len(places)):
            gap = (xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2
            density[j] += share * max(1 - gap * BANDWIDTH**-2, 0.0) ** 2
    return density


def mismatch(seen: View, taught: View, matrix: Floats) -> float:
    """0 if the corrected view has every colour in its taught amount, and 1 if they share none.

    The fit all but ignores amounts, so this is a test that it cannot have been bent to pass.
    """
    points = features(transform(seen.rgb, matrix))
    places = np.concatenate([points, taught.points])
    a, b = _density(places, points, seen.shares), _density(places, taught.points, taught.shares)
    return float(np.concatenate([seen.weights, taught.weights]) @ (np.abs(a - b) / (a + b)) / 2)

"""Gradient ascent on a sphere list's space, centres and radii, through softened boundaries."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numba.extending import register_jitable

from edge_color.calibration.margin_setting import Points
from edge_color.calibration.objective import Examples, confusion, score_gradient
from edge_color.calibration.sphere_list import SphereList
from edge_color.jit import compiled

BATCH = 1024
STAGE_STEPS = 25
FAR = 7.0  # in units of softness; beyond it a boundary is as good as sharp
# These were chosen with the constants in augmentation.py. Pairs are for the first and last stage.
SOFTNESS = (0.3, 0.06)
RATES = (0.08, 0.01)
SPACE_RATE = 0.3


@register_jitable
def _add_gradient(
    point: Any, rewards: Any, weight: float, state: Any, softness: float, trail: Any, slope: Any
) -> None:
    """Rows 0 to 2 of `state` are the matrix; each later row is a centre and a radius."""
    x = state[0, 0] * point[0] + state[0, 1] * point[1] + state[0, 2] * point[2]
    y = state[1, 0] * point[0] + state[1, 1] * point[1] + state[1, 2] * point[2]
    z = state[2, 0] * point[0] + state[2, 1] * point[1] + state[2, 2] * point[2]
    met, unclaimed = 0, 1.0
    for row in range(3, len(state)):
        gap = (x - state[row, 0]) ** 2 + (y - state[row, 1]) ** 2 + (z - state[row, 2]) ** 2
        if gap < (state[row, 3] + FAR * softness) ** 2:
            distance = math.sqrt(gap) + 1e-9
            depth = (state[row, 3] - distance) / softness
            inside = 1.0 if depth > FAR else 1 / (1 + math.exp(-depth))
            trail[met, 0], trail[met, 1], trail[met, 2] = row, inside, unclaimed
            trail[met, 3] = distance
            met, unclaimed = met + 1, unclaimed * (1 - inside)
            if unclaimed < 1e-3:
                break
    later = 0.0  # the reward that the point gets from the spheres after this one
    for back in range(met - 1, -1, -1):
        row, inside = int(trail[back, 0]), trail[back, 1]
        pull = weight * trail[back, 2] * (rewards[row - 3] - later) * inside * (1 - inside)
        later += inside * (rewards[row - 3] - later)
        slope[row, 3] += pull
        for axis, place in enumerate((x, y, z)):
            outward = pull * (place - state[row, axis]) / trail[back, 3]
            slope[row, axis] += outward
            for column in range(3):
                slope[axis, column] -= outward * point[column]


@compiled
def _ascend(
    examples: Any, rewards: Any, state: Any, moments: Any, done: int, softness: float, rates: Any
) -> None:
    """One stage of Adam steps."""
    points, labels, weights = examples
    trail, slope = np.empty((len(state), 4)), np.empty_like(state)
    for step in range(done, done + STAGE_STEPS):
        slope[:] = 0
        for at in range(step * BATCH, (step + 1) * BATCH):
            i = at % len(points)
            _add_gradient(points[i], rewards[labels[i]], weights[i], state, softness, trail, slope)
        for row in range(len(state)):
            for column in range(4):
                moments[0, row, column] += 0.1 * (slope[row, column] - moments[0, row, column])
                moments[1, row, column] += 0.02 * (
                    slope[row, column] ** 2 - moments[1, row, column]
                )
                mean = moments[0, row, column] / (1 - 0.9 ** (step + 1))
                spread = math.sqrt(moments[1, row, column] / (1 - 0.98 ** (step + 1)))
                state[row, column] += rates[row] * mean / (spread + 1e-7)
            state[row, 3] = max(state[row, 3], 0)


def refine(spheres: SphereList, examples: Examples, importance: Points, stages: int) -> SphereList:
    """`examples` must be shuffled. Boundaries harden, and steps shorten, stage by stage."""
    points = spheres.locate(examples.rgb)
    state = np.vstack([np.eye(3, 4), np.c_[spheres.centers, spheres.radii]])
    moments = np.zeros((2, *state.shape))
    step_scales = np.r_[[SPACE_RATE] * 3, np.sqrt(spheres.radii / 2).clip(1)]
    start = spheres.matrix
    schedule = zip(np.geomspace(*SOFTNESS, stages), np.geomspace(*RATES, stages), strict=True)
    for stage, (softness, rate) in enumerate(schedule):
        predicted = spheres.classify(points @ state[:3, :3].T)
        slopes = score_gradient(confusion(examples, predicted, len(importance)), importance)
        rewards = np.ascontiguousarray(slopes[:, spheres.labels])
        batch = points, examples.labels, examples.weights
        _ascend(batch, rewards, state, moments, stage * STAGE_STEPS, softness, rate * step_scales)
        centers, radii = state[3:, :3].copy(), state[3:, 3].copy()
        spheres = replace(spheres, matrix=state[:3, :3] @ start, centers=centers, radii=radii)
    return spheres

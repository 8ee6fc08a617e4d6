"""What can be told of a thumbnail without a network: its colourfulness, and how it has changed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from edge_color.channels import Pixels, permutation
from edge_color.jit import compiled

GLANCE_SIZE = 32
LEVELS = 5
DIM = 48  # a darker picture is not brightened further, or its noise would pass for colour
SAME_SCENE = 0.6
SAME_VIEW = 2.0
MIN_JUMP = 3.0
# The share of the change that a shuffle may leave unexplained, and the least likeness of the
# brightness. Among 60,000 cuts between validation scenes, none passed for a plain jump.
PLAIN_JUMP, LIKELY_JUMP = (0.35, 0.7), (0.6, 0.5)


class Chroma(NamedTuple):
    """In levels of 255, as if the picture were fully exposed."""

    strength: float
    """The mean distance between a pixel's highest and lowest channel."""
    variety: float
    """How much of the colour is not one tint that follows brightness, as sepia or infrared is."""


@compiled
def _chroma(thumbnail: Any) -> tuple[float, float]:
    pixels = thumbnail.reshape(-1, 3)
    counts, tints = np.zeros(64), np.zeros((64, 3))
    peak, strength, variety = DIM, 0.0, 0.0
    for i in range(len(pixels)):
        a, b, c = int64(pixels[i, 0]), int64(pixels[i, 1]), int64(pixels[i, 2])
        peak = max(peak, a, b, c)
        strength += max(a, b, c) - min(a, b, c)
    band = 64 / (3 * peak + 1) / 4
    for sweep in range(2):  # first each brightness band's tint, then the distance from it
        for i in range(len(pixels)):
            a, b, c = int64(pixels[i, 0]), int64(pixels[i, 1]), int64(pixels[i, 2])
            level = int((a + b + c) * band)
            if sweep == 0:
                counts[level] += 1
            for k, difference in enumerate((a - b, b - c, c - a)):
                if sweep == 0:
                    tints[level, k] += difference
                else:
                    variety += abs(difference - tints[level, k] / counts[level]) / 2
    gain = 255 / peak / len(pixels)
    return strength * gain, variety * gain


def chroma_of(thumbnail: Pixels) -> Chroma:
    return Chroma(*_chroma(thumbnail))


@compiled
def _distances(before: Any, after: Any) -> Any:
    """Entry i, j is the mean difference of channel i after from channel j before, less luma."""
    old, new = before.reshape(-1, 3), after.reshape(-1, 3)
    distances = np.zeros((4, 3), np.int64)
    for p in range(len(old)):
        shift = 0
        for k in range(3):
            shift += int64(new[p, k]) - int64(old[p, k])
        distances[3, 0] += abs(shift)
        for i in range(3):
            for j in range(3):
                distances[i, j] += abs(3 * (int64(new[p, i]) - int64(old[p, j])) - shift)
    return distances / (3 * len(old))


def has_moved(before: Pixels, after: Pixels) -> bool:
    distances = _distances(before, after).tolist()
    return distances[3][0] + sum(distances[k][k] for k in range(3)) > SAME_VIEW


class Jump(NamedTuple):
    order: str
    plain: bool
    """Whether it can be believed without the order model's support."""


def jump(before: Pixels, after: Pixels, order: str, orders: Sequence[str]) -> Jump | None:
    """If the view before was in `order`, the one of `orders` that explains a sudden change."""
    distances = _distances(before, after).tolist()
    unchanged = sum(distances[k][k] for k in range(3))
    if unchanged < MIN_JUMP:
        return None
    left, likeliest = min(
        (sum(distances[i][j] for i, j in enumerate(permutation(order, other))) / unchanged, other)
        for other in orders
    )
    if left >= LIKELY_JUMP[0]:
        return None
    old, new = (luma - luma.mean() for luma in (before.sum(axis=2), after.sum(axis=2)))
    likeness = (old * new).sum() / (np.linalg.norm(old) * np.linalg.norm(new) + 1)
    if likeness <= LIKELY_JUMP[1]:
        return None
    return Jump(likeliest, left < PLAIN_JUMP[0] and likeness > PLAIN_JUMP[1])


def colours_of(thumbnail: Pixels) -> Any:
    """A histogram, which stays much the same as a camera pans within one scene or dims."""
    pixels = thumbnail.reshape(-1, 3).astype(np.int32)
    cells = pixels * LEVELS // (max(int(pixels.max()), DIM) + 1)
    return np.bincount(cells @ (1, LEVELS, LEVELS**2), minlength=LEVELS**3) / len(pixels)


def same_scene(colours: Any, others: Any) -> bool:
    return bool(np.minimum(colours, others).sum() > SAME_SCENE)

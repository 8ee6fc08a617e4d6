"""What can be measured on a thumbnail without a network: its colourfulness, and how it changed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from edge_color.channels import Pixels, permutation
from edge_color.jit import compiled

MIN_PEAK = 48  # a darker picture is not brightened further, or its noise would pass for colour
SIGNATURE_SIZE = 8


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
    peak, strength, variety = MIN_PEAK, 0.0, 0.0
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


def signature_of(thumbnail: Pixels) -> Any:
    """The mean colours of a coarse grid."""
    cell = len(thumbnail) // SIGNATURE_SIZE
    side = cell * SIGNATURE_SIZE
    rows = thumbnail[:side, :side].reshape(SIGNATURE_SIZE, cell, -1).sum(axis=1, dtype=np.float32)
    return rows.reshape(-1, cell, 3).sum(axis=1).ravel() / cell**2


@compiled
def _distances(before: Any, after: Any) -> Any:
    """Entry i, j is the mean difference of channel i after from channel j before, less luma."""
    old, new = before.reshape(-1, 3), after.reshape(-1, 3)
    distances = np.zeros((3, 3), np.int64)
    for p in range(len(old)):
        shift = 0
        for k in range(3):
            shift += int64(new[p, k]) - int64(old[p, k])
        for i in range(3):
            for j in range(3):
                distances[i, j] += abs(3 * (int64(new[p, i]) - int64(old[p, j])) - shift)
    return distances / (3 * len(old))


def colour_changes(before: Pixels, after: Pixels, orders: Sequence[str]) -> dict[str, float]:
    """If `before` was BGR, how far the colours of `after` lie from it when read in each order."""
    distances = _distances(before, after).tolist()
    return {
        order: sum(distances[i][j] for i, j in enumerate(permutation("bgr", order)))
        for order in orders
    }


def likeness(before: Pixels, after: Pixels) -> float:
    """The correlation of two thumbnails' brightness, which no order changes."""
    old, new = (luma - luma.mean() for luma in (before.sum(axis=2), after.sum(axis=2)))
    return float((old * new).sum() / (np.linalg.norm(old) * np.linalg.norm(new) + 1))

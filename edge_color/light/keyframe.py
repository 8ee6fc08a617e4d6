"""Telling the light by comparing a frame, place by place, with an earlier one of the same view.

This works in views that were never taught. The earlier frame stays in memory, never in a file.
"""

from typing import Any, NamedTuple

import numpy as np

from edge_color.light.fitting import MIXING_PENALTY, gains_matrix, step
from edge_color.light.scene import Scene
from edge_color.light.views import CELL, COUNT_POWER, GRID, Floats, cells_of, features, transform

TILE, BLOCK = 8, 4
MIN_CORRELATION, MIN_SHARED_DETAIL, MIN_TILES = 0.5, 0.3, 3
"""On the tuning data these know 95% of views again under another light, and pass no other view."""
MIN_OVERLAP, MIN_MOVING_CORRELATION = 0.5, 0.7
TOLERANCES = (0.5, 0.07)
"""They start wider than in other fits, since here the pairs are known to belong together."""


def _brightness(pixels: Floats) -> Floats:
    return np.log(pixels.mean(axis=2) + 4)


def _detail(pixels: Floats) -> Floats:
    """Each tile's changes of slope in log brightness. Smooth shading has none."""
    side = GRID // TILE
    brightness = _brightness(pixels).reshape(side, TILE, side, TILE).swapaxes(1, 2)
    bends = [np.diff(brightness, 2, axis).reshape(side, side, -1) for axis in (2, 3)]
    return np.concatenate(bends, axis=2)


def _edges(pixels: Floats) -> Floats:
    """Steps in log brightness, less their mean, which an even fall of light would give."""
    steps = (np.diff(_brightness(pixels), axis=axis).ravel() for axis in (0, 1))
    return np.concatenate([each - each.mean() for each in steps])


def _block_means(pixels: Floats) -> Floats:
    height, width = (side // BLOCK for side in pixels.shape[:2])
    blocks = pixels[: height * BLOCK, : width * BLOCK].reshape(height, BLOCK, width, BLOCK, 3)
    return blocks.mean(axis=(1, 3))


def _shift(then: Floats, now: Floats) -> tuple[int, int]:
    """How many rows and columns the view has moved, by phase correlation."""
    a, b = (np.fft.rfft2(np.gradient(_brightness(each))) for each in (then, now))
    cross = (a * b.conj()).sum(axis=0)
    peak = np.fft.irfft2(cross / np.sqrt(np.abs(cross) + 1e-9)).argmax()
    y, x = (np.array(divmod(peak, GRID)) + GRID // 2) % GRID - GRID // 2
    return y, x


def _window(shift: int) -> slice:
    return slice(max(shift, 0), GRID + min(shift, 0))


class Keyframe(NamedTuple):
    pixels: Floats
    """GRID x GRID, as the camera gave them."""
    matrix: Floats
    """Their correction."""

    def unmoved(self, pixels: Floats) -> Any:
        """Which pixels lie in tiles that show what they showed, or None if the view is another."""
        then, now = _detail(self.pixels), _detail(pixels)
        strength = np.linalg.norm(then, axis=2)
        same = (then * now).sum(axis=2) > MIN_CORRELATION * strength * np.linalg.norm(now, axis=2)
        detail = strength**2
        if same.sum() < MIN_TILES or detail[same].sum() < MIN_SHARED_DETAIL * detail.sum():
            return None
        if np.abs(_shift(self.pixels, pixels)).max() > 1:  # stripes look alike after a shift
            return None
        return same.repeat(TILE, axis=0).repeat(TILE, axis=1)

    def gains_after_motion(self, pixels: Floats) -> Floats | None:
        """What undoes the change of light in the part that both frames show, if there is one."""
        y, x = _shift(self.pixels, pixels)
        then, now = self.pixels[_window(y), _window(x)], pixels[_window(-y), _window(-x)]
        if min(then.shape[:2]) < GRID * MIN_OVERLAP:
            return None
        then, now = _block_means(then), _block_means(now)
        a, b = _edges(then), _edges(now)
        if a @ b <= MIN_MOVING_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
            return None
        return np.median((then + 1) / (now + 1), axis=(0, 1))

    def fit(self, pixels: Floats, unmoved: Any, scene: Scene) -> tuple[Floats, float]:
        """The map that makes the pixels as they were, and the median distance that it leaves."""
        then = transform(self.pixels[unmoved], self.matrix).clip(0, 255)
        seen, wanted, counts = _paired_by_colour(pixels[unmoved], then)
        weights = counts**COUNT_POWER / (counts**COUNT_POWER).sum()
        matrix = gains_matrix((weights @ wanted + 1) / (weights @ seen + 1))
        emphasised = scene.emphasised(wanted, weights)
        for tolerance in np.geomspace(*TOLERANCES, 8):
            matrix = step(seen, wanted, emphasised, matrix, tolerance, MIXING_PENALTY)
        left = np.linalg.norm(features(transform(seen, matrix)) - features(wanted), axis=1)
        return matrix, float(np.median(left))


def _paired_by_colour(now: Floats, then: Floats) -> tuple[Floats, Floats, Any]:
    """Each colour of now, what it mostly was then, and its count. Moved objects are outvoted."""
    gains = (then.mean(axis=0) + 1) / (now.mean(axis=0) + 1)
    cells, counts = cells_of(features(now * gains), 2 * CELL)
    middles = counts.cumsum() - (counts + 1) // 2

    def medians(rgb: Floats) -> Floats:
        return np.sort(256 * cells[:, None] + rgb, axis=0)[middles] % 256

    return medians(now), medians(then), counts

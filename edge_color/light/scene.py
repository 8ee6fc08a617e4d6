"""Telling the light from one frame's colours, by matching them to the views that were taught.

Almost any two pictures can be brought near each other by some colour map, so most of this file
is about telling a new light from a new view.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge_color.light.fitting import (
    FIRST_TOLERANCE,
    GAINS_ONLY,
    IDENTITY,
    MIXING_PENALTY,
    TOLERANCE,
    align,
    cost,
    gains_matrix,
    losses,
    mismatch,
)
from edge_color.light.views import Floats, View
from edge_color.palette import Palette

# All were chosen on the tuning data that docs/light.md names.
TARGET_WEIGHT = 0.5
"""Of the classes' own colours, beside 1 for the whole view. With more, a target that has left the
view draws other colours into its class."""
CLOSE = 0.08
"""Two samples of one picture have about this mismatch, so there is nothing to correct."""
RATIO, TRACKED_RATIO = 0.68, 0.3
"""A correction may leave this share of the mismatch. After a change of light it typically leaves
0.4. After a change of view it typically leaves 0.8, and seldom under 0.3."""
PRESENT = 0.55
"""A mean loss below this puts colours within about TOLERANCE of their matches."""
FAMILIAR = 0.45
"""With a mean loss below this, the frame's colours were all seen in teaching."""
VIEW_REACH, MIN_SAVING = 1.5, 0.5
"""An untaught view may lie this many times as far from the taught ones as they do from each
other, and its gains must lower the cost by this much."""
TEMPERATURE, BRIGHTNESS_SPREAD, CAST_SPREAD = 0.25, 0.7, 0.3
"""They turn each view's cost and log gains into a likelihood."""
MAX_CONTRAST_CHANGE = 2.0
"""Real changes of light stayed within 1.8."""


class Match(NamedTuple):
    matrix: Floats
    mismatch: float


class Scene:
    """The views that a palette remembers."""

    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        self._foreground = [palette.index(name) for name in palette.foreground]
        self._views = [View.from_hex(counts) for counts in palette.views]
        self.highlight = np.mean([view.highlight for view in self._views], axis=0)
        # Load the compiled code now, so that no frame waits for it when the light first changes.
        view = self._views[0]
        align(view, view, self.emphasised(view.rgb, view.weights), IDENTITY, [1.0], GAINS_ONLY)

    def emphasised(self, rgb: Floats, weights: Floats) -> Floats:
        """With more weight on the classes' colours, which is where a correction must be right."""
        labels = self._palette.classify(rgb.clip(0, 255).round().astype(np.uint8), "rgb")
        own = weights * np.isin(labels, self._foreground)
        return weights + TARGET_WEIGHT * own / max(own.sum(), 1e-9)

    def view_of(self, pixels: Floats) -> View:
        """Binned at about the taught brightness, so that a dark frame keeps its detail."""
        return View.of(pixels, self.highlight / View.of(pixels[::3, ::3]).highlight)

    def match(self, seen: View, held: Floats = IDENTITY) -> Match:
        """The frame's correction. `held` stays, unless none or another is clearly better."""
        kept = self._held_or_none(seen, held, RATIO)
        if kept.mismatch < CLOSE:
            return kept
        gains, likelihoods = self._gains_by_view(seen)
        blended = gains_matrix(np.exp(likelihoods @ np.log(gains)))
        if (blended_cost := self._cost(seen, blended)) < VIEW_REACH * self._cost_between_views:
            if blended_cost < self._cost(seen, kept.matrix) - MIN_SAVING:
                kept = self._match(seen, blended)
        elif self._is_familiar(seen, kept.matrix):
            return kept  # part of the scene fills the frame
        view = self._views[likelihoods.argmax()]
        if self._shows_the_classes(seen, view, kept.matrix):
            return kept
        found = self._fit(seen, view, gains[likelihoods.argmax()])
        return found if found.mismatch < RATIO * kept.mismatch else kept

    def check(self, seen: View, held: Floats) -> Match:
        """As `match`, for a correction that earlier frames vouch for and that is hard to unseat."""
        kept = self._held_or_none(seen, held, TRACKED_RATIO)
        if kept.mismatch * TRACKED_RATIO < CLOSE:
            return kept
        found = self.match(seen, kept.matrix)
        return found if found.mismatch < TRACKED_RATIO * kept.mismatch else kept

    def _held_or_none(self, seen: View, held: Floats, ratio: float) -> Match:
        kept = self._match(seen, held)
        plain = kept if np.array_equal(held, IDENTITY) else self._match(seen, IDENTITY)
        is_better = plain.mismatch < ratio * kept.mismatch and not self._is_familiar(seen, held)
        return plain if is_better or plain.mismatch < CLOSE else kept

    def _shows_the_classes(self, seen: View, view: View, matrix: Floats) -> bool:
        """Whether the classes' colours are all there already, so that a change could only harm."""
        weights = self.emphasised(view.rgb, view.weights) - view.weights
        return bool(weights @ losses(seen, view, matrix)[1] < PRESENT * weights.sum())

    def _fit(self, seen: View, view: View, gains: Floats) -> Match:
        """The whole map onto one view, from two starts: these gains, and its mean and spread."""
        stretch = view.spread / seen.spread
        starts = gains_matrix(gains), np.c_[np.diag(stretch), view.mean - stretch * seen.mean]
        weights, fits = self.emphasised(view.rgb, view.weights), []
        narrowing = np.geomspace(FIRST_TOLERANCE, TOLERANCE, 8)
        for start in starts:
            rough = align(seen, view, view.weights, start, narrowing, MIXING_PENALTY)
            fits.append(align(seen, view, weights, rough, [TOLERANCE] * 6, MIXING_PENALTY))
        matrix = min(fits, key=lambda fit: cost(seen, view, fit, weights))
        # A bare wall fits anything once its noise is stretched far enough.
        contrast = np.cbrt(np.linalg.det(matrix[:, :3]) / gains.prod())
        plausible = 1 / MAX_CONTRAST_CHANGE < contrast < MAX_CONTRAST_CHANGE
        return Match(matrix, mismatch(seen, view, matrix) if plausible else 1.0)

    def _match(self, seen: View, matrix: Floats) -> Match:
        return Match(matrix, min(mismatch(seen, view, matrix) for view in self._views))

    def _cost(self, seen: View, matrix: Floats) -> float:
        return min(cost(seen, view, matrix) for view in self._views)

    def _is_familiar(self, seen: View, matrix: Floats) -> bool:
        nearest = np.min([losses(seen, view, matrix)[0] for view in self._views], axis=0)
        return bool(seen.weights @ nearest < FAMILIAR)

    @cached_property
    def _cost_between_views(self) -> float:
        """From a typical view to the nearest other, or 0 if only one was taught."""
        views, nearest = self._views, []
        for a in views[:: len(views) // 12 + 1]:
            others = (b for b in views if b is not a)
            costs = (cost(a, b, gains_matrix(b.highlight / a.highlight)) for b in others)
            nearest.append(min(costs, default=0))
        return float(np.median(nearest))

    def _gains_by_view(self, seen: View) -> tuple[Floats, Floats]:
        """The three gains that best carry the frame onto each view, and how likely each set is."""
        narrowing, gains, costs = np.geomspace(FIRST_TOLERANCE, TOLERANCE, 4), [], []
        for view in self._views:
            start = gains_matrix(view.highlight / seen.highlight)
            matrix = align(seen, view, view.weights, start, narrowing, GAINS_ONLY)
            gains.append(matrix.diagonal().clip(0.01))
            costs.append(cost(seen, view, matrix))
        logs = np.log(gains)
        brightness, cast = logs.mean(axis=1) / BRIGHTNESS_SPREAD, logs.std(axis=1) / CAST_SPREAD
        surprise = np.array(costs) / TEMPERATURE + (brightness**2 + 3 * cast**2) / 2
        likelihoods = np.exp(surprise.min() - surprise)
        return np.array(gains), likelihoods / likelihoods.sum()

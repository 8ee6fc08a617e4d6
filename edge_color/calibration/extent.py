"""How far a class reaches where no sample says: to its shades and vivid forms, and no further.

Both limits are put to the fit as extra examples. Those that no class may claim are negatives.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.calibration.margin_setting import Points, nearest_distances
from edge_color.calibration.objective import Examples
from edge_color.calibration.samples import Colours
from edge_color.light.views import features
from edge_color.palette import UNCLASSIFIED

# These were chosen so that a class taught alone takes about what a tight HSV box on its samples
# takes of a street scene, at no cost in the trials that augmentation.py names.
CORE_COLOURS, STRAYS = 3000, 0.02
SHADES = (0.65, 1.0, 1.4)
TOLERANCE, TOLERANCE_PER_CHROMA = 0.06, 0.15
NEGATIVES, EVERYDAY_CHROMA = 1500, 0.2
EVERYDAY_WEIGHT, ANY_COLOUR_WEIGHT = 10.0, 0.25
"""Claiming 1% of everyday colours costs a class 0.1 of IoU, as it would if it filled a tenth of
the frame."""
MIN_CHROMA, MIN_HUE_AGREEMENT = 0.08, 0.8
MAX_VIVIDNESS, VIVID_WEIGHT = 2.5, 0.05


def _points(rgb: Any) -> Points:
    """Features in which brightness counts for little."""
    return features(rgb) * (0.5, 1, 1)


def core_of(colours: Colours, count: int, rng: Generator) -> Points:
    """Samples without the most isolated, which are the edges that a mask or a stroke took in."""
    rgb = colours.draw(count, rng).astype(np.float64)
    points = _points(rgb)
    gaps = np.linalg.norm(points[:, None] - points[:100], axis=2)
    isolation = np.quantile(gaps, 0.05, axis=1)
    return rgb[isolation <= np.quantile(isolation, 1 - STRAYS)]


def is_near(rgb: Points, samples: Points) -> Any:
    """The tolerance grows with chroma, so that a pale class leaves gray alone."""
    points = _points(rgb)
    tolerance = TOLERANCE + TOLERANCE_PER_CHROMA * np.hypot(points[:, 1], points[:, 2])
    return nearest_distances(points, _points(samples)) < tolerance


def _has_one_hue(rgb: Points) -> bool:
    chroma = _points(rgb)[:, 1:]
    length = np.linalg.norm(chroma.mean(axis=0))
    return bool(length > max(MIN_CHROMA, MIN_HUE_AGREEMENT * np.hypot(*chroma.T).mean()))


def _vivid_forms(own: Points, rivals: Points, others: Points, rng: Generator) -> Points:
    """From afar an object's colour is mixed with its surroundings, so close up it is stronger.

    Half of the forms move away from gray, and half from the other classes' mean tint.
    """
    tints = np.ones_like(own)
    if len(others):
        tints[::2] = (others.mean(axis=0) + 1) / (others.mean() + 1)
    dull = own.mean(axis=1, keepdims=True) * tints
    limit = (dull / (dull - own).clip(1e-3)).min(axis=1, keepdims=True)  # where a channel reaches 0
    vivid = dull + (own - dull) * rng.uniform(1, limit.clip(1, MAX_VIVIDNESS))
    vivid *= 255 / vivid.max(axis=1, keepdims=True).clip(255)
    points = _points(vivid)
    nearer = nearest_distances(points, _points(own)) < nearest_distances(points, _points(rivals))
    return vivid[nearer & ~is_near(vivid, others)].clip(0, 255)


def _everyday_colours(count: int, rng: Generator) -> Points:
    """Most of what cameras see is near gray."""
    tint = rng.normal(size=(count, 3)) * rng.exponential(EVERYDAY_CHROMA, (count, 1))
    return (rng.uniform(0, 270, (count, 1)) * np.exp(tint)).clip(0, 255)


def extent_examples(
    classes: Sequence[Colours], shares: Points, scene: Colours, rng: Generator
) -> Examples:
    """`scene` holds unlabelled colours from the teaching pictures, if there were any."""
    cores = [core_of(each, max(CORE_COLOURS // max(len(classes), 4), 50), rng) for each in classes]
    hued = [label for label, core in enumerate(cores) if _has_one_hue(core)]

    def samples_of(labels: Any, but: int) -> Points:
        return np.concatenate([np.zeros((0, 3)), *(cores[k] for k in labels if k != but)])

    parts = []
    for label in hued:
        others = samples_of(range(len(classes)), label)
        vivid = _vivid_forms(cores[label], samples_of(hued, label), others, rng)
        parts.append((vivid, label, VIVID_WEIGHT * shares[label] / len(cores[label])))
    covered = np.concatenate([*cores, *(vivid for vivid, _, _ in parts)])
    covered = covered * rng.choice(SHADES, (len(covered), 1))
    covered = np.concatenate([covered, *cores])
    everyday = _everyday_colours(NEGATIVES, rng)
    if scene.total:
        everyday[::2] = scene.draw(NEGATIVES // 2, rng)
    anything = rng.uniform(-8, 263, (NEGATIVES, 3)).clip(0, 255)
    for rgb, weight in ((everyday, EVERYDAY_WEIGHT), (anything, ANY_COLOUR_WEIGHT)):
        parts.append((rgb[~is_near(rgb, covered)], UNCLASSIFIED, weight / NEGATIVES))
    rgb, labels, weights = zip(*parts, strict=True)
    counts = [len(each) for each in rgb]
    return Examples(np.concatenate(rgb), np.repeat(labels, counts), np.repeat(weights, counts))

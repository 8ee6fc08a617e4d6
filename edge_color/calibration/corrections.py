"""Correcting a finished palette: new spheres go ahead of its own, which stay as they are."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.calibration.augmentation import varied
from edge_color.calibration.greedy import tolerant_radius
from edge_color.calibration.margin_setting import Points, covariance_of, evolve
from edge_color.calibration.objective import Examples
from edge_color.calibration.samples import Colours, Samples
from edge_color.calibration.teach import KEPT_COLOURS
from edge_color.palette import MAX_COORDINATE, ColorClass, Palette, Sphere

# These were chosen with strokes simulated on a palette's mistakes, in the teaching halves of the
# benchmark's scenes. The colours that should stay as they are weigh 1 for each class.
PAINTED, STAYING = 1500, 12_000
PAINT_WEIGHT, VARIED_WEIGHT, FRAME_WEIGHT = 4.0, 0.15, 4.0
MIN_WRONG_SHARE = 0.2
"""A stroke that is wrong for less of its pixels weighs less, as those may be slips of the hand."""
MIN_GAIN, MAX_ROUNDS = 0.05, 16
CANDIDATES, MUTATIONS = 32, 3


def _classified(palette: Palette, rgb: Points) -> Any:
    return palette.classify(rgb.round().astype(np.uint8), "rgb").astype(np.int64)


def _painted(palette: Palette, name: str, colours: Colours, rng: Generator) -> list[Examples]:
    exact, labels = (
        colours.draw(PAINTED, rng).astype(np.float64),
        np.full(PAINTED, palette.index(name)),
    )
    wrong = np.mean(_classified(palette, exact) != labels)
    weights = np.full(PAINTED, PAINT_WEIGHT / PAINTED * wrong / max(wrong, MIN_WRONG_SHARE) ** 2)
    return [
        Examples(exact, labels, weights),
        Examples(varied(colours, PAINTED, rng), labels, weights * VARIED_WEIGHT * wrong),
    ]


def _staying(palette: Palette, scene: Colours, rng: Generator) -> Examples:
    """Colours of the frames, of the earlier teaching and at random, as they are classified now."""
    earlier = [Colours.from_hex(each.samples) for each in palette.classes if each.samples]
    drawn = [each.draw(STAYING // (len(earlier) + 1), rng) for each in (scene, *earlier)]
    rgb = np.concatenate([*drawn, rng.integers(256, size=(STAYING // 4, 3))]).astype(np.float64)
    labels = _classified(palette, rgb)
    weights = 1 / np.bincount(labels + 1)[labels + 1].clip(PAINTED)
    weights[: len(drawn[0])] += FRAME_WEIGHT / len(drawn[0])
    return Examples(rgb, labels, weights)


def _new_spheres(
    palette: Palette, examples: Examples, labels: list[int], rng: Generator
) -> list[tuple[int, Points, float]]:
    """Each one's label, centre and radius. A later one goes ahead of an earlier one."""
    levels = palette.space.levels[examples.rgb.round().astype(np.uint8)]
    points, predicted = (
        levels @ np.transpose(palette.space.matrix),
        _classified(palette, examples.rgb),
    )
    spheres, growing = [], labels * MAX_ROUNDS
    while growing:
        label = growing.pop(0)
        gains = examples.weights * (
            1.0 * (examples.labels == label) - (examples.labels == predicted)
        )
        best = None
        if (wanted := gains > 0).any():
            measure = partial(tolerant_radius, points=points[gains != 0], gains=gains[gains != 0])
            exemplars = rng.choice(
                points[wanted], CANDIDATES, p=gains[wanted] / gains[wanted].sum()
            )
            best = evolve(exemplars, covariance_of(points[wanted]) / 4, measure, MUTATIONS, rng)
        if best and best.merit > MIN_GAIN:
            spheres.append((label, best.center.clip(-MAX_COORDINATE, MAX_COORDINATE), best.radius))
            predicted[np.linalg.norm(points - best.center, axis=1) < best.radius] = label
        else:
            growing = [other for other in growing if other != label]
    return spheres


def corrected(palette: Palette, painted: Samples, scene: Colours) -> Palette:
    """With the painted colours in their classes, which may be new. `scene` is what was in view."""
    rng = np.random.default_rng(0)
    new = [n for n in painted if n not in palette.names]
    added = (ColorClass(name=name, swatch=painted[name].swatch, spheres=()) for name in new)
    palette = palette.replace(classes=(*palette.classes, *added))
    parts = [_staying(palette, scene, rng)]
    for name, colours in painted.items():
        parts += _painted(palette, name, colours, rng)
    examples = Examples._make(map(np.concatenate, zip(*parts, strict=True)))
    found = _new_spheres(palette, examples, [palette.index(name) for name in painted], rng)

    rounds = sorted({sphere.round for each in palette.classes for sphere in each.spheres})
    later = {number: place for place, number in enumerate(rounds, len(found) + 1)}
    classes = []
    for label, each in enumerate(palette.classes):
        spheres = [
            Sphere(center=center.tolist(), radius=radius, round=number)
            for number, (owner, center, radius) in enumerate(reversed(found), 1)
            if owner == label
        ]
        spheres += [old.model_copy(update={"round": later[old.round]}) for old in each.spheres]
        samples = Colours.from_hex(each.samples)
        if each.name in painted:
            samples = Colours.merge([samples, painted[each.name]]).thinned(KEPT_COLOURS, rng)
        classes.append(
            each.model_copy(update={"spheres": tuple(spheres), "samples": samples.to_hex()})
        )
    return palette.replace(classes=classes)

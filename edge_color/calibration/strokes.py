"""Teaching from brush strokes, which show what a class looks like but not how common it is."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from edge_color.calibration.samples import Colours, Samples
from edge_color.calibration.teach import KEPT_COLOURS, calibrate
from edge_color.channels import Pixels
from edge_color.palette import Palette

MIN_SHARE = 0.002
PASSES = 2
STROKE_WEIGHT = 0.2
"""Of the background. Enough for a stroke to correct a mistake, but not to outweigh the target."""


def _scaled(colours: Colours, weight: float) -> Colours:
    return colours.recounted(
        np.ceil(colours.counts * (1e7 * weight / max(colours.total, 1))).astype(int)
    )


def _taught_again(palette: Palette, samples: Samples, scene: Colours) -> Palette:
    """With each class's share of the scene, and with what nobody painted as more background."""
    labels = palette.classify(scene.rgb, "rgb")
    backgrounds = [name for name in samples if name not in palette.foreground]
    if backgrounds:
        labels[labels < 0] = label = palette.index(backgrounds[0])
        painted, rest = samples[backgrounds[0]], scene.recounted(scene.counts * (labels == label))
        parts = _scaled(painted, STROKE_WEIGHT), _scaled(rest, 1 - STROKE_WEIGHT)
        samples = {**samples, backgrounds[0]: Colours.merge(parts)}
    found = np.bincount(labels + 1, scene.counts, len(samples) + 1)[1:] / scene.total
    return calibrate(
        samples, shares=dict(zip(samples, found.clip(MIN_SHARE).tolist(), strict=True))
    )


def _from_samples(samples: Samples, scene: Colours) -> Iterator[Palette]:
    """A quick palette, then better ones. `scene` holds unlabelled colours of whole frames."""
    kept = scene.thinned(KEPT_COLOURS, np.random.default_rng(0)).to_hex()
    first = calibrate(samples, shares=dict.fromkeys(samples, 1))
    yield (palette := first.model_copy(update={"scene": kept}))
    for _ in range(PASSES if len(samples) > 1 and scene.total else 0):
        better = _taught_again(palette, samples, scene)
        classes = tuple(  # the samples stay as painted
            given.model_copy(update={"spheres": taught.spheres})
            for given, taught in zip(first.classes, better.classes, strict=True)
        )
        yield (palette := Palette(space=better.space, classes=classes, scene=kept))


class PaintedFrame(NamedTuple):
    picture: Pixels
    """BGR."""
    samples: Samples
    """The colours under each class's paint."""


def palettes_from_strokes(frames: Sequence[PaintedFrame], start: Any = None) -> Iterator[Palette]:
    """A quick palette, then better ones."""
    if isinstance(start, Colours):
        yield from _from_samples(frames, start)  # type: ignore[arg-type]
        return
    parts = {c.name: [Colours.from_hex(c.samples)] for c in (start.classes if start else ())}
    painted = [frame for frame in frames if any(c.total for c in frame.samples.values())]
    if not painted:
        yield from [start] if start else []
        return
    for frame in painted:
        for name, colours in frame.samples.items():
            parts.setdefault(name, []).append(colours)
    samples = {name: each for name, own in parts.items() if (each := Colours.merge(own)).total}
    scene = Colours.merge(Colours.of(frame.picture[::4, ::4]) for frame in painted)
    for palette in _from_samples(samples, scene):
        yield palette.with_margin(start.margin if start else 0)

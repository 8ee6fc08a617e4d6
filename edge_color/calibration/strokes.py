"""Teaching from brush strokes, which show what a class looks like but not how common it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge_color.calibration.corrections import corrected
from edge_color.calibration.samples import Colours, Samples
from edge_color.calibration.teach import calibrate
from edge_color.channels import Pixels
from edge_color.light.follower import estimate_light
from edge_color.light.views import most_varied, view_of
from edge_color.palette import Palette

# These were chosen with strokes simulated on the teaching halves of the benchmark's scenes.
MIN_SHARE = 0.002
PASSES = 2
STROKE_WEIGHT = 0.2
"""Of the background. Enough for a stroke to correct a mistake, but not to outweigh the target."""

SCENE_PIXELS = 20_000


class PaintedFrame(NamedTuple):
    picture: Pixels
    """BGR."""
    samples: Samples
    """The colours under each class's paint."""


def _scaled(colours: Colours, weight: float) -> Colours:
    return colours.recounted(
        np.ceil(colours.counts * (1e7 * weight / max(colours.total, 1))).astype(int)
    )


def _taught_again(
    palette: Palette, samples: Samples, scene: Colours, pictures: list[Pixels]
) -> Palette:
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
        samples,
        pictures=pictures,
        shares=dict(zip(samples, found.clip(MIN_SHARE).tolist(), strict=True)),
    )


def _pooled(frames: Sequence[PaintedFrame]) -> tuple[dict[str, Colours], Colours]:
    """Each class's samples, and the colours of the whole frames."""
    names = dict.fromkeys(name for f in frames for name, own in f.samples.items() if own.total)
    samples = {n: Colours.merge(f.samples[n] for f in frames if n in f.samples) for n in names}
    steps = (max(1, round((f.picture.size / 3 / SCENE_PIXELS) ** 0.5)) for f in frames)
    parts = (Colours.of(f.picture[::n, ::n]) for f, n in zip(frames, steps, strict=True))
    return samples, Colours.merge(parts)


def _in_taught_light(frame: PaintedFrame, palette: Palette) -> PaintedFrame:
    light = estimate_light(palette, frame.picture)
    samples = {n: own.mapped(light.apply(own.rgb, "rgb")) for n, own in frame.samples.items()}
    return PaintedFrame(light.apply(frame.picture), samples)


def palettes_from_strokes(
    frames: Sequence[PaintedFrame], start: Palette | None = None
) -> Iterator[Palette]:
    """A quick palette, then better ones. `start` is changed only where the paint disagrees."""
    frames = [frame for frame in frames if any(own.total for own in frame.samples.values())]
    if not frames:
        yield from [start] if start else []
    elif start:
        frames = [_in_taught_light(frame, start) for frame in frames]
        palette = corrected(start, *_pooled(frames))
        # Views of these frames alone would pass off their light as the one it was taught in.
        added = [view_of(frame.picture) for frame in frames] if start.views else []
        yield palette.replace(views=most_varied([*start.views, *added]))
    else:
        yield from _from_scratch(*_pooled(frames), [frame.picture for frame in frames])


def _from_scratch(samples: Samples, scene: Colours, pictures: list[Pixels]) -> Iterator[Palette]:
    yield (first := calibrate(samples, pictures=pictures, shares=dict.fromkeys(samples, 1)))
    palette = first
    for _ in range(PASSES if len(samples) > 1 else 0):
        better = _taught_again(palette, samples, scene, pictures)
        classes = tuple(  # the samples stay as painted
            given.model_copy(update={"spheres": taught.spheres})
            for given, taught in zip(first.classes, better.classes, strict=True)
        )
        yield (palette := better.replace(classes=classes))

"""Pictures with a label for each pixel, whatever they were labelled with, and their samples."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edge_color.calibration.samples import Colours
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.light.views import on_grid
from edge_color.palette import BACKGROUND

IGNORED = 255
MERGE_EVERY = 4_000_000
MAX_SMALL_PICTURES = 256


class LabelledPictures(NamedTuple):
    names: Sequence[str]
    pictures: Iterable[tuple[Pixels, Any]]
    """Each BGR picture and its labels: 0 for background, 1 on for the names, or IGNORED."""
    paths: Sequence[Path]
    """The pictures' files."""


def check_names(names: Sequence[str]) -> None:
    if len({*names, BACKGROUND}) <= len(names):
        raise InputError(f"Give each --name once, and none as {BACKGROUND!r}, which is label 0.")
    if len(names) >= IGNORED:
        raise InputError(f"There are {len(names)} classes; choose up to {IGNORED - 1} with --name.")


def samples_of(labelled: LabelledPictures) -> tuple[dict[str, Colours], list[Pixels]]:
    """Each class's samples, and small copies of pictures from all through the set."""
    labels = {**{name: label for label, name in enumerate(labelled.names, 1)}, BACKGROUND: 0}
    parts: dict[str, list[Colours]] = {name: [] for name in labels}
    small, step = [], len(labelled.paths) // MAX_SMALL_PICTURES + 1
    for number, (picture, mask) in enumerate(labelled.pictures):
        if number % step == 0:
            small.append(on_grid(picture)[..., ::-1].astype(np.uint8))
        for name, label in labels.items():
            pixels = picture.reshape(-1, 3).compress(mask.ravel() == label, 0)
            parts[name].append(Colours.of(pixels))
            if sum(len(part.packed) for part in parts[name][1:]) > MERGE_EVERY:
                parts[name] = [Colours.merge(parts[name])]
    samples = {name: Colours.merge(own) for name, own in parts.items()}
    for name in labelled.names:
        if not samples[name].total:
            raise InputError(f"The class {name!r} is empty: no mask marks any pixel as it.")
    return {name: colours for name, colours in samples.items() if colours.total}, small

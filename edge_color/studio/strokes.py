"""Brush strokes, and the colours that lie under them."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from edge_color.calibration.samples import Colours
from edge_color.channels import MAX_SIDE, Pixels

Coordinate = Annotated[float, Field(ge=-MAX_SIDE, le=2 * MAX_SIDE)]


class Stroke(BaseModel):
    """In the frozen frame's own pixels. With no class name, it erases."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    frame: str
    name: str | None
    radius: float = Field(gt=0, le=2000)
    points: Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=4000)]


def painted_samples(picture: Pixels, strokes: Sequence[Stroke]) -> dict[str, Colours]:
    """The colours under each class's paint. A later stroke covers an earlier one."""
    names = list(dict.fromkeys(stroke.name for stroke in strokes if stroke.name))
    labels = np.zeros(picture.shape[:2], np.uint16)
    for stroke in strokes:
        label = names.index(stroke.name) + 1 if stroke.name else 0
        path = np.floor([stroke.points[0], *stroke.points]).astype(np.int32)
        cv2.polylines(labels, [path], False, label, max(1, round(2 * stroke.radius) - 1))
    places = np.flatnonzero(labels)
    pixels, labels = picture.reshape(-1, 3)[places], labels.ravel()[places]
    samples = {name: Colours.of(pixels[labels == label]) for label, name in enumerate(names, 1)}
    return {name: colours for name, colours in samples.items() if colours.total}

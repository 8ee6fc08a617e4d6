"""What the page can see of the running loop, and change in it."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.palette import Palette
from edge_color.runtime.overlay import HIGHLIGHT_RGB, draw_boxes
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.feed import Feed, Moment
from edge_color.studio.lesson import Lesson
from edge_color.video.frame import Source
from edge_color.video.loop import Meter
from edge_color.video.sinks import blob_record

MAX_BLOBS = 1000


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    filter: list[str] | None = None
    paint: str | None = None
    order: str | None = None
    margin: float | None = Field(None, ge=0, le=0.9)


class Session:
    def __init__(
        self, source: Source, pipeline: Pipeline, meter: Meter, output: Path | None, overwrite: bool
    ) -> None:
        self._source, self._pipeline, self._meter = source, pipeline, meter
        self._basic = Palette.load("basic")
        self.latest: Moment | None = None
        self.lesson = Lesson(pipeline, output, overwrite)
        self.feeds = {
            "stream": Feed(lambda: self.latest, lambda moment: moment.result.image),
            "boxes": Feed(lambda: self.latest, self._with_boxes),
            "original": Feed(lambda: self.latest, lambda m: pipeline.convert(m.frame.pixels)),
        }

    def _with_boxes(self, moment: Moment) -> Pixels:
        draw_boxes(image := moment.result.image.copy(), moment.result.blobs, "bgr")
        return image

    def _moment(self) -> Moment:
        if self.latest is None:
            raise InputError("No frame has arrived yet.")
        return self.latest

    def freeze(self) -> int:
        _, frame, result = self._moment()
        return self.lesson.freeze(self._pipeline.convert(frame.pixels, result.order))

    def found_png(self, frame: int) -> bytes:
        """Where the chosen classes lie on a frozen frame, as a clear layer."""
        picture, palette = self.lesson.picture(frame), self._pipeline.palette
        layer = np.zeros((*picture.shape[:2], 4), np.uint8)
        if palette:
            chosen = np.array([*(name in self._pipeline.filter for name in palette.names), False])
            layer[chosen[palette.classify(picture)]] = (*HIGHLIGHT_RGB[::-1], 150)
        return cv2.imencode(".png", layer)[1].tobytes()

    def change(self, changes: Changes) -> None:
        wanted: dict[str, Any] = changes.model_dump(exclude_none=True, exclude={"margin"})
        if changes.filter is not None:
            wanted["palette"] = self._pipeline.palette or self._basic
        self._pipeline.configure(**wanted)
        if changes.margin is not None:
            self.lesson.set_margin(changes.margin)

    def blobs(self) -> dict[str, Any]:
        moment = self._moment()
        return blob_record(*moment, moment.result.blobs[:MAX_BLOBS])

    def status(self) -> dict[str, Any]:
        pipeline, result = self._pipeline, self.latest and self.latest.result
        estimate, chosen = result and result.estimate, pipeline.filter
        return {
            "source": self._source.name,
            "state": self._source.state,
            "frames": self._meter.frames,
            "fps": round(self._meter.fps, 1),
            "latency_ms": round(self._meter.latency * 1000, 2),
            "dropped": self._source.dropped,
            "order": result and result.order,
            "order_setting": pipeline.order,
            "estimate": estimate
            and {
                key: getattr(estimate, key) for key in ("order", "confidence", "sure", "near_gray")
            },
            "paint": pipeline.paint,
            "classes": [
                {"name": each.name, "swatch": each.swatch, "chosen": each.name in chosen}
                for each in (pipeline.palette or self._basic).classes
            ],
            "lesson": self.lesson.summary(),
        }

"""What the page and other programs can see of the running loop, and its player's controls."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any, Literal

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.runtime.overlay import class_colors, draw_overlay, draw_targets
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.edits import edit
from edge_color.studio.feed import Feed, ProcessedFrame
from edge_color.studio.frames import FrozenFrame
from edge_color.video.frame import Source
from edge_color.video.loop import Meter
from edge_color.video.player import Player

MAX_BLOBS, MAX_TARGETS = 1000, 20
STALL_SECONDS, STALL_FRAMES = 2.0, 3
ESTIMATE_FIELDS = ("order", "confidence", "sure", "near_gray")


class LiveView:
    def __init__(self, source: Source, pipeline: Pipeline, meter: Meter) -> None:
        self.source, self._pipeline, self._meter = source, pipeline, meter
        self._player = source if isinstance(source, Player) else None
        self.latest: ProcessedFrame | None = None
        self.stopped = False
        self.feeds = {
            "stream": Feed(lambda: self.latest, lambda latest: latest.result.image),
            "boxes": Feed(lambda: self.latest, self._with_boxes),
            "overlay": Feed(lambda: self.latest, self._with_overlay),
            "original": Feed(lambda: self.latest, self._as_it_arrived),
        }

    def _with_boxes(self, latest: ProcessedFrame) -> Pixels:
        result, image = latest.result, latest.result.image
        if result.paint != "overlay" and result.palette:
            draw_targets(image := image.copy(), result.targets, class_colors(result.palette.names))
        return image

    def _with_overlay(self, latest: ProcessedFrame) -> Pixels:
        """Zones, lines and targets, whatever the paint mode is."""
        _, frame, result = latest
        if result.paint != "overlay":
            result = replace(result, image=self._pipeline.convert(frame.pixels, result.order))
            # A line that is newer than this frame has no counts to show.
            lines = [line for line in self._pipeline.lines if line.name in result.counts]
            draw_overlay(result, self._pipeline.zones, lines)
        return result.image

    def _as_it_arrived(self, latest: ProcessedFrame) -> Pixels:
        return self._pipeline.convert(latest.frame.pixels, self._pipeline.format.order or "bgr")

    def newest(self) -> ProcessedFrame:
        if self.latest is None:
            raise InputError("No frame has arrived yet; wait for the picture.")
        return self.latest

    def _playing(self) -> Player:
        if self._player is None:
            raise InputError("Only a clip or folder that plays over and over can be paused.")
        return self._player

    @edit
    def set_paused(self, paused: bool) -> None:
        if paused:
            self._playing().pause()
        else:
            self._playing().play()

    @edit
    def step(self, frames: Literal[-1, 1]) -> None:
        self._playing().step(frames)

    @edit
    def seek(self, position: int) -> None:
        self._playing().seek(position)

    def frozen(self) -> FrozenFrame:
        _, frame, result = self.newest()
        return FrozenFrame(self._pipeline.convert(frame.pixels, result.order), frame.name)

    def _state(self) -> str:
        if self.stopped:
            return "stopped"
        if self.latest is None:
            return "waiting"
        silence = time.perf_counter() - self.latest.frame.arrived
        is_late = silence > max(STALL_SECONDS, STALL_FRAMES / self.source.fps)
        if is_late and self.source.state != "reconnecting":
            return "stalled"
        return "paused" if self._player and self._player.paused else self.source.state

    def status(self) -> dict[str, Any]:
        latest, player, state = self.latest, self._player, self._state()
        is_flowing = state in ("live", "playing", "paused")
        return {
            "source": self.source.name,
            "state": state,
            "frames": self._meter.frames,
            "fps": round(self._meter.fps, 1) if is_flowing else 0.0,
            "latency_ms": round(self._meter.latency * 1000, 2),
            "dropped": self.source.dropped,
            "skipped": list(self.source.skipped),
            "player": player and {"position": player.position, "length": player.length},
            **(_findings(latest) if latest else {"order": None, "estimate": None}),
        }

    def close(self) -> None:
        self.stopped = True
        for feed in self.feeds.values():
            feed.closed = True


def _findings(latest: ProcessedFrame) -> dict[str, Any]:
    _, frame, result = latest
    estimate = result.estimate
    return {
        "picture": frame.name,
        "size": result.size,
        "order": result.order,
        "order_state": {"status": result.order_state.status, "summary": result.order_state.summary},
        "estimate": estimate and {key: getattr(estimate, key) for key in ESTIMATE_FIELDS},
        "light": {"status": result.light.status, "summary": result.light.summary},
        "found": Counter(target.name for target in result.targets),
        "targets": [target._asdict() for target in result.targets[:MAX_TARGETS]],
        "counts": result.counts,
        "cover": result.cover,
        "zone_cover": result.zone_cover,
    }

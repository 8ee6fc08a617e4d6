"""From one frame's regions to its targets: tracking, then filters, then counting."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from edge_color.errors import InputError
from edge_color.targets.lines import Counts, Crossing, LineCounter
from edge_color.targets.settings import Line, TargetSettings, check_figures
from edge_color.targets.tracker import Tracker

# Frames with no time, or with the same time, are taken to be FRAME_SECONDS apart.
FRAME_SECONDS, MIN_FRAME_SECONDS = 1 / 30, 1e-6
# One of the best N keeps its place until another is this much larger, so that two alike do not
# take turns.
INCUMBENT_BONUS = 1.2


class Target(NamedTuple):
    id: int
    name: str
    center: tuple[float, float]
    """x, y"""
    xyxy: tuple[int, int, int, int]
    """Left, top, right, bottom; the last two are exclusive."""
    area: int
    offset: tuple[float, float]
    """From the picture's centre: -1 at the left and top edges, and 1 at the right and bottom."""
    velocity: tuple[float, float]
    """Pixels a second."""
    age: float
    """Seconds since it was first seen."""
    yaw: float | None
    """Degrees to the right of the camera's axis, if the field of view is known."""
    pitch: float | None
    """Degrees above it."""
    aspect: float
    fill: float
    roundness: float


@dataclass(eq=False, repr=False)
class Targets(Sequence[Target]):
    """One frame's targets, largest first. They are made when first read."""

    objects: Any
    names: Sequence[str]
    size: tuple[int, int]
    fov: float | None
    counts: Counts
    crossings: list[Crossing]
    """What was counted in this frame."""

    def _target(self, row: tuple[Any, ...]) -> Target:
        id, code, area, x, y, left, top, right, bottom, vx, vy, age, *measures = row
        width, height = self.size
        dx, dy = x + 0.5 - width / 2, y + 0.5 - height / 2
        yaw = pitch = None
        if self.fov:
            focal = width / 2 / math.tan(math.radians(self.fov) / 2)
            yaw = math.degrees(math.atan2(dx, focal))
            pitch = math.degrees(math.atan2(-dy, math.hypot(dx, focal)))
        name, box = self.names[code - 1], (left, top, right, bottom)
        offset = 2 * dx / width, 2 * dy / height
        return Target(id, name, (x, y), box, area, offset, (vx, vy), age, yaw, pitch, *measures)

    @cached_property
    def _targets(self) -> list[Target]:
        return [self._target(row) for row in self.objects.tolist()]

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, index: Any) -> Any:
        return self._targets[index]

    def __iter__(self) -> Iterator[Target]:
        return iter(self._targets)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._targets == list(other)

    def __repr__(self) -> str:
        return repr(self._targets)


class _History:
    """What lasts from frame to frame, and through a change of settings."""

    def __init__(self) -> None:
        self.tracker = Tracker()
        self.counters: dict[Line, LineCounter] = {}
        self.best: Sequence[int] = ()
        self._time: float | None = None
        self._clock, self._view = 0.0, object()

    def advance(self, time: float | None, view: object) -> float:
        """Move to the next frame, and give its time on a clock that always rises.

        Tracks end when `view` changes. When time goes back, as in a replay, so do the counts.
        """
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise InputError(f"time must be a number of seconds, not {time!r}.")
        elapsed = 0 if time is None or self._time is None else float(time - self._time)
        if elapsed < 0:
            self.counters = {}
        if elapsed < 0 or view != self._view:
            self.tracker.forget()
        self._time, self._view = time, view
        self._clock += elapsed if elapsed >= MIN_FRAME_SECONDS else FRAME_SECONDS
        return self._clock


class TargetFinder:
    """`previous` hands over its tracks, and the counts of the lines that have not changed."""

    def __init__(
        self,
        settings: TargetSettings | bool = True,
        lines: Iterable[Line] = (),
        min_area: int = 1,
        previous: "TargetFinder | None" = None,
    ) -> None:
        if not isinstance(settings, TargetSettings | bool):
            raise InputError(f"targets must be True, False or a TargetSettings, not {settings!r}.")
        self.settings = settings if isinstance(settings, TargetSettings) else TargetSettings()
        self.lines = check_figures(lines, Line)
        self._history: _History = previous._history if previous else _History()
        limits = dict(self.settings) | {"min_area": max(min_area, self.settings.min_area)}
        self._filters = [
            (key[4:], np.greater_equal if key.startswith("min_") else np.less_equal, limit)
            for key, limit in limits.items()
            if key.startswith(("min_", "max_")) and limit is not None
        ]

    def reset_counts(self) -> None:
        for counter in self._history.counters.values():
            counter.totals = {}

    def step(
        self, regions: Any, names: Sequence[str], height: int, width: int, time: float | None = None
    ) -> Targets:
        history, settings, size = self._history, self.settings, (width, height)
        now = history.advance(time, (size, names))
        objects = history.tracker.step(regions, size, now, settings.join, settings.keep_specks)
        for measure, passes, limit in self._filters:
            objects = objects[passes(objects[measure], limit)]
        counts, crossings = {}, []
        history.counters = {
            line: history.counters.get(line) or LineCounter(line) for line in self.lines
        }
        for line, counter in history.counters.items():
            alive = set(history.tracker.tracks["id"].tolist())
            crossings += counter.step(objects, names, size, alive)
            counts[line.name] = counter.counts(names)
        if settings.best:
            bonus = [INCUMBENT_BONUS if id in history.best else 1 for id in objects["id"].tolist()]
            objects = objects[(-objects["area"] * bonus).argsort(kind="stable")[: settings.best]]
            history.best = objects["id"].tolist()
        largest_first = objects.take((-objects["area"]).argsort(kind="stable"))
        return Targets(largest_first, names, size, settings.fov, counts, crossings)

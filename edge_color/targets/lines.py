"""Counting the targets that cross lines."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge_color.targets.settings import Line

Counts = dict[str, dict[str, dict[str, int]]]
"""By line, class and direction."""

# A centre must pass the line by this share of its target's width, which is more than it jitters.
MARGIN = 0.1


class Crossing(NamedTuple):
    line: str
    direction: str
    id: int
    name: str


@dataclass
class _Passage:
    """One target's history at one line. A side is 1 or -1."""

    side: int
    across: float
    along: float
    """Where it last was: pixels from the line, and the share of the way from end to end."""
    passed_between_ends: bool = False
    cleared: bool = False
    """Whether all of it has been off the line since it was counted."""
    counted: set[int] = field(default_factory=set)

    def move(self, across: float, along: float, width: float) -> bool:
        """Whether this move is a crossing to count, which then ends on `side`."""
        if (across > 0) != (self.across > 0):
            met = self.along + (along - self.along) * self.across / (self.across - across)
            self.passed_between_ends = 0 <= met <= 1
        self.across, self.along = across, along
        depth = across * self.side / width
        self.cleared |= depth > 0.5
        # A return counts only from clear on one side to clear on the other, so wobble does not.
        if depth > -(0.5 if self.counted else MARGIN):
            return False
        self.side = -self.side
        is_new = not self.counted or (self.cleared and self.side not in self.counted)
        if is_new and self.passed_between_ends:
            self.counted.add(self.side)
            self.cleared = depth < -0.5
            return True
        return False


class LineCounter:
    """Counts each target at most once in each direction."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.totals: dict[tuple[str, str], int] = {}
        self._passages: dict[int, _Passage] = {}
        self._size = (0, 0)

    def _place(self, size: tuple[int, int]) -> None:
        # Centres are in pixel indices, which are half a pixel behind the outline's coordinates.
        (x0, y0), (x1, y1) = (self.line.outline(*size) - 0.5).tolist()
        self._size, self._start, self._span = size, (x0, y0), (x1 - x0, y1 - y0)
        if abs(y1 - y0) >= abs(x1 - x0):
            self._directions = ("left", "right") if y1 > y0 else ("right", "left")
        else:
            self._directions = ("up", "down") if x1 < x0 else ("down", "up")

    def step(
        self, objects: Any, names: Sequence[str], size: tuple[int, int], alive: Collection[int]
    ) -> list[Crossing]:
        """`alive` holds the ids of all tracks, including those not among `objects`."""
        if size != self._size:
            self._place(size)
        (x0, y0), (dx, dy) = self._start, self._span
        span, crossings = math.hypot(dx, dy), []
        self._passages = {id: each for id, each in self._passages.items() if id in alive}
        for id, code, area, x, y, *_ in objects.tolist():
            across = ((x - x0) * dy - (y - y0) * dx) / span
            along = ((x - x0) * dx + (y - y0) * dy) / span**2
            if not (passage := self._passages.get(id)):
                self._passages[id] = _Passage(1 if across > 0 else -1, across, along)
            elif passage.move(across, along, math.sqrt(area)):
                name, direction = names[code - 1], self._directions[passage.side > 0]
                self.totals[name, direction] = self.totals.get((name, direction), 0) + 1
                crossings.append(Crossing(self.line.name, direction, id, name))
        return crossings

    def counts(self, names: Iterable[str]) -> dict[str, dict[str, int]]:
        return {
            name: {way: self.totals.get((name, way), 0) for way in sorted(self._directions)}
            for name in names
        }

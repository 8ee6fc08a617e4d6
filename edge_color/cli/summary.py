"""What a person is told when a stream ends."""

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from edge_color.video.background import Output
from edge_color.video.frame import Frame, Sink, Source
from edge_color.video.loop import Meter

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

log = logging.getLogger(__name__)


class Summary:
    """A sink that remembers what is worth saying."""

    def __init__(self) -> None:
        self._last: Result | None = None
        self._found = self._warned_of_light = False
        self._light = ""

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        self._last, self._found = result, self._found or result.found
        if result.light.status in ("corrected", "too far"):
            self._light = result.light.summary
        if result.light.status == "too far" and not self._warned_of_light:
            log.warning("Light: %s.", self._light)
            self._warned_of_light = True

    def close(self) -> None:
        """What it remembers stays readable."""

    def sentences(
        self, source: Source, meter: Meter, sinks: Sequence[Sink], has_lines: bool
    ) -> Iterator[str]:
        parts = [f"{meter.frames} frame{'s' * (meter.frames != 1)} from {source.name}"]
        if meter.frames > 1:
            parts[0] += f" at {meter.mean_fps:.1f} fps"
        if source.live:
            parts.append(f"{source.dropped} dropped")
        if result := self._last:
            parts.append(f"read as {result.order_state.summary}")
            parts += [_delivery(each, meter.frames) for each in sinks if isinstance(each, Output)]
        yield "; ".join(parts) + "."
        if self._light:
            yield f"Light: {self._light}."
        if result and result.names and not self._found:
            yield from _nothing_found(result)
        if result and has_lines:
            yield from _counts(result)


def _delivery(output: Output, frames: int) -> str:
    if output.missed >= frames:
        return f"nothing reached {output.name}"
    return f"written to {output.name}" + (
        f", which missed {output.missed}" if output.missed else ""
    )


def _nothing_found(result: "Result") -> Iterator[str]:
    from edge_color.palette import Palette

    yield f"Nothing was found: no pixel matched {', '.join(result.names)}."
    if result.palette == Palette.load("mondrian"):
        yield (
            "color1 to color24 are the paper's test greens; "
            "see them with `edge-color stream --demo --filter color8`."
        )


def _counts(result: "Result") -> Iterator[str]:
    for line, by_class in result.counts.items():
        counted = [
            f"{count} {name} going {direction}"
            for name, by_direction in by_class.items()
            for direction, count in by_direction.items()
            if count
        ]
        yield f"Counted at {line}: {', '.join(counted) or 'nothing'}."

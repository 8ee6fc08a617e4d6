"""The capture loop."""

import itertools
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

from edge_color.runtime.pipeline import Pipeline
from edge_color.runtime.result import Result
from edge_color.video.frame import Frame, Sink, Source

RECENT = 30


class Meter:
    """A sink that keeps count. Other threads may read it."""

    def __init__(self) -> None:
        self.frames, self.order = 0, ""
        self._first = self._last = 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=RECENT)

    def write(self, number: int, frame: Frame, result: Result) -> None:
        self._last = time.perf_counter()
        self._first = self._first or self._last
        self._recent.append((self._last, self._last - frame.arrived))
        self.frames, self.order = number + 1, result.order

    def close(self) -> None:
        """The figures stay readable."""

    @property
    def mean_fps(self) -> float:
        return (self.frames - 1) / (self._last - self._first) if self.frames > 1 else 0.0

    @property
    def fps(self) -> float:
        """Over the last few frames. It falls while none arrive."""
        recent = self._recent.copy()
        return (len(recent) - 0.5) / (time.perf_counter() - recent[0][0]) if len(recent) > 1 else 0

    @property
    def latency(self) -> float:
        """Median seconds from a frame's arrival to its result."""
        waits = sorted(wait for _, wait in self._recent.copy())
        return waits[len(waits) // 2] if waits else 0.0


def in_real_time(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A recording at the pace it was made. It never hurries to catch up."""
    due, before = 0.0, 0.0
    for frame in frames:
        due = max(due + frame.time - before, time.perf_counter())
        before = frame.time
        time.sleep(max(0, due - time.perf_counter()))
        yield replace(frame, arrived=time.perf_counter())


def run(
    source: Source,
    pipeline: Pipeline,
    sinks: Sequence[Sink],
    limit: int | None = None,
    paced: bool = False,
) -> None:
    """Stream until the source ends, Ctrl-C, or a reader closes its pipe. Closes the sinks."""
    with suppress(BrokenPipeError), ExitStack() as stack:
        for sink in sinks:
            stack.callback(sink.close)
        stack.enter_context(suppress(KeyboardInterrupt))
        if pipeline.order in ("auto", "any"):
            pipeline.prime(source.previews())
        reader: Any = iter(source)
        frames = stack.enter_context(closing(reader))
        if paced and not source.live:
            frames = in_real_time(frames)
        for number, frame in enumerate(itertools.islice(frames, limit)):
            result = pipeline.process(frame.pixels, time=frame.time)
            for sink in sinks:
                sink.write(number, frame, result)

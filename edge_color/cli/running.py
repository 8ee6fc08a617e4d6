"""Running the loop from a terminal: progress, signals and the closing summary."""

import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from edge_color.cli.summary import Summary
from edge_color.cli.terminal import progress_bar
from edge_color.video.background import Output
from edge_color.video.frame import Frame, Sink, Source
from edge_color.video.loop import Meter, run

if TYPE_CHECKING:
    from rich.progress import Progress

    from edge_color.runtime.pipeline import Pipeline
    from edge_color.runtime.result import Result

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.25


class StreamProgress:
    """A sink that shows how far a file has come, or a camera's frame rate.

    It appears after a moment, so that the first frames do not wait for Rich to load.
    """

    def __init__(self, source: Source, meter: Meter, limit: int | None) -> None:
        self._source, self._meter = source, meter
        self._total = min(filter(None, (limit, source.count)), default=None)
        self._bar: Progress | None = None
        self._due = 0.0

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        self._due = self._due or frame.arrived + PROGRESS_SECONDS
        if frame.arrived < self._due:
            return
        self._due = frame.arrived + PROGRESS_SECONDS
        if self._bar is None:
            self._bar = progress_bar()
            self._task = self._bar.add_task("", total=self._total)
            self._bar.start()
        dropped = f", {self._source.dropped} dropped" if self._source.live else ""
        words = f"{number + 1} frames, {self._meter.fps:.1f} fps{dropped}, {result.order.upper()}"
        self._bar.update(self._task, completed=number + 1, description=words)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


@contextmanager
def stoppable(outputs: Sequence[Output] = ()) -> Iterator[None]:
    """SIGTERM acts as Ctrl-C. After either, the next one ends the process at once."""
    numbers = signal.SIGINT, signal.SIGTERM

    def stop(*details: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        for output in outputs:
            output.interrupt()
        raise KeyboardInterrupt

    before = [signal.signal(number, stop) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def run_in_terminal(
    source: Source,
    pipeline: "Pipeline",
    meter: Meter,
    sinks: Sequence[Sink],
    limit: int | None,
    paced: bool,
) -> None:
    summary = Summary()
    progress = [StreamProgress(source, meter, limit)] if sys.stderr.isatty() else []
    with stoppable([sink for sink in sinks if isinstance(sink, Output)]):
        run(source, pipeline, [meter, summary, *sinks, *progress], limit, paced)
    for sentence in summary.sentences(source, meter, sinks, bool(pipeline.lines)):
        log.info("%s", sentence)

"""Turning a Teaching into the pipeline's palette and filter, in the background."""

import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from edge_color.calibration.assess import overlap_warnings
from edge_color.calibration.teach import calibrate
from edge_color.errors import InputError
from edge_color.palette import Palette
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.frames import FrozenFrame
from edge_color.studio.teaching import Teaching


class Installed(NamedTuple):
    """What the pipeline is running."""

    palette: Palette
    """`basic`, while nothing is taught."""
    filter: tuple[str, ...]
    taught: Palette | None
    """The same palette, unless nothing is taught."""
    version: str


def _warm_up() -> None:
    calibrate({"dark": [(0, 0, 0)], "light": [(255, 255, 255)]}).classify([(0, 0, 0)])


class Teacher:
    """Only its thread sets the pipeline's palette and filter, so the two always agree.

    `settled` is called on that thread whenever the newest teaching has been learned in full.
    """

    def __init__(self, pipeline: Pipeline, first: Teaching, settled: Callable[[], None]) -> None:
        self._pipeline, self._settled, self._basic = pipeline, settled, Palette.load("basic")
        self._wanted, self._best = first, first.start
        self._learned: object = first.start, first.strokes
        self._thread = ThreadPoolExecutor(1, "edge-color-teach")
        self._job: Future[None] = Future()
        self._job.set_result(None)
        self._warnings: list[str] = []
        self.installed = Installed(
            first.start or self._basic, pipeline.filter, first.start, secrets.token_hex(8)
        )

    @property
    def busy(self) -> bool:
        return not self._job.done()

    @property
    def warnings(self) -> list[str]:
        fault = (job := self._job).done() and job.exception()
        return [f"Teaching failed: {fault}"] if fault else self._warnings

    def warm_up(self) -> None:
        """Load the compiled code now, so that the first stroke is as quick as the others."""
        self._thread.submit(_warm_up)

    def submit(self, teaching: Teaching, frames: Mapping[str, FrozenFrame]) -> None:
        self._wanted = teaching
        self._job = self._thread.submit(self._learn, teaching, frames)

    def _learn(self, teaching: Teaching, frames: Mapping[str, FrozenFrame]) -> None:
        if teaching is not self._wanted:
            return
        material = teaching.start, teaching.strokes
        if material != self._learned:
            self._learned = self._best = None
            for palette in teaching.palettes(frames):
                self._best = palette
                if material != (self._wanted.start, self._wanted.strokes):
                    return
                self._install(self._wanted)
            self._learned = material
            self._warnings = overlap_warnings(self._best) if self._best else []
        self._install(self._wanted)
        self._settled()

    def _install(self, choices: Teaching) -> None:
        taught = self._best
        if taught and taught.margin != choices.margin:
            taught = taught.with_margin(choices.margin)
        palette = taught or self._basic
        names = tuple(name for name in palette.names if name in choices.chosen)
        if (palette, names, taught) != self.installed[:3]:
            self._pipeline.configure(palette=palette, filter=names)
            self.installed = Installed(palette, names, taught, secrets.token_hex(8))

    def finished(self) -> Installed:
        """Waits until all that was submitted has been learned."""
        while not (job := self._job).done():
            job.exception()
        if fault := job.exception():
            raise InputError(f"Teaching failed: {fault}")
        return self.installed

    def close(self) -> None:
        """The last strokes are still learned, so that the draft holds them."""
        self._thread.shutdown()

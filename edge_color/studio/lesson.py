"""Teaching a running pipeline from strokes."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from edge_color.calibration.assess import Assessment, with_margin
from edge_color.calibration.samples import NO_COLOURS, Colours
from edge_color.calibration.strokes import palettes_from_strokes
from edge_color.calibration.teach import calibrate
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.files import check_output
from edge_color.palette import Palette
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.canvas import Stroke, gather

log = logging.getLogger(__name__)

MAX_STROKES, MAX_CLASSES, MAX_FRAME_BYTES = 1000, 24, 200 << 20


def _warm_up() -> None:
    """Load the compiled code now, so that the first stroke is as quick as the others."""
    calibrate({"dark": [(0, 0, 0)], "light": [(255, 255, 255)]}).classify([(0, 0, 0)])


class Lesson:
    """Safe to call from several threads. Teaching runs in the background, on the latest strokes."""

    def __init__(self, pipeline: Pipeline, output: Path | None, overwrite: bool) -> None:
        self._pipeline, self._output, self._overwrite = pipeline, output, overwrite
        self._before = pipeline.palette, pipeline.filter
        start = pipeline.palette
        self._start = start if start and all(each.samples for each in start.classes) else None
        classes = self._start.classes if self._start else ()
        self._earlier = {each.name: Colours.from_hex(each.samples) for each in classes}
        self._scene = Colours.from_hex(self._start.scene) if self._start else NO_COLOURS
        self._lock, self._teacher = threading.RLock(), ThreadPoolExecutor(1, "edge-color-teach")
        self._job: Future[None] = self._teacher.submit(_warm_up)
        self._pictures: dict[int, Pixels] = {}
        self._strokes: tuple[Stroke, ...] = ()
        self._taught_on: tuple[Stroke, ...] | None = ()
        self._full = self._start
        self._margin, self._asked, self._version = 0.0, 0, 0
        self._warnings: list[str] = []
        self._saved: Palette | None = None
        self.palette = self._start

    def freeze(self, picture: Pixels) -> int:
        with self._lock:
            number, used = max(self._pictures, default=0) + 1, {s.frame for s in self._strokes}
            kept = {frame: each for frame, each in self._pictures.items() if frame in used}
            if kept and picture.nbytes + sum(p.nbytes for p in kept.values()) > MAX_FRAME_BYTES:
                raise InputError("Too many frames are frozen; save, and go on from that palette.")
            self._pictures = {**kept, number: picture}
            self._version += 1
            return number

    def picture(self, frame: int) -> Pixels:
        if frame not in (pictures := self._pictures):
            raise InputError("That frame is no longer frozen; freeze a new one.")
        return pictures[frame]

    def add(self, stroke: Stroke) -> None:
        with self._lock:
            self.picture(stroke.frame)
            names = {*self._earlier, *(each.name for each in (*self._strokes, stroke) if each.name)}
            most_classes = max(MAX_CLASSES, len(self._earlier))
            if len(self._strokes) >= MAX_STROKES or len(names) > most_classes:
                raise InputError(f"A lesson holds {MAX_STROKES} strokes and {MAX_CLASSES} classes.")
            self._change((*self._strokes, stroke), self._margin)

    def undo(self) -> None:
        with self._lock:
            self._change(self._strokes[:-1], self._margin)

    def set_margin(self, margin: float) -> None:
        with self._lock:
            self._change(self._strokes, margin)

    def _change(self, strokes: tuple[Stroke, ...], margin: float) -> None:
        self._strokes, self._margin = strokes, margin
        self._asked, self._version = self._asked + 1, self._version + 1
        self._job = self._teacher.submit(self._teach, self._asked, self._pictures, strokes, margin)

    def _teach(
        self, turn: int, pictures: dict[int, Pixels], strokes: tuple[Stroke, ...], margin: float
    ) -> None:
        if turn != self._asked:
            return
        samples, scene = gather(pictures, strokes, self._earlier, self._scene)
        if strokes != self._taught_on:
            self._taught_on = None
            taught = palettes_from_strokes(samples, scene) if strokes and samples else [self._start]
            for palette in taught:
                self._full = palette
                self._apply(margin)
                if turn != self._asked:
                    return
            self._taught_on = strokes
        else:
            self._apply(margin)
        self._warnings = Assessment.of(self._full, samples).warnings if self._full else []

    def _apply(self, margin: float) -> None:
        """Classes that were chosen stay so, and new ones join them."""
        palette = self._full and with_margin(self._full, margin)
        if palette:
            new = set(palette.foreground) - set(self.palette.names if self.palette else ())
            chosen = new | (set(palette.names) & set(self._pipeline.filter))
            self._pipeline.configure(palette=palette, filter=chosen)
        else:
            self._pipeline.configure(palette=self._before[0], filter=self._before[1])
        with self._lock:
            self.palette, self._version = palette, self._version + 1

    def finished(self) -> Palette:
        while not (job := self._job).done():  # a newer change cuts the running job short
            job.result()
        job.result()
        if self.palette is None:
            raise InputError("Nothing is taught yet; freeze a frame and paint on it.")
        return self.palette

    def save(self) -> None:
        if self._output is None:
            raise InputError(
                "No file was named; download the palette, or restart with --output FILE.json."
            )
        palette = self.finished()
        with self._lock:
            check_output(self._output, overwrite=self._overwrite or self._saved is not None)
            palette.save(self._output)
            self._saved, self._version = palette, self._version + 1

    def summary(self) -> dict[str, Any]:
        with self._lock:
            fault = self._job.done() and self._job.exception()
            return {
                "version": self._version,
                "busy": self._asked > 0 and not self._job.done(),
                "taught": self.palette is not None,
                "saved": self.palette is not None and self.palette is self._saved,
                "file": self._output and self._output.name,
                "margin": self._margin,
                "warnings": [f"Teaching failed: {fault}"] if fault else self._warnings,
            }

    def drawing(self) -> dict[str, Any]:
        with self._lock:
            frames = [
                {"id": n, "width": p.shape[1], "height": p.shape[0]}
                for n, p in self._pictures.items()
            ]
            strokes = [stroke.model_dump() for stroke in self._strokes]
            return {"frames": frames, "strokes": strokes, "earlier": list(self._earlier)}

    def close(self) -> None:
        self._teacher.shutdown(cancel_futures=True)
        if self._strokes and self.palette is not self._saved:
            log.warning("The latest strokes were not saved to a file here.")

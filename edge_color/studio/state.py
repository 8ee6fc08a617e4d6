"""The one owner of all that the page can change. Pages send it edits, and draw its snapshot."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, validate_call

from edge_color.errors import InputError
from edge_color.palette import Palette
from edge_color.runtime.overlay import class_colors
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.drafts import Draft, Drafts
from edge_color.studio.frames import FrozenFrame, tint_png, with_frame
from edge_color.studio.saving import OutputFiles
from edge_color.studio.settings import Kind, Points, Settings
from edge_color.studio.strokes import Stroke
from edge_color.studio.teacher import Teacher
from edge_color.studio.teaching import Teaching, is_background
from edge_color.studio.view import LiveView
from edge_color.targets.settings import TargetSettings

log = logging.getLogger(__name__)

EDITS: dict[str, Callable[..., None]] = {}
Tool = Literal["brush", "erase", "move"]


def edit(method: Callable[..., None]) -> Callable[..., None]:
    """Lets a page call the method by name, with arguments that are checked against its types."""
    EDITS[method.__name__] = validate_call(config=ConfigDict(allow_inf_nan=False))(method)
    return method


@dataclass(frozen=True)
class Brush:
    name: str
    frame: str | None = None
    tool: Tool = "brush"
    radius: int = 8
    """In pixels of the screen."""


class Step(NamedTuple):
    """Where an undo or a redo leads."""

    teaching: Teaching
    frame: str | None
    """The frame that it changes."""


class StudioState:
    """`apply` and `snapshot` may be called from any thread."""

    def __init__(self, view: LiveView, pipeline: Pipeline, files: OutputFiles) -> None:
        self._view, self._pipeline, self.files = view, pipeline, files
        self._lock = threading.RLock()
        self._applied: set[str] = set()
        self._version = secrets.token_hex(8)
        self._teaching = Teaching.starting_from(pipeline.palette, frozenset(pipeline.filter))
        self._undo: list[Step] = []
        self._redo: list[Step] = []
        self._frames: dict[str, FrozenFrame] = {}
        self._brush = Brush((*pipeline.filter, *self._teaching.classes)[0])
        self._settings = self._first_settings = Settings.of(pipeline)
        self._first_palette = pipeline.palette
        self._drafts = Drafts(view.source)
        self._teacher = Teacher(pipeline, self._teaching, self._keep_draft)

    def apply(self, name: str, arguments: dict[str, Any], key: str | None = None) -> None:
        """A page that lost the answer sends the edit again, so each `key` is applied only once."""
        if name not in EDITS:
            raise InputError(f"The studio has no edit {name!r}; reload the page.")
        with self._lock:
            if key not in self._applied:
                EDITS[name](self, **arguments)
                self._applied.update([key] if key else ())
                self._version = secrets.token_hex(8)

    # Teaching

    def _teach(self, teaching: Teaching) -> None:
        if self._brush.name not in teaching.classes:
            new = [name for name in teaching.classes if name not in self._teaching.classes]
            self._brush = replace(self._brush, name=(new or teaching.classes)[0])
        self._teaching = teaching
        self._teacher.submit(teaching, {key: each.picture for key, each in self._frames.items()})

    def _record(self, teaching: Teaching, frame: str | None = None) -> None:
        if teaching is not self._teaching:
            self._undo.append(Step(self._teaching, frame))
            self._redo.clear()
            self._teach(teaching)

    def _travel(self, steps: list[Step], back: list[Step]) -> None:
        if steps:
            teaching, frame = steps.pop()
            back.append(Step(self._teaching, frame))
            self._brush = replace(self._brush, frame=frame or self._brush.frame)
            self._teach(self._teaching.restored(teaching))

    @edit
    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    @edit
    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    @edit
    def freeze(self) -> None:
        painted = {step.frame for step in (*self._undo, *self._redo) if step.frame}
        self._frames = with_frame(self._frames, self._view.frozen(), painted)
        self._brush = replace(self._brush, frame=list(self._frames)[-1])

    @edit
    def paint(self, stroke: Stroke) -> None:
        self.frame(stroke.frame)
        self._record(self._teaching.with_stroke(stroke), stroke.frame)

    @edit
    def set_brush(
        self,
        name: str | None = None,
        frame: str | None = None,
        tool: Tool | None = None,
        radius: Annotated[int, Field(ge=1, le=100)] | None = None,
    ) -> None:
        old = self._brush
        if frame:
            self.frame(frame)
        name = self._teaching.existing(name or old.name)
        self._brush = Brush(name, frame or old.frame, tool or old.tool, radius or old.radius)

    @edit
    def add_class(self, name: str) -> None:
        name = self._teaching.spelling(name)
        self._record(self._teaching.with_class(name))
        self.set_brush(name, tool="brush")

    @edit
    def rename_class(self, name: str, new_name: str) -> None:
        self._record(self._teaching.renamed(name, new_name))

    @edit
    def remove_class(self, name: str) -> None:
        self._record(self._teaching.without(name))

    @edit
    def choose_class(self, name: str, chosen: bool) -> None:
        if name not in self._teaching.classes:
            self._teacher.installed.palette.index(name)
        others = self._teaching.chosen - {name}
        self._teach(replace(self._teaching, chosen=others | {name} if chosen else others))

    @edit
    def set_margin(self, margin: Annotated[float, Field(ge=0, lt=1)]) -> None:
        self._teach(replace(self._teaching, margin=margin))

    # The other settings

    def _configure(self, settings: Settings) -> None:
        changes = {name: new for name, new in settings if new != getattr(self._settings, name)}
        for shape in settings.shapes if {"zones", "lines"} & changes.keys() else ():
            shape.outline(*self._view.newest().result.size)  # refuses one outside the frame
        self._pipeline.configure(**changes)
        self._settings = settings
        self._teach(self._teaching)  # which brings the draft up to date

    @edit
    def set_mode(self, name: Literal["paint", "order", "light"], value: str) -> None:
        self._configure(self._settings.changed(**{name: value}))

    @edit
    def set_filter(self, name: str, value: bool | int | float | None) -> None:
        """A target filter. With no value, it returns to its default."""
        values = {**dict(self._settings.targets), name: value}
        targets = TargetSettings(**{key: each for key, each in values.items() if each is not None})
        self._configure(self._settings.changed(targets=targets))

    @edit
    def add_shape(self, kind: Kind, points: Points) -> None:
        self._configure(self._settings.with_shape(kind, points))

    @edit
    def change_shape(self, is_line: bool, name: str, fields: dict[str, Any] | None) -> None:
        self._configure(self._settings.with_shape_changed(is_line, name, fields))

    @edit
    def reset_counts(self) -> None:
        self._pipeline.reset_counts()

    # Playing a recording

    @edit
    def set_paused(self, paused: bool) -> None:
        player = self._view.playing()
        player.pause() if paused else player.play()

    @edit
    def step(self, frames: Literal[-1, 1]) -> None:
        self._view.playing().step(frames)

    @edit
    def seek(self, position: int) -> None:
        self._view.playing().seek(position)

    # Saving, and resuming what was not saved

    def palette(self) -> Palette:
        """With every stroke so far learned in full."""
        if not (installed := self._teacher.finished()).is_taught:
            raise InputError("Nothing is taught yet; freeze a frame and paint on it.")
        return installed.palette

    def _new_palette(self) -> Palette | None:
        installed = self._teacher.installed
        is_new = installed.is_taught and installed.palette != self._first_palette
        return installed.palette if is_new else None

    def config(self) -> str:
        filter = self._teacher.finished().filter
        return self.files.config_download(self._settings, filter, bool(self._new_palette()))

    @edit
    def save_palette(self) -> None:
        self.files.save_palette(self.palette())
        self._teach(self._teaching)

    @edit
    def save_config(self) -> None:
        filter = self._teacher.finished().filter
        self.files.save_config(self._settings, filter, self._new_palette())
        self._teach(self._teaching)

    def _keep_draft(self) -> None:
        """It runs on the teacher's thread, for which `save_palette` waits, so it takes no lock."""
        teaching, settings, files = self._teaching, self._settings, self.files
        palette = self._teacher.installed.palette if self._teacher.installed.is_taught else None
        saved = files.saved_config[0] if files.saved_config else self._first_settings
        is_saved = palette in (None, files.saved_palette or self._first_palette)
        if is_saved and settings.layout == saved.layout:
            self._drafts.keep(None)
        else:
            named, chosen = teaching.named, teaching.chosen
            self._drafts.keep(Draft(palette=palette, named=named, chosen=chosen, settings=settings))

    @edit
    def resume(self, draft: str) -> None:
        kept = self._drafts.offered(draft)
        self._configure(self._settings.changed(**kept.settings.layout))
        if palette := kept.palette:
            self._record(Teaching(palette, kept.named, (), palette.margin, kept.chosen))
        self._teacher.finished()
        if not self._drafts.warnings:  # it is now in this run's own draft
            self._drafts.discard(draft)

    @edit
    def discard(self, draft: str) -> None:
        self._drafts.discard(draft)

    # Reading

    def frame(self, key: str) -> FrozenFrame:
        if (frame := self._frames.get(key)) is None:
            raise InputError("That frame is no longer frozen; freeze a new one and paint there.")
        return frame

    def spelling(self, typed: str) -> dict[str, Any]:
        name = self._teaching.spelling(typed)
        return {"name": name, "exists": name in self._teaching.classes}

    def _colors(self, palette: Palette) -> dict[str, tuple[int, int, int]]:
        return class_colors(list(dict.fromkeys([*palette.names, *self._teaching.classes])))

    def tint(self, key: str) -> bytes:
        palette, filter, *_ = self._teacher.installed
        colors = {name: color for name, color in self._colors(palette).items() if name in filter}
        return tint_png(self.frame(key).picture, palette, colors, self._settings.light)

    def summary(self) -> dict[str, Any]:
        """The settings that other programs can read in the status."""
        palette, filter, *_ = self._teacher.installed
        classes = [
            {"name": each.name, "swatch": each.swatch, "chosen": each.name in filter}
            for each in palette.classes
        ]
        settings = self._settings
        return {"classes": classes, "paint": settings.paint, "order_setting": settings.order}

    def snapshot(self, known_version: str | None = None) -> dict[str, Any]:
        """Strokes are left out for a page that has this version of them."""
        with self._lock:
            teaching, busy, installed = self._teaching, self._teacher.busy, self._teacher.installed
            colors = self._colors(installed.palette)
            if not installed.is_taught:  # the brushes keep their colours when `basic` leaves
                colors |= class_colors(teaching.classes)
            shown = (
                each.model_dump() for each in teaching.strokes if each.frame == self._brush.frame
            )
            return {
                "version": self._version,
                "strokes": None if known_version == self._version else list(shown),
                "brush": asdict(self._brush),
                "brushes": [
                    {"name": name, "color": colors[name], "background": is_background(name)}
                    for name in teaching.classes
                ],
                "unnamed": teaching.is_unnamed,
                "frames": [
                    {"key": key, "name": name, "size": picture.shape[1::-1]}
                    for key, (picture, name) in self._frames.items()
                ],
                "chosen": sorted(teaching.chosen),
                "margin": teaching.margin,
                "can_undo": bool(self._undo),
                "can_redo": bool(self._redo),
                "busy": busy,
                "taught": installed.is_taught,
                "changed": bool(self._new_palette()),
                "tint": f"{installed.version}-{self._settings.light}",
                "warnings": [*self._teacher.warnings, *self._drafts.warnings],
                "settings": self._settings.model_dump(),
                "files": self.files.summary(installed.palette, self._settings, installed.filter),
                "draft": self._drafts.offer(),
            }

    def close(self) -> None:
        with self._lock:
            self._teacher.close()
        if self._drafts.holds_work:
            log.warning(
                "The studio's work was not saved; to go on with it, "
                "open the studio on the same source and choose Resume."
            )

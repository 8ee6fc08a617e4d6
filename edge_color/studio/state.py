"""The one owner of all that the page can change. Pages send it edits, and draw its snapshot."""

import logging
import secrets
import threading
from typing import Any, Literal

from edge_color.errors import InputError
from edge_color.palette import Palette
from edge_color.runtime.overlay import class_colors
from edge_color.runtime.pipeline import Pipeline
from edge_color.studio.drafts import Draft, Drafts
from edge_color.studio.editor import Editor
from edge_color.studio.edits import edit, find_edit
from edge_color.studio.frames import FrozenFrame, tint_png
from edge_color.studio.saving import OutputFiles
from edge_color.studio.settings import Kind, Points, Settings
from edge_color.studio.teacher import Teacher
from edge_color.studio.teaching import Teaching, is_background
from edge_color.studio.view import LiveView

log = logging.getLogger(__name__)


class StudioState:
    """Edits go through `apply`, which may be called from any thread."""

    def __init__(self, view: LiveView, pipeline: Pipeline, files: OutputFiles) -> None:
        self._view, self._pipeline, self.files = view, pipeline, files
        self._lock = threading.Lock()
        self._applied: set[str | None] = set()
        self._version = secrets.token_hex(8)
        self._settings = self._first_settings = Settings.of(pipeline)
        self._first_palette = pipeline.palette
        teaching = Teaching.starting_from(pipeline.palette, frozenset(pipeline.filter))
        self._editor, self._drafts = Editor(teaching, view.frozen), Drafts(view.source)
        self._teacher = Teacher(pipeline, teaching, self._keep_draft)

    def apply(self, name: str, arguments: dict[str, Any], key: str | None = None) -> None:
        """A page that lost the answer sends the edit again, so each `key` is applied only once."""
        method = find_edit(name, self, self._editor, self._view)
        with self._lock:
            if key and key in self._applied:
                return
            before = self._work()
            method(**arguments)
            self._applied.add(key)
            self._version = secrets.token_hex(8)
            if self._work() != before:
                self._teacher.submit(self._editor.teaching, self._editor.frames)

    def _work(self) -> object:
        """All that decides the running palette and the draft."""
        files = self.files
        return self._editor.teaching, self._settings, files.saved_palette, files.saved_config

    def _configure(self, settings: Settings) -> None:
        changes = {name: new for name, new in settings if new != getattr(self._settings, name)}
        for shape in settings.shapes if {"zones", "lines"} & changes.keys() else ():
            shape.outline(*self._view.newest().result.size)  # It refuses one outside the frame.
        self._pipeline.configure(**changes)
        self._settings = settings

    @edit
    def set_mode(self, name: Literal["paint", "order", "light"], value: str) -> None:
        self._configure(self._settings.changed(**{name: value}))
        self.files.modes[name] = value

    @edit
    def set_filter(self, name: str, value: bool | int | float | None) -> None:
        self._configure(self._settings.with_filter(name, value))

    @edit
    def add_shape(self, kind: Kind, points: Points) -> None:
        self._configure(self._settings.with_shape(kind, points))

    @edit
    def change_shape(self, is_line: bool, name: str, fields: dict[str, Any] | None) -> None:
        self._configure(self._settings.with_shape_changed(is_line, name, fields))

    @edit
    def reset_counts(self) -> None:
        self._pipeline.reset_counts()

    @edit
    def save_palette(self) -> None:
        self.files.save_palette(self.palette())

    @edit
    def save_config(self) -> None:
        filter = self._teacher.finished().filter
        self.files.save_config(self._settings, filter, self._new_palette())

    @edit
    def resume(self, draft: str) -> None:
        kept = self._drafts.offered(draft)
        self._configure(self._settings.changed(**kept.settings.layout))
        if palette := kept.palette:
            self._editor.record(Teaching(palette, kept.named, (), palette.margin, kept.chosen))
        self._teacher.submit(self._editor.teaching, self._editor.frames)
        self._teacher.finished()
        if not self._drafts.warnings:  # The work is now in this run's own draft.
            self._drafts.discard(draft)

    @edit
    def discard(self, draft: str) -> None:
        self._drafts.discard(draft)

    def _keep_draft(self) -> None:
        """It runs on the teacher's thread, for which an edit may wait, so it takes no lock."""
        teaching, settings, files = self._editor.teaching, self._settings, self.files
        palette = self._teacher.installed.taught
        saved_settings = files.saved_config[0] if files.saved_config else self._first_settings
        saved_palette = files.saved_palette or self._first_palette
        if palette in (None, saved_palette) and settings.layout == saved_settings.layout:
            self._drafts.keep(None)
        else:
            named, chosen = teaching.named, teaching.chosen
            self._drafts.keep(Draft(palette=palette, named=named, chosen=chosen, settings=settings))

    def _new_palette(self) -> Palette | None:
        taught = self._teacher.installed.taught
        return None if taught == self._first_palette else taught

    def palette(self) -> Palette:
        """With every stroke so far learned in full."""
        if (taught := self._teacher.finished().taught) is None:
            raise InputError("Nothing is taught yet; freeze a frame and paint on it.")
        return taught

    def config(self) -> str:
        filter = self._teacher.finished().filter
        return self.files.config_download(self._settings, filter, bool(self._new_palette()))

    def frame(self, key: str) -> FrozenFrame:
        return self._editor.frame(key)

    def tint(self, key: str) -> bytes:
        palette, filter, *_ = self._teacher.installed
        return tint_png(self.frame(key).picture, palette, filter, self._settings.light)

    def spelling(self, typed: str) -> dict[str, Any]:
        name = self._editor.teaching.spelling(typed)
        return {"name": name, "exists": name in self._editor.teaching.classes}

    def summary(self) -> dict[str, Any]:
        """The settings that other programs can read in the status."""
        (palette, filter, *_), settings = self._teacher.installed, self._settings
        classes = [
            {"name": each.name, "swatch": each.swatch, "chosen": each.name in filter}
            for each in palette.classes
        ]
        return {"classes": classes, "paint": settings.paint, "order_setting": settings.order}

    def snapshot(self, known_version: str | None = None) -> dict[str, Any]:
        """The strokes are left out for a page that has this version of them."""
        with self._lock:
            editor, busy, installed = self._editor, self._teacher.busy, self._teacher.installed
            # Taught classes come first, so that they have the colours that the overlay gives them.
            names = installed.taught.names if installed.taught else ()
            colors = class_colors(dict.fromkeys([*names, *editor.teaching.classes]))
            return editor.summary() | {
                "version": self._version,
                "strokes": None if known_version == self._version else editor.strokes_in_view(),
                "brushes": [
                    {"name": name, "color": colors[name], "background": is_background(name)}
                    for name in editor.teaching.classes
                ],
                "busy": busy,
                "taught": bool(installed.taught),
                "changed": bool(self._new_palette()),
                "tint": f"{installed.version}-{self._settings.light}",
                "warnings": [*self._teacher.warnings, *self._drafts.warnings],
                "settings": self._settings.model_dump(),
                "files": self.files.summary(installed.palette, self._settings, installed.filter),
                "draft": self._drafts.offer(),
            }

    def warm_up(self) -> None:
        self._teacher.warm_up()

    def close(self) -> None:
        with self._lock:
            self._teacher.close()
        if self._drafts.holds_work:
            log.warning(
                "The studio's work was not saved; to go on with it, "
                "open the studio on the same source and choose Resume."
            )

"""Editing a Teaching: frozen frames, the brush, and undo."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from edge_color.errors import InputError
from edge_color.studio.edits import edit
from edge_color.studio.frames import FrozenFrame, with_frame
from edge_color.studio.strokes import Stroke
from edge_color.studio.teaching import Teaching

Tool = Literal["brush", "erase", "move"]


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


class Editor:
    """`capture` gives the live frame."""

    def __init__(self, teaching: Teaching, capture: Callable[[], FrozenFrame]) -> None:
        self.teaching, self._capture = teaching, capture
        self.frames: dict[str, FrozenFrame] = {}
        self._brush = Brush(min(teaching.classes, key=lambda name: name not in teaching.chosen))
        self._undo: list[Step] = []
        self._redo: list[Step] = []

    def frame(self, key: str) -> FrozenFrame:
        if (frame := self.frames.get(key)) is None:
            raise InputError("That frame is no longer frozen; freeze a new one and paint there.")
        return frame

    def _move_to(self, teaching: Teaching) -> None:
        if self._brush.name not in teaching.classes:
            new = [name for name in teaching.classes if name not in self.teaching.classes]
            self._brush = replace(self._brush, name=(new or teaching.classes)[0])
        self.teaching = teaching

    def record(self, teaching: Teaching, frame: str | None = None) -> None:
        """Makes a change that can be undone."""
        if teaching != self.teaching:
            self._undo.append(Step(self.teaching, frame))
            self._redo.clear()
            self._move_to(teaching)

    def _take_step(self, steps: list[Step], way_back: list[Step]) -> None:
        if steps:
            teaching, frame = steps.pop()
            way_back.append(Step(self.teaching, frame))
            self._brush = replace(self._brush, frame=frame or self._brush.frame)
            self._move_to(self.teaching.restored(teaching))

    @edit
    def undo(self) -> None:
        self._take_step(self._undo, self._redo)

    @edit
    def redo(self) -> None:
        self._take_step(self._redo, self._undo)

    @edit
    def freeze(self) -> None:
        painted = {step.frame for step in (*self._undo, *self._redo) if step.frame}
        self.frames = with_frame(self.frames, self._capture(), painted)
        self._brush = replace(self._brush, frame=list(self.frames)[-1])

    @edit
    def paint(self, stroke: Stroke) -> None:
        self.frame(stroke.frame)
        self.record(self.teaching.with_stroke(stroke), stroke.frame)

    @edit
    def set_brush(
        self,
        name: str | None = None,
        frame: str | None = None,
        tool: Tool | None = None,
        radius: Annotated[int, Field(ge=1, le=100)] | None = None,
    ) -> None:
        if frame:
            self.frame(frame)
        old = self._brush
        name = self.teaching.existing(name or old.name)
        self._brush = Brush(name, frame or old.frame, tool or old.tool, radius or old.radius)

    @edit
    def add_class(self, name: str) -> None:
        name = self.teaching.spelling(name)
        self.record(self.teaching.with_class(name))
        self._brush = replace(self._brush, name=name, tool="brush")

    @edit
    def rename_class(self, name: str, new_name: str) -> None:
        self.record(self.teaching.renamed(name, new_name))

    @edit
    def remove_class(self, name: str) -> None:
        self.record(self.teaching.without(name))

    @edit
    def choose_class(self, name: str, chosen: bool) -> None:
        others = self.teaching.chosen - {name}
        self.teaching = replace(self.teaching, chosen=others | {name} if chosen else others)

    @edit
    def set_margin(self, margin: Annotated[float, Field(ge=0, lt=1)]) -> None:
        self.teaching = replace(self.teaching, margin=margin)

    def strokes_in_view(self) -> list[dict[str, Any]]:
        strokes = self.teaching.strokes
        return [stroke.model_dump() for stroke in strokes if stroke.frame == self._brush.frame]

    def summary(self) -> dict[str, Any]:
        return {
            "brush": asdict(self._brush),
            "frames": [
                {"key": key, "name": name, "size": picture.shape[1::-1]}
                for key, (picture, name) in self.frames.items()
            ],
            "unnamed": self.teaching.is_unnamed,
            "chosen": sorted(self.teaching.chosen),
            "margin": self.teaching.margin,
            "can_undo": bool(self._undo),
            "can_redo": bool(self._redo),
        }

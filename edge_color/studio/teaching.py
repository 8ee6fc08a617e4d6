"""All that the user has asked to be taught, as a value. Each edit gives a new one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from edge_color.calibration.strokes import PaintedFrame, palettes_from_strokes
from edge_color.errors import InputError
from edge_color.palette import BACKGROUND, Palette, check_name
from edge_color.studio.frames import FrozenFrame
from edge_color.studio.strokes import Stroke, painted_samples

MAX_STROKES, MAX_NEW_CLASSES = 1000, 24
UNNAMED = "object"


def is_background(name: str) -> bool:
    return name.lower() == BACKGROUND


@dataclass(frozen=True)
class Teaching:
    start: Palette | None = None
    """The palette that the strokes add to."""
    named: tuple[str, ...] = ()
    """The classes of `start`, and those that the user has named since."""
    strokes: tuple[Stroke, ...] = ()
    margin: float = 0.0
    chosen: frozenset[str] = frozenset()
    """The classes to find, wherever the running palette has them."""

    @classmethod
    def starting_from(cls, start: Palette | None, chosen: frozenset[str]) -> "Teaching":
        return cls(start, start.names, (), start.margin, chosen) if start else cls(chosen=chosen)

    @property
    def is_unnamed(self) -> bool:
        """Until a class is named, paint goes to a stand-in, which takes the first name given."""
        return all(map(is_background, self.named))

    @property
    def classes(self) -> tuple[str, ...]:
        """What can be painted: always one class or more, and then the background."""
        foreground = [name for name in self.named if not is_background(name)] or [UNNAMED]
        return (*foreground, next(filter(is_background, self.named), BACKGROUND))

    def spelling(self, typed: str) -> str:
        """The class that this names whatever its capitals, or else the name for a new class."""
        name = typed if typed in self.classes else check_name(typed.strip())
        alike = (each for each in (*self.classes, name) if each.casefold() == name.casefold())
        return name if name in self.classes else next(alike)

    def existing(self, typed: str) -> str:
        if (name := self.spelling(typed)) not in self.classes:
            raise InputError(f"There is no class {name!r} now; choose another.")
        return name

    def with_class(self, name: str) -> "Teaching":
        if name in self.named or is_background(name):
            return self
        if self.is_unnamed:
            return self.renamed(UNNAMED, name)
        if len(self.named) - len(self.start.names if self.start else ()) >= MAX_NEW_CLASSES:
            raise InputError(
                f"One run can add {MAX_NEW_CLASSES} classes; save, and go on from that palette."
            )
        return replace(self, named=(*self.named, name))

    def with_stroke(self, stroke: Stroke) -> "Teaching":
        if len(self.strokes) >= MAX_STROKES:
            raise InputError(
                f"One run can hold {MAX_STROKES} strokes; save, and go on from that palette."
            )
        if stroke.name is None:
            return replace(self, strokes=(*self.strokes, stroke))
        name = self.existing(stroke.name)
        is_first = not is_background(name) and all(each.name != name for each in self.strokes)
        return replace(
            self,
            strokes=(*self.strokes, stroke.model_copy(update={"name": name})),
            chosen=self.chosen | {name} if is_first else self.chosen,
        )

    def renamed(self, old: str, new: str) -> "Teaching":
        old, new = self.existing(old), check_name(new.strip())
        if is_background(old):
            raise InputError("The background keeps its name; choose another class.")
        if (taken := self.spelling(new)) in self.classes and taken != old:
            raise InputError(f"There is already a class {taken!r}; choose another name.")
        start = self.start
        named = self.named if old in self.named else (*self.named, old)
        return replace(
            self,
            start=start.renamed(old, new) if start and old in start.names else start,
            named=tuple(new if name == old else name for name in named),
            strokes=tuple(
                stroke.model_copy(update={"name": new}) if stroke.name == old else stroke
                for stroke in self.strokes
            ),
            chosen=frozenset(new if name == old else name for name in self.chosen),
        )

    def without(self, name: str) -> "Teaching":
        name, start = self.existing(name), self.start
        if start and name in start.names:
            start = start.without(name) if len(start.names) > 1 else None
        return replace(
            self,
            start=start,
            named=tuple(each for each in self.named if each != name),
            strokes=tuple(stroke for stroke in self.strokes if stroke.name != name),
            chosen=self.chosen - {name},
        )

    def restored(self, other: "Teaching") -> "Teaching":
        """For undo and redo: the other's classes and strokes, with the choices made since."""
        now, then = ({*each.named, *(s.name for s in each.strokes)} for each in (self, other))
        chosen = (self.chosen - (now - then)) | (other.chosen & (then - now))
        return replace(other, margin=self.margin, chosen=chosen)

    def palettes(self, frames: Mapping[str, FrozenFrame]) -> Iterator[Palette]:
        """A quick palette and then better ones, before the margin is applied."""
        painted = []
        for key in dict.fromkeys(stroke.frame for stroke in self.strokes):
            picture, own = frames[key].picture, [each for each in self.strokes if each.frame == key]
            painted.append(PaintedFrame(picture, painted_samples(picture, own)))
        return palettes_from_strokes(painted, self.start)

"""What a user can say about targets, zones and counting lines."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from edge_color.errors import InputError

MAX_FIGURES = 64
MAX_POINTS = 256

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Point = tuple[float, float]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            subject = "the target settings"
            if "name" in values:
                subject = f"{type(self).__name__.lower()} {values['name']!r}"
            field = f" for {fault['loc'][0]}" if fault["loc"] else ""
            raise InputError(
                f"Cannot use {subject}:{field and field + ','} {reason[0].lower()}{reason[1:]}."
            ) from None


class TargetSettings(_Model):
    """Which objects are reported as targets. With no setting, each object is one target."""

    min_area: Annotated[int, Field(ge=0)] = 1
    max_area: Annotated[int, Field(ge=1)] | None = None
    min_aspect: Positive | None = None
    """The box's width over its height."""
    max_aspect: Positive | None = None
    min_fill: Share | None = None
    """The area over that of the box."""
    max_fill: Share | None = None
    min_roundness: Share | None = None
    """The area over that of a disc as wide as the target is long."""
    best: Annotated[int, Field(ge=1)] | None = None
    """Keeps this many, the largest first."""
    fov: Annotated[float, Field(gt=0, lt=180)] | None = None
    """The camera's horizontal field of view in degrees, which gives yaw and pitch."""
    join: bool = True
    """Whether the fragments of one object are joined."""
    keep_specks: bool = False

    @model_validator(mode="after")
    def _ranges_are_not_empty(self) -> "TargetSettings":
        for measure in ("area", "aspect", "fill"):
            low, high = getattr(self, f"min_{measure}"), getattr(self, f"max_{measure}")
            if low is not None and high is not None and low > high:
                raise ValueError(f"min_{measure} ({low}) must not exceed max_{measure} ({high})")
        return self


class _Figure(_Model):
    name: str
    points: Annotated[tuple[Point, ...], Field(min_length=2, max_length=MAX_POINTS)]
    """Pixels, or shares of the frame's width and height if no number exceeds 1."""

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str) -> str:
        if not (name.isprintable() and name.strip() and len(name) <= 64):
            raise ValueError("give 1 to 64 printable characters")
        return name

    def outline(self, width: int, height: int) -> NDArray[np.float64]:
        """The points in pixels. Pixel (0, 0) is the square from (0, 0) to (1, 1)."""
        points = np.array(self.points)
        if points.max() <= 1:
            points *= width, height
        for x, y in points:
            if not (0 <= x <= width and 0 <= y <= height):
                raise InputError(
                    f"{type(self).__name__} {self.name!r} has the point {x:g},{y:g} outside the "
                    f"{width}x{height} frame; move it inside."
                )
        return points


class Zone(_Figure):
    """An area to search or to ignore: a polygon, or two opposite corners of a rectangle."""

    ignore: bool = False

    def outline(self, width: int, height: int) -> NDArray[np.float64]:
        points = super().outline(width, height)
        if len(points) > 2:
            return points
        (left, top), (right, bottom) = points
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])

    @model_validator(mode="after")
    def _has_an_inside(self) -> "Zone":
        offsets = np.subtract(self.points, self.points[0])
        if not (offsets[1].all() if len(offsets) == 2 else np.linalg.matrix_rank(offsets) == 2):
            raise ValueError("it has no inside; give opposite corners, or a polygon's points")
        return self


class Line(_Figure):
    """Counts the targets that cross between its two ends."""

    @model_validator(mode="after")
    def _has_two_ends(self) -> "Line":
        if len(self.points) != 2 or self.points[0] == self.points[1]:
            raise ValueError("give two different points")
        return self


Figure = TypeVar("Figure", Zone, Line)


def check_figures(figures: Iterable[Figure], kind: type[Figure]) -> tuple[Figure, ...]:
    word = kind.__name__.lower()
    listed: Any = tuple(figures) if isinstance(figures, Iterable) else [figures]
    if not all(isinstance(each, kind) for each in listed):
        raise InputError(f"{word}s must be a list of {kind.__name__}(name=..., points=...).")
    if len(listed) > MAX_FIGURES:
        raise InputError(f"There are {len(listed)} {word}s, and the limit is {MAX_FIGURES}.")
    names = [each.name for each in listed]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two {word}s are named {repeated[0]!r}; give each its own name.")
    return tuple(listed)


def parse_figures(texts: Iterable[str] | None, kind: type[Figure], **fields: Any) -> list[Figure]:
    """Each text is `NAME=X,Y,X,Y...`."""
    figures = []
    for text in texts or ():
        name, _, numbers = text.rpartition("=")
        try:
            values = [float(each) for each in numbers.replace(",", " ").split()]
            points = list(zip(values[::2], values[1::2], strict=True))
        except ValueError:
            points = []
        if not (name and points):
            raise InputError(
                f"Give a {kind.__name__.lower()} as a name and pairs of numbers, "
                f"such as belt=0,100,640,300, not {text!r}."
            )
        figures.append(kind(name=name.strip(), points=points, **fields))
    return figures

"""Palette: named colour classes as spheres, its file, and the membership rule."""

import difflib
import itertools
import re
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numba import int32
from numba.extending import register_jitable
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from edge_color.channels import check_order, check_pixels, reorder
from edge_color.errors import InputError
from edge_color.files import PathLike, write_atomically
from edge_color.jit import compiled

MAX_CLASSES = 255
MAX_SPHERES = 1024
MAX_VIEWS, MAX_VIEW_COLOURS = 32, 512
MAX_FILE_BYTES = 64 << 20
BUILT_IN = Path(__file__).parent / "assets" / "palettes"

# Every number is a whole count of these steps, and the limits keep every sum within 32 bits.
# That is what makes all backends agree bit for bit.
STEPS = 16
MATRIX_BITS = 12
MAX_COORDINATE = 800
MAX_RADIUS = 2800
MAX_WEIGHT = 32

X, Y, Z, SQUARED_RADIUS, LABEL, ROUND = range(6)
UNCLASSIFIED = -1
BACKGROUND = "background"
NO_CORRECTION = np.eye(3, 4, dtype=np.int32) << MATRIX_BITS


def _snapped(steps: int) -> AfterValidator:
    return AfterValidator(lambda value: round(value * steps) / steps)


Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE), _snapped(STEPS)]
Level = Annotated[float, Field(ge=0, le=255), _snapped(STEPS)]
Weight = Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT), _snapped(1 << MATRIX_BITS)]
Row = tuple[Weight, Weight, Weight]
Hex = Annotated[str, Field(pattern="^#[0-9a-f]{6}$")]
ColorCounts = dict[Hex, Annotated[int, Field(ge=1, le=1 << 40)]]
View = Annotated[ColorCounts, Field(min_length=1, max_length=MAX_VIEW_COLOURS)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Space(_Part):
    """Where the spheres live: a colour lies at `matrix @ curve[red, green, blue]`."""

    matrix: tuple[Row, Row, Row] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    curve: Annotated[tuple[Level, ...], Field(min_length=256, max_length=256)] | None = None

    @property
    def levels(self) -> NDArray[np.float64]:
        return np.array(self.curve or range(256), np.float64)

    @model_validator(mode="after")
    def _bounded(self) -> "Space":
        if (np.diff(self.levels) < 0).any():
            raise ValueError("the curve must never fall")
        ends = np.multiply.outer(self.levels[[0, -1]], self.matrix)
        if max(ends.max(0).sum(1).max(), -ends.min(0).sum(1).min()) > MAX_COORDINATE:
            raise ValueError(f"the space must keep every colour within {MAX_COORDINATE} of zero")
        return self


class Sphere(_Part):
    center: tuple[Coordinate, Coordinate, Coordinate]
    radius: Annotated[float, Field(ge=0, le=MAX_RADIUS), _snapped(STEPS)]
    round: int = Field(1, ge=1, le=MAX_SPHERES)


def check_name(name: str) -> str:
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 64 and name.strip()):
        raise InputError(f"A class name must be 1 to 64 printable characters, not {name!r}.")
    return name


def check_margin(margin: float) -> None:
    if not (isinstance(margin, Real) and 0 <= margin < 1):
        raise InputError(f"margin must be from 0 to below 1, such as 0.25 for 25%, not {margin!r}.")


class ColorClass(_Part):
    name: Annotated[str, AfterValidator(check_name)]
    swatch: Hex = "#808080"
    spheres: tuple[Sphere, ...]
    samples: ColorCounts = {}


class Geometry(NamedTuple):
    """A palette in whole numbers, as the kernels take it. Spheres are sorted by round."""

    curve: NDArray[np.int32]
    matrix: NDArray[np.int32]
    spheres: NDArray[np.int32]


@register_jitable
def relight(red: int, green: int, blue: int, correction: Any) -> tuple[int, int, int]:
    """A colour as the taught light would show it. Each row holds three weights and an offset."""
    c, half = correction, 1 << MATRIX_BITS - 1
    r = int32(c[0, 0] * red + c[0, 1] * green + c[0, 2] * blue + c[0, 3] + half) >> MATRIX_BITS
    g = int32(c[1, 0] * red + c[1, 1] * green + c[1, 2] * blue + c[1, 3] + half) >> MATRIX_BITS
    b = int32(c[2, 0] * red + c[2, 1] * green + c[2, 2] * blue + c[2, 3] + half) >> MATRIX_BITS
    return min(max(r, 0), 255), min(max(g, 0), 255), min(max(b, 0), 255)


@register_jitable
def locate(red: int, green: int, blue: int, curve: Any, matrix: Any) -> tuple[int, int, int]:
    """A colour's coordinates in the palette's space, rounded down to whole steps."""
    r, g, b = curve[red], curve[green], curve[blue]
    return (
        int32(matrix[0, 0] * r + matrix[0, 1] * g + matrix[0, 2] * b) >> MATRIX_BITS,
        int32(matrix[1, 0] * r + matrix[1, 1] * g + matrix[1, 2] * b) >> MATRIX_BITS,
        int32(matrix[2, 0] * r + matrix[2, 1] * g + matrix[2, 2] * b) >> MATRIX_BITS,
    )


@register_jitable
def claim(x: int, y: int, z: int, spheres: Any, count: int) -> int:
    """The membership rule: which class the first `count` spheres give to a point.

    The first round to hold the point decides. If it holds it for two classes, neither gets it.
    """
    owner, deciding_round = UNCLASSIFIED, 0
    for index in range(count):
        if owner != UNCLASSIFIED and spheres[index, ROUND] != deciding_round:
            break
        dx, dy, dz = x - spheres[index, X], y - spheres[index, Y], z - spheres[index, Z]
        if int32(dx * dx + dy * dy + dz * dz) < spheres[index, SQUARED_RADIUS]:
            if owner != UNCLASSIFIED and owner != spheres[index, LABEL]:
                return UNCLASSIFIED
            owner, deciding_round = spheres[index, LABEL], spheres[index, ROUND]
    return owner


@compiled
def _classify(rgb: Any, curve: Any, matrix: Any, spheres: Any, labels: Any) -> None:
    for index in range(len(rgb)):
        x, y, z = locate(rgb[index, 0], rgb[index, 1], rgb[index, 2], curve, matrix)
        labels[index] = claim(x, y, z, spheres, len(spheres))


class Palette(_Part):
    """Named colour classes. Immutable, so safe to share between threads and pipelines."""

    version: Literal[1, 2] = 2
    space: Space = Space()
    classes: Annotated[tuple[ColorClass, ...], Field(min_length=1, max_length=MAX_CLASSES)]
    scene: ColorCounts = {}
    """The pooled colours of the frames painted on, as version 1 kept them. Nothing reads them."""
    views: Annotated[tuple[View, ...], Field(max_length=MAX_VIEWS)] = ()
    """The colours of each picture that it was taught on, from which the light is followed."""
    margin: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share that `with_margin` has taken off each radius."""

    @model_validator(mode="after")
    def _within_limits(self) -> "Palette":
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise ValueError(f"two classes are named {repeated[0]!r}")
        if (count := sum(len(each.spheres) for each in self.classes)) > MAX_SPHERES:
            raise ValueError(f"it has {count} spheres and the limit is {MAX_SPHERES}")
        if self.version == 1 and (self.views or self.margin):
            raise ValueError("views and a margin need version 2")
        return self

    def __repr__(self) -> str:
        return f"Palette(names={self.names})"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.classes)

    @property
    def foreground(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name.lower() != BACKGROUND)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise _unknown_class(name, self.names, "The palette has")
        return self.names.index(name)

    def geometry(self) -> Geometry:
        rows = [
            (*np.multiply(sphere.center, STEPS), (sphere.radius * STEPS) ** 2, label, sphere.round)
            for label, each in enumerate(self.classes)
            for sphere in each.spheres
        ]
        return Geometry(
            (self.space.levels * STEPS).astype(np.int32),
            np.multiply(self.space.matrix, 1 << MATRIX_BITS).astype(np.int32),
            np.array(sorted(rows, key=lambda row: row[ROUND]), np.int32).reshape(-1, 6),
        )

    def classify(self, pixels: Any, order: str = "bgr") -> NDArray[np.int16]:
        """For (..., 3) pixels, an index into `names`, or -1 where unclassified."""
        rgb = reorder(check_pixels(pixels), check_order(order), "rgb")
        labels = np.empty(rgb.shape[:-1], np.int16)
        _classify(rgb.reshape(-1, 3), *self.geometry(), labels.reshape(-1))
        return labels

    def replace(self, **fields: Any) -> "Palette":
        """A checked copy with these fields changed, in the current version of the format."""
        try:
            return Palette(**{**dict(self), "version": 2, **fields})
        except ValidationError as error:
            raise InputError(f"That palette cannot be made: {_first_fault(error)}.") from error

    def with_margin(self, margin: float) -> "Palette":
        """With this share taken off each radius as taught, in place of the present margin."""
        check_margin(margin)
        classes = [each.model_dump() for each in self.classes]
        for sphere in (sphere for each in classes for sphere in each["spheres"]):
            sphere["radius"] = min(sphere["radius"] * (1 - margin) / (1 - self.margin), MAX_RADIUS)
        return self.replace(classes=classes, margin=margin)

    def renamed(self, name: str, new_name: str) -> "Palette":
        classes, label = list(self.classes), self.index(name)
        classes[label] = classes[label].model_copy(update={"name": check_name(new_name)})
        return self.replace(classes=classes)

    def without(self, name: str) -> "Palette":
        label = self.index(name)
        return self.replace(classes=self.classes[:label] + self.classes[label + 1 :])

    def to_json(self) -> str:
        newer = {"views", "margin"} if self.version == 1 else None
        text = self.model_dump_json(indent=2, exclude=newer)
        # Lists of numbers go on one line. Strings hold no raw newline, so they never match.
        return re.sub(r"\[\n[-+.,\de\s]+\]", lambda row: " ".join(row[0].split()), text) + "\n"

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all, replacing any file at `path`."""
        write_atomically(path, self.to_json().encode())

    @classmethod
    def load(cls, source: PathLike) -> "Palette":
        """Read a palette file, or a built-in palette by name."""
        built_in = isinstance(source, str) and source in built_in_names()
        path = BUILT_IN / f"{source}.json" if built_in else Path(source)
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path} is over the {MAX_FILE_BYTES >> 20} MiB palette limit.")
            return cls.model_validate_json(path.read_text("utf-8-sig"), strict=True)
        except OSError as error:
            raise InputError(
                f"Cannot read the palette {path} ({error.strerror}); "
                f"give a palette file or one of {', '.join(built_in_names())}."
            ) from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not a palette: it is not UTF-8 text.") from error
        except ValidationError as error:
            raise InputError(f"{path} is not a usable palette: {_first_fault(error)}.") from error

    @classmethod
    def for_filter(cls, names: Sequence[str]) -> "Palette":
        """The palette for a filter that came without one: class names, or colours as `#rrggbb`."""
        if any(name.startswith("#") for name in names):
            classes = [_class_around(code) for code in dict.fromkeys(names)]
            return cls(classes=(classes[0],)).replace(classes=classes)
        name = names[0]
        palettes = [cls.load(each) for each in built_in_names()]
        for palette in palettes:
            if name in palette.names:
                return palette
        known = [each for palette in palettes for each in palette.names]
        raise _unknown_class(name, known, "The built-in palettes have")


def _class_around(code: str) -> ColorClass:
    """A colour and its shades, as a cone of spheres that points at black.

    The cone is 9 degrees wide each way, and narrower for a pale colour so as to leave gray out.
    Thin cones take the early rounds, so that of two close colours the nearer one wins.
    """
    if not re.fullmatch("#[0-9a-fA-F]{6}", code):
        raise InputError(
            f"{code!r} is not a colour such as '#c80a14'; filter by such colours alone, "
            "or by class names alone."
        )
    rgb = np.array(list(bytes.fromhex(code[1:])), np.float64)
    radius = min(0.16 * np.linalg.norm(rgb), 0.5 * np.linalg.norm(rgb - rgb.mean()))
    steps = itertools.product((0.25, 0.5, 0.75, 1), (1, 0.92, 1.09, 0.84, 1.18, 0.77, 0.7, 0.63))
    spheres = (
        Sphere(
            center=(rgb * shade).clip(0, 255).tolist(),
            radius=width * max(radius * shade, 16),
            round=number,
        )
        for number, (width, shade) in enumerate(steps, 1)
    )
    return ColorClass(name=code, swatch=code.lower(), spheres=tuple(spheres))


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.json"))


def _first_fault(error: ValidationError) -> str:
    faults = error.errors()
    for fault in faults:
        if fault["loc"] == ("version",):
            version = fault["input"]
            return f"its version is {version!r} and this release reads 1 and 2; upgrade edge-color"
    place = ".".join(map(str, faults[0]["loc"]))
    reason = faults[0]["msg"].removeprefix("Value error, ").rstrip(".")
    return f"at {place}, {reason}" if place else reason


def _unknown_class(name: str, known: Sequence[str], holder: str) -> InputError:
    near = difflib.get_close_matches(str(name).lower(), known, n=4)
    remedy = f"did you mean {', '.join(near)}?" if near else f"choose from {', '.join(known)}."
    return InputError(f"{holder} no class {name!r}; {remedy}")

"""The pipeline's settings that the page can change, other than the palette and the filter."""

import itertools
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from edge_color.errors import InputError
from edge_color.runtime.pipeline import Pipeline
from edge_color.targets.settings import Line, TargetSettings, Zone

Kind = Literal["search", "ignore", "line"]
Points = list[tuple[float, float]]


class Settings(BaseModel):
    """Each field is a keyword of `Pipeline.configure`."""

    model_config = ConfigDict(frozen=True)

    paint: str
    order: str
    light: str
    targets: TargetSettings
    zones: tuple[Zone, ...]
    lines: tuple[Line, ...]

    @classmethod
    def of(cls, pipeline: Pipeline) -> "Settings":
        return cls(**{name: getattr(pipeline, name) for name in cls.model_fields})

    @property
    def shapes(self) -> list[Zone | Line]:
        return [*self.zones, *self.lines]

    @property
    def layout(self) -> dict[str, Any]:
        """The settings that take work to make, and so are kept in a draft."""
        return {"targets": self.targets, "zones": self.zones, "lines": self.lines}

    def changed(self, **fields: Any) -> "Settings":
        return Settings(**{**dict(self), **fields})

    def with_filter(self, name: str, value: float | None) -> "Settings":
        """With no value, the target filter returns to its default."""
        values = {**dict(self.targets), name: value}
        given = {key: each for key, each in values.items() if each is not None}
        return self.changed(targets=TargetSettings(**given))

    def with_shape(self, kind: Kind, points: Points) -> "Settings":
        names = (f"{'line' if kind == 'line' else 'zone'} {n}" for n in itertools.count(1))
        name = next(name for name in names if all(name != each.name for each in self.shapes))
        if kind == "line":
            return self.changed(lines=(*self.lines, Line(name=name, points=points)))
        zone = Zone(name=name, points=points, ignore=kind == "ignore")
        return self.changed(zones=(*self.zones, zone))

    def with_shape_changed(
        self, is_line: bool, name: str, fields: dict[str, Any] | None
    ) -> "Settings":
        """With no fields, the zone or line is removed."""
        group = "lines" if is_line else "zones"
        shapes = {shape.name: shape for shape in getattr(self, group)}
        if (old := shapes.get(name)) is None:
            raise InputError(f"There is no {group[:-1]} {name!r} now; choose another.")
        shapes[name] = fields and type(old)(**{**dict(old), **fields})
        return self.changed(**{group: tuple(filter(None, shapes.values()))})

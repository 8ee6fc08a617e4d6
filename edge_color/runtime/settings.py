"""Checking a pipeline's options."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edge_color.channels import check_order
from edge_color.errors import InputError
from edge_color.kernels.backend import PAINTS
from edge_color.kernels.pixels import MAX_MEDIAN
from edge_color.palette import Palette

if TYPE_CHECKING:
    from edge_color.targets.settings import Line, TargetSettings, Zone


class Settings(NamedTuple):
    """The options that can change while frames flow."""

    filter: tuple[str, ...] = ()
    palette: Palette | None = None
    paint: str = "white"
    order: str = "auto"
    image: bool = True
    fingerprint: bool = True
    light: str = "follow"
    targets: "TargetSettings | bool" = False
    zones: "tuple[Zone, ...]" = ()
    lines: "tuple[Line, ...]" = ()

    def changed(self, **changes: Any) -> "Settings":
        """`light`, `targets`, and each zone and line are checked by the parts that use them."""
        if unknown := changes.keys() - self._fields:
            raise InputError(f"Only {', '.join(self._fields)} can be changed, not {min(unknown)}.")
        for name, check in _CHECKS.items():
            if name in changes:
                changes[name] = check(changes[name], name)
        return self._replace(**changes)

    @property
    def draws_overlay(self) -> bool:
        return self.paint == "overlay" and self.image


def _as_tuple(value: Any, option: str) -> tuple[Any, ...]:
    if value is not None and (isinstance(value, str | dict) or not isinstance(value, Iterable)):
        raise InputError(f"{option} must be a list, not {value!r}.")
    return () if value is None else tuple(value)


def _class_names(value: Any, option: str) -> tuple[str, ...]:
    if value is None:
        return ()
    names = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{option} must be a class name, a list of them or None, not {value!r}.")
    return names


def _palette(value: Any, option: str) -> Palette | None:
    if isinstance(value, str | os.PathLike):
        return Palette.load(value)
    if not isinstance(value, Palette | None):
        raise InputError(
            f"{option} must be a Palette, a file or a built-in name, not a {type(value).__name__}."
        )
    return value


def _paint(value: Any, option: str) -> str:
    if not isinstance(value, str) or value not in PAINTS:
        raise InputError(f"{option} must be one of {', '.join(PAINTS)}, not {value!r}.")
    return value


def _order(value: Any, option: str) -> str:
    if isinstance(value, str) and value in ("auto", "any"):
        return value
    return check_order(value, f'{option}, if not "auto" or "any",')


def _switch(value: Any, option: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{option} must be True or False, not {value!r}.")
    return bool(value)


_CHECKS = {
    "filter": _class_names,
    "palette": _palette,
    "paint": _paint,
    "order": _order,
    "image": _switch,
    "fingerprint": _switch,
    "zones": _as_tuple,
    "lines": _as_tuple,
}


def check_count(value: Any, option: str) -> int:
    if not (isinstance(value, int | np.integer) and value >= 0):
        raise InputError(f"{option} must be a whole number, 0 or more, not {value!r}.")
    return int(value)


def check_median(value: Any) -> int:
    """The window's side, or 0 where it would change nothing."""
    size = 0 if value is None else check_count(value, "median")
    if size > MAX_MEDIAN or (size and size % 2 == 0):
        raise InputError(f"median must be 0 or odd and at most {MAX_MEDIAN}, not {value!r}.")
    return size if size > 1 else 0


def check_model(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike | None):
        raise InputError(f"model must be the path of an ONNX file, not {value!r}.")
    return value

"""The TOML file of `stream --config`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from edge_color.errors import InputError
from edge_color.targets.settings import Line, TargetSettings, Zone

MAX_FILE_BYTES = 1 << 20
FIGURE_KEYS = ("zone", "ignore", "line")
INPUT_KEYS = ("source", "palette", "model")


def _numbers(value: Any) -> str:
    return ",".join(map(_numbers, value)) if isinstance(value, list) else str(value)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the {MAX_FILE_BYTES >> 20} MiB limit for a config.")
        is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))  # as Windows PowerShell saves text
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def _parse(text: str, name: object) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        raise InputError(f"{name} is not valid TOML: {str(error).rstrip('.')}.") from error


def read_config(path: Path) -> dict[str, Any]:
    """The file's options as the command line would give them, with underscores in their names."""
    options: dict[str, Any] = {}
    for key, value in _parse(read_text(path), path).unwrap().items():
        if (name := key.replace("-", "_")) in options:
            raise InputError(f"{path} sets {key} twice; keep one spelling.")
        if name in FIGURE_KEYS and isinstance(value, dict):
            value = [f"{figure}={_numbers(points)}" for figure, points in value.items()]
        if name in INPUT_KEYS and isinstance(value, str) and _is_beside(path, value):
            value = str(path.parent / value)
        options[name] = value
    return options


def _is_beside(config: Path, name: str) -> bool:
    return os.path.exists(config.parent / name)  # noqa: PTH110 - Path's raises on a long name


def config_text(
    options: Mapping[str, Any],
    targets: TargetSettings | None = None,
    zones: Iterable[Zone] = (),
    lines: Iterable[Line] = (),
    existing: str = "",
) -> str:
    """A config with these settings, and the other keys and comments of an `existing` one.

    An option that is None or empty is removed.
    """
    chosen = targets.model_dump(exclude_defaults=True) if targets else {}
    zones = list(zones)
    values = {
        **options,
        **{name: chosen.get(name) for name in TargetSettings.model_fields},
        "zone": {zone.name: zone.points for zone in zones if not zone.ignore},
        "ignore": {zone.name: zone.points for zone in zones if zone.ignore},
        "line": {line.name: line.points for line in lines},
    }
    document = _parse(existing, "The config")
    for name, value in values.items():
        key = name if name in document else name.replace("_", "-")
        if value in (None, "", [], (), {}):
            document.pop(key, None)
        else:
            document[key] = str(value) if isinstance(value, Path) else value
    return document.as_string()

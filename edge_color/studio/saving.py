"""Where the palette and the config are saved. The page can name no file."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edge_color.errors import InputError
from edge_color.files import check_output, write_atomically
from edge_color.palette import Palette
from edge_color.studio.settings import Settings
from edge_color.targets.config import config_text, read_text

Filter = tuple[str, ...]


def _free_name_beside(path: Path | None, suffix: str) -> Path | None:
    if path is None:
        return None
    stems = (path.stem + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
    return next(each for stem in stems if not (each := path.with_name(stem + suffix)).exists())


class OutputFiles:
    """Where only one of the two files was named, the other gets a free name beside it.

    `options` are those of `stream` that the run was started with.
    """

    def __init__(
        self,
        palette: Path | None = None,
        config: Path | None = None,
        overwrite: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.palette = palette or _free_name_beside(config, ".json")
        self.config = config or _free_name_beside(palette, ".toml")
        self._overwrite, self._options = overwrite and palette is not None, dict(options or {})
        self.palette_name = self.palette.name if self.palette else "palette.json"
        self.config_name = self.config.name if self.config else "edge-color.toml"
        self.modes: dict[str, str] = {}
        """Those chosen on the page. What a command picked to suit its source is not saved."""
        self.saved_palette: Palette | None = None
        self.saved_config: tuple[Settings, Filter] | None = None

    def save_palette(self, palette: Palette) -> None:
        if self.palette is None:
            raise InputError("No file was named; use Download, or restart with -o NAME.json.")
        check_output(self.palette, overwrite=self._overwrite or bool(self.saved_palette))
        palette.save(self.palette)
        self.saved_palette = palette

    def save_config(self, settings: Settings, filter: Filter, palette: Palette | None) -> None:
        """A `palette` that was taught in this run is saved too, since the config needs it."""
        if self.config is None or self.palette is None:
            raise InputError("No file was named; use Download, or restart with -o NAME.toml.")
        if palette:
            self.save_palette(palette)
        name = self.palette if palette else self._options.get("palette")
        if name and Path(name).is_file():
            name = os.path.relpath(name, self.config.parent)
        existing = read_text(self.config) if self.config.exists() else ""
        # A trial run on a clip must not replace the camera that an existing config names.
        options = {**({} if existing else self._options), "palette": name}
        write_atomically(self.config, self._config(options, settings, filter, existing).encode())
        self.saved_config = settings, filter

    def config_download(self, settings: Settings, filter: Filter, is_taught: bool) -> str:
        """It leaves out the run's other options, which may hold a camera's password."""
        palette = self.palette_name if is_taught else self._options.get("palette")
        return self._config({"palette": palette}, settings, filter)

    def summary(self, palette: Palette, settings: Settings, filter: Filter) -> dict[str, Any]:
        return {
            "writable": self.palette is not None,
            "palette": {"name": self.palette_name, "saved": palette == self.saved_palette},
            "config": {"name": self.config_name, "saved": (settings, filter) == self.saved_config},
        }

    def _config(
        self, options: dict[str, Any], settings: Settings, filter: Filter, existing: str = ""
    ) -> str:
        options = {**options, "filter": list(filter), "order": settings.order, **self.modes}
        return config_text(options, **settings.layout, existing=existing)

"""Unsaved work, kept for the next run on the same source. It holds no frame and no stroke."""

import hashlib
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from edge_color.errors import InputError
from edge_color.files import write_atomically
from edge_color.palette import Palette
from edge_color.studio.settings import Settings
from edge_color.video.frame import Source


class Draft(BaseModel):
    palette: Palette | None
    """With the colours that were painted, as a saved palette has them."""
    named: tuple[str, ...]
    chosen: frozenset[str]
    settings: Settings


class Drafts:
    """Each run writes a file of its own, so that new work never replaces an earlier run's."""

    def __init__(self, source: Source) -> None:
        name = str(Path(source.name).resolve()) if source.files else source.name
        key = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:16]
        folder = user_state_path("edge-color") / "drafts" / key
        self._own = folder / f"{secrets.token_hex(8)}.json"
        self._earlier: dict[str, tuple[float, Draft]] = {}
        for path in folder.glob("[!.]*.json"):
            with suppress(OSError, ValidationError):  # such as a draft of a later release
                draft = Draft.model_validate_json(path.read_bytes())
                self._earlier[path.name] = path.stat().st_mtime, draft
        self.holds_work = False
        self.warnings: list[str] = []

    def keep(self, draft: Draft | None) -> None:
        """None says that this run has nothing unsaved."""
        try:
            if draft:
                write_atomically(self._own, draft.model_dump_json().encode())
            elif self.holds_work:
                self._own.unlink(missing_ok=True)
            self.holds_work, self.warnings = bool(draft), []
        except OSError as error:
            self.warnings = [
                f"Unsaved work cannot be kept in {self._own.parent} ({error.strerror}); "
                "save or download it before stopping."
            ]

    def offer(self) -> dict[str, Any] | None:
        """Describes the newest draft of an earlier run."""
        if not self._earlier:
            return None
        name, (time, draft) = max(self._earlier.items(), key=lambda item: item[1][0])
        classes = draft.palette.foreground if draft.palette else ()
        holds = [*classes, *(shape.name for shape in draft.settings.shapes)]
        return {"name": name, "time": time, "holds": holds}

    def offered(self, name: str) -> Draft:
        if name not in self._earlier:
            raise InputError("That work has been resumed or discarded already.")
        return self._earlier[name][1]

    def discard(self, name: str) -> None:
        self.offered(name)
        self._own.with_name(name).unlink(missing_ok=True)
        del self._earlier[name]

"""The record that `fix` keeps in its output: a JSON line for each repair, fault and doubt."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from edge_color.files import write_atomically

MANIFEST = "edge-color-manifest.jsonl"


class Outcome(NamedTuple):
    path: Path
    output: Path
    action: str
    """repaired, copied, or failed: copied as it is, if it could be read at all."""
    swap: str | None = None
    confidence: float | None = None
    leans: str | None = None
    error: str | None = None

    def as_json(self) -> str:
        return json.dumps(self._asdict(), default=str)


def _output_of(line: bytes) -> Path | None:
    with suppress(ValueError, KeyError, TypeError):  # a line that is not ours is kept
        return Path(json.loads(line)["output"]).resolve()
    return None


@contextmanager
def open_manifest(folder: Path) -> Iterator[Callable[[Outcome], None]]:
    """Yields a function that records an outcome. Earlier lines stay unless a file is redone."""
    path, redone = folder / MANIFEST, set()
    earlier = path.read_bytes() if path.exists() else b""

    def record(outcome: Outcome) -> None:
        redone.add(outcome.output.resolve())
        if outcome.action != "copied" or outcome.leans:
            print(outcome.as_json(), file=file, flush=True)

    try:
        with path.open("a") as file:
            yield record
    finally:
        if earlier:
            kept = [line + b"\n" for line in earlier.splitlines() if _output_of(line) not in redone]
            write_atomically(path, b"".join(kept) + path.read_bytes()[len(earlier) :])

"""A long recording as a series of files, of which the oldest give way to the newest."""

import glob
import itertools
import re
import time
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edge_color.errors import InputError
from edge_color.video.frame import Frame
from edge_color.video.recorder import Recorder

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

TIME = "{time}"
STAMP_PATTERN = r"\d{8}-\d{6}(-\d+)?"
MIN_SEGMENTS = 4  # a segment ends early at this share of the bound, so that most footage stays
MIN_BYTES = 10**6
UNITS = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def with_time(text: str, taken: Collection[str] = ()) -> str:
    """`{time}` becomes the local time, and a count too if that name is in use or `taken`."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (text.replace(TIME, stamp + (f"-{n}" if n else "")) for n in itertools.count())
    return next(
        name for name in names if name == text or not (name in taken or Path(name).exists())
    )


def parse_bytes(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt])b?", text.strip().lower())
    if not match or (count := int(float(match[1]) * UNITS[match[2]])) < MIN_BYTES:
        raise InputError(f"Give a size of at least 1M, such as 500M or 20G, not {text!r}.")
    return count


def _earlier_segments(template: str, inputs: Sequence[Path]) -> list[Path]:
    """The files whose names the template gives for some time, oldest first."""
    parts = template.split(TIME)
    pattern = re.compile(STAMP_PATTERN.join(map(re.escape, parts)))
    names = glob.glob("*".join(map(glob.escape, parts)))  # noqa: PTH207 - it may be absolute
    kept = {path.resolve() for path in inputs}
    found = [Path(name) for name in names if pattern.fullmatch(name)]
    return sorted(
        (path for path in found if path.is_file() and path.resolve() not in kept),
        key=lambda path: (path.stat().st_mtime_ns, path),
    )


def _size(path: Path) -> int:
    """Someone may be moving finished segments away."""
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


class SegmentedRecorder:
    """Starts a file every `seconds`, named by the `{time}` in `template`.

    With `max_bytes`, it deletes the oldest files of that name, earlier runs' too, but no `inputs`.
    """

    def __init__(
        self,
        template: str | Path,
        fps: float,
        seconds: float,
        max_bytes: int | None = None,
        sound: str | None = None,
        live: bool = False,
        inputs: Sequence[Path] = (),
    ) -> None:
        self._template = str(Path(template))
        if TIME not in Path(template).name:
            raise InputError(f"Segments need names of their own; put {TIME} in {template}.")
        self._fps, self._seconds, self._max_bytes = fps, seconds, max_bytes
        self._sound, self._live = sound, live
        self._finished = deque(_earlier_segments(self._template, inputs) if max_bytes else ())
        self._names: set[str] = set()
        self._recorder: Recorder | None = None
        self._path, self._end = Path(), 0.0
        self._finished_bytes = self._written = self._largest_step = 0

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        full = self._max_bytes and self._written > self._max_bytes / MIN_SEGMENTS
        if self._recorder is None or full or frame.time >= self._end:
            self._recorder = self._begin(frame.time)
        self._recorder.write(number, frame, result)
        if self._max_bytes:
            self._make_room(self._max_bytes)

    def _begin(self, start: float) -> Recorder:
        if self._recorder:
            self.close()
            self._finished.append(self._path)
        name = with_time(self._template, self._names)
        self._names.add(name)
        self._path, self._end = Path(name), start + self._seconds - 0.5 / self._fps
        self._finished_bytes, self._written = sum(map(_size, self._finished)), 0
        return Recorder(self._path, self._fps, self._sound, self._live)

    def _make_room(self, max_bytes: int) -> None:
        """Files grow by a second of footage at a time, so room is made ahead for two such steps."""
        before, self._written = self._written, _size(self._path)
        self._largest_step = max(self._largest_step, self._written - before)
        room = max_bytes - self._written - 2 * self._largest_step
        while self._finished and self._finished_bytes > room:
            oldest = self._finished.popleft()
            self._finished_bytes -= _size(oldest)
            oldest.unlink(missing_ok=True)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

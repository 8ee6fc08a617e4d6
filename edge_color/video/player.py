"""A recording played over and over, with pause, step and seek."""

import logging
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from edge_color.errors import InputError
from edge_color.video.frame import Frame, Recording, Source

log = logging.getLogger(__name__)

PICTURE_SECONDS, REFRESH_FPS = 2, 10
MAX_TRIES = 8  # a seek that finds nothing, as past the end of a cut clip, tries this far back


class Player:
    """A source without end, for a paced loop. Its controls may be used from any thread.

    A still or paused frame is repeated, so that it is filtered anew when a setting changes.
    Time starts again with each round and each jump, which ends tracks and resets counts.
    """

    live, dropped = False, 0
    count: int | None = None
    sound: str | None = None

    def __init__(self, recording: Recording) -> None:
        self.name, self.fps, self.files = recording.name, recording.fps, recording.files
        self.has_fingerprint, self.state = recording.has_fingerprint, "playing"
        self.length = recording.count
        """Frames or pictures. A clip's is as it states, until it has been played through."""
        self.position = 0
        self.picture: str | None = None
        self.skipped: list[str] = []
        self._recording = recording
        self._frames: Any = recording.read(0)
        self._lock = threading.Lock()
        self._wanted: int | None = None
        self._backwards = False

    @property
    def paused(self) -> bool:
        return self.state == "paused"

    def pause(self) -> None:
        self.state = "paused"

    def play(self) -> None:
        self.state = "playing"

    def seek(self, index: int) -> None:
        with self._lock:
            self._wanted = max(0, min(index, self.length - 1) if self.length else index)
            self._backwards = False

    def step(self, frames: int = 1) -> None:
        """Pause, and move on or back. It goes round at the ends."""
        self.pause()
        with self._lock:
            index = (self.position if self._wanted is None else self._wanted) + frames
            self._wanted = self._wrapped(index)
            self._backwards = frames < 0

    def _wrapped(self, index: int) -> int:
        return index % self.length if self.length else max(0, index)

    def previews(self) -> Iterable[Any]:
        return self._recording.previews()

    def __iter__(self) -> Iterator[Frame]:
        try:
            frame, now, repeats = self._next_round(), 0.0, 0
            while True:
                self.position, self.picture = frame.index, frame.name
                yield replace(frame, time=now)
                with self._lock:
                    wanted, backwards, self._wanted = self._wanted, self._backwards, None
                    self.position = frame.index if wanted is None else wanted
                now += 1 / (REFRESH_FPS if self.paused or frame.name else self.fps)
                before, repeats = frame.index, repeats + 1
                if wanted is not None:
                    frame, repeats = self._go_to(wanted, backwards, frame), 0
                elif not (self.paused or (frame.name and repeats < PICTURE_SECONDS * REFRESH_FPS)):
                    frame, repeats = self._next() or self._next_round(frame), 0
                if frame.index < before or (wanted is not None and wanted > before + 1):
                    now = 0.0
        finally:
            self._frames.close()

    def _next(self) -> Frame | None:
        """None at the end. Faults are noted, and end nothing."""
        try:
            frame, faults = next(self._frames, None), self._recording.skipped
        except InputError as error:
            frame, faults = None, self._recording.skipped or [str(error)]
        for fault in faults:
            if fault not in self.skipped:
                self.skipped.append(fault)
                log.warning("%s", fault)
        return frame

    def _read_at(self, index: int) -> Frame | None:
        self._frames.close()
        self._frames = self._recording.read(index)
        return self._next()

    def _next_round(self, last: Frame | None = None) -> Frame:
        if last and not last.name:
            self.length = last.index + 1
        if frame := self._read_at(0):
            return frame
        raise InputError(f"Nothing in {self.name} can be read; name another source.")

    def _go_to(self, index: int, backwards: bool, shown: Frame) -> Frame:
        """The frame at `index`, or else the nearest readable one in the direction of travel."""
        if index == shown.index + 1 and not backwards:
            return self._next() or self._next_round(shown)
        for back in range(MAX_TRIES):
            frame = self._read_at(start := self._wrapped(index - back))
            if frame and not (backwards and frame.index > start):
                return frame
        return self._next_round()


def playable(source: Source) -> Source:
    """A player for a source that can be read again, and any other as it is."""
    return Player(source) if isinstance(source, Recording) and source.seekable else source

"""Running a sink on its own thread."""

import threading
from collections import deque
from contextlib import closing

from edge_color.errors import EdgeColorError
from edge_color.runtime.result import Result
from edge_color.video.frame import Frame, Sink

MAX_WAITING, MAX_WAITING_BYTES = 64, 48 << 20
LAST_WAIT = 10


class Background:
    """With `lossless`, a slow sink holds up the source. Without, it misses its oldest frames."""

    def __init__(self, sink: Sink, name: str, lossless: bool, most: int = MAX_WAITING) -> None:
        self.name, self.missed = name, 0
        self._sink, self._lossless, self._most = sink, lossless, most
        self._waiting: deque[tuple[int, Frame, Result]] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="edge-color-sink", daemon=True)
        self._thread.start()

    def write(self, number: int, frame: Frame, result: Result) -> None:
        size = frame.pixels.nbytes + result.image.nbytes + result.mask.nbytes
        room = max(1, min(self._most, MAX_WAITING_BYTES // size))
        with self._changed:
            if self._lossless:
                self._changed.wait_for(lambda: len(self._waiting) < room or self._error)
            self._raise()
            while len(self._waiting) >= room:
                self._waiting.popleft()
                self.missed += 1
            self._waiting.append((number, frame, result))
            self._changed.notify_all()

    def _next(self) -> tuple[int, Frame, Result] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None

    def _run(self) -> None:
        try:
            with closing(self._sink):
                while item := self._next():
                    self._sink.write(*item)
        except Exception as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()

    def _raise(self) -> None:
        error, self._error = self._error, None
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise EdgeColorError(f"Cannot write {self.name}: {error.strerror}.") from error
        if error:
            raise error

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(None if self._lossless else LAST_WAIT)
        self._raise()

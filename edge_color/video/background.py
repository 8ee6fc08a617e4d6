"""Sinks as a run's outputs: named, and written in the loop or on a thread of their own."""

import threading
import time
from collections import deque
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from edge_color.errors import EdgeColorError
from edge_color.video.frame import Frame, Sink

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

MAX_WAITING, MAX_WAITING_BYTES = 64, 48 << 20
# Seconds that a closing output may spend on one frame before it is taken to be blocked. A memory
# card can pause for several, and a pipe's reader is either there or not.
FILE_PATIENCE, PIPE_PATIENCE = 10, 1


class Output:
    """Writes in the loop itself, which suits a sink that takes less time than a hand-over."""

    def __init__(self, sink: Sink, name: str) -> None:
        self.name, self._sink = name, sink

    @property
    def missed(self) -> int:
        """How many frames never reached their destination."""
        return getattr(self._sink, "missed", 0)

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        try:
            self._sink.write(number, frame, result)
        except OSError as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            return EdgeColorError(f"Cannot write {self.name}: {error.strerror}.")
        return error

    def interrupt(self) -> None:
        """Called from a signal handler, whose own exception ends a blocked write in the loop."""

    def close(self) -> None:
        self._sink.close()


class Background(Output):
    """With `lossless`, a slow sink holds up the source. Without, it misses its oldest frames."""

    def __init__(
        self,
        sink: Sink,
        name: str,
        lossless: bool,
        capacity: int = MAX_WAITING,
        patience: float = FILE_PATIENCE,
    ) -> None:
        super().__init__(sink, name)
        self._lossless, self._patience = lossless, patience
        self._capacity = 2 if lossless else capacity  # a source that waits needs no reserve
        self._waiting: deque[tuple[int, Frame, Result]] = deque()
        self._changed = threading.Condition()
        self._closing, self._dropped, self._last_taken = False, 0, 0.0
        self._error: Exception | None = None
        self._finished = threading.Event()
        threading.Thread(target=self._run, name="edge-color-sink", daemon=True).start()

    @property
    def missed(self) -> int:
        return self._dropped + super().missed

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        room = max(1, min(self._capacity, MAX_WAITING_BYTES // (frame.nbytes + result.nbytes)))
        with self._changed:
            if self._lossless:
                self._changed.wait_for(lambda: len(self._waiting) < room or self._error)
            self._raise()
            while len(self._waiting) >= room:
                self._waiting.popleft()
                self._dropped += 1
            self._waiting.append((number, frame, result))
            self._changed.notify_all()

    def _next(self) -> "tuple[int, Frame, Result] | None":
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing)
            self._changed.notify_all()
            self._last_taken = time.monotonic()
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
        self._finished.set()

    def _raise(self) -> None:
        error, self._error = self._error, None
        if error:
            raise self._explained(error)

    def interrupt(self) -> None:
        """From now on, closing gives up on a sink that is blocked."""
        self._lossless = False

    def close(self) -> None:
        with self._changed:
            self._closing, self._last_taken = True, time.monotonic()
            self._changed.notify_all()
        while self._lossless or time.monotonic() < self._last_taken + self._patience:
            with suppress(KeyboardInterrupt):  # the run is ending already, and files must finish
                if self._finished.wait(0.1):
                    break
        self._dropped += len(self._waiting)
        self._raise()

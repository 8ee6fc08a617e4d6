"""A source that does not wait: it yields its newest frame, and reconnects when frames stop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from edge_color.channels import Pixels
from edge_color.errors import UnavailableError
from edge_color.video.capture import Connection
from edge_color.video.frame import DEFAULT_FPS, Frame

log = logging.getLogger(__name__)

STALL_SECONDS = 3.5
CONNECT_SECONDS = 15.0
BACK_OFF = (0.25, 0.5, 1.0, 2.0, 4.0)
MAX_STUCK = 4  # reader threads left hanging in a library, beyond which no more are started

Opened = TypeVar("Opened")


def connect_in_time(name: str, connect: Callable[[], Opened]) -> Opened:
    """A library can wait for ever, as when a GStreamer element is missing, and ignores Ctrl-C."""
    outcome: Future[Opened] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="edge-color-source", daemon=True).start()
    if not wait([outcome], CONNECT_SECONDS).done:
        raise UnavailableError(
            f"{name} did not open in {CONNECT_SECONDS:g} s; check that it works in another player."
        )
    return outcome.result()


class LiveSource:
    """Each connection has its own thread, because a read may hang and cannot be interrupted."""

    live = True
    count: int | None = None
    files: Sequence[Path] = ()
    has_fingerprint = False
    sound: str | None = None

    def __init__(self, name: str, first: Connection, reconnect: Callable[[], Connection]) -> None:
        self.name, self.fps = name, first.fps or DEFAULT_FPS
        self.state, self.dropped = "connecting", 0
        self.skipped: list[str] = []
        self._origin = time.perf_counter()
        self._first, self._reconnect = first, reconnect
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._reader: threading.Thread | None = None
        self._readers: list[threading.Thread] = []
        self._deadline, self._failures = 0.0, 0

    def previews(self) -> Sequence[Pixels]:
        return ()

    def __iter__(self) -> Iterator[Frame]:
        self._start(lambda: self._first, 0)
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(self._has_news, self._deadline - time.monotonic())
                    frame, self._newest = self._newest, None
                    if frame is None and time.monotonic() >= self._deadline:
                        self._recover()
                if frame:
                    yield frame
        finally:
            self._reader = None
            for reader in self._readers:
                reader.join(1)

    def _has_news(self) -> bool:
        return self._newest is not None or time.monotonic() >= self._deadline

    def _recover(self) -> None:
        if self.state != "reconnecting":
            log.warning("%s stopped sending frames; reconnecting.", self.name)
        self.state = "reconnecting"
        pause = BACK_OFF[min(self._failures, len(BACK_OFF) - 1)]
        self._failures += 1
        self._readers = [reader for reader in self._readers if reader.is_alive()]
        if len(self._readers) > MAX_STUCK:
            self._deadline = time.monotonic() + pause
        else:
            self._start(self._reconnect, pause)

    def _start(self, connect: Callable[[], Connection], pause: float) -> None:
        self._deadline = time.monotonic() + pause + CONNECT_SECONDS
        self._reader = threading.Thread(
            None, self._read, "edge-color-source", (connect, pause), daemon=True
        )
        self._readers.append(self._reader)
        self._reader.start()

    def _read(self, connect: Callable[[], Connection], pause: float) -> None:
        me = threading.current_thread()
        try:
            time.sleep(pause)
            if self._reader is not me:
                return
            pictures: Any = connect().pictures
            with closing(pictures):
                for picture in pictures:
                    with self._changed:
                        if self._reader is not me:
                            return
                        self._publish(picture if isinstance(picture, Frame) else Frame(picture, 0))
        except Exception as error:  # whatever the cause, the remedy is to try again
            log.debug("%s: %s", self.name, type(error).__name__)
        with self._changed:
            if self._reader is me:
                self._deadline = 0
                self._changed.notify()

    def _publish(self, frame: Frame) -> None:
        if self.state == "reconnecting":
            log.info("%s is back.", self.name)
        self.dropped += self._newest is not None
        self._newest = replace(
            frame, time=time.perf_counter() - self._origin, unix_time=time.time()
        )
        self.state, self._failures = "live", 0
        self._deadline = time.monotonic() + max(STALL_SECONDS, 2 / self.fps)
        self._changed.notify()

"""The newest frame as JPEG. It is encoded when first asked for, and once for all viewers."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import cv2

from edge_color.channels import Pixels
from edge_color.runtime.result import Result
from edge_color.video.frame import Frame

BOUNDARY = "frame"
MAX_WIDTH, QUALITY = 1920, 80
MIN_GAP, POLL, REPEAT = 1 / 30, 0.008, 2.0


class Moment(NamedTuple):
    number: int
    frame: Frame
    result: Result


def jpeg(picture: Pixels, quality: int = QUALITY) -> bytes:
    scale = MAX_WIDTH / picture.shape[1]
    shown = cv2.resize(picture, None, fx=scale, fy=scale) if scale < 1 else picture
    return cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


class Feed:
    def __init__(
        self, latest: Callable[[], Moment | None], render: Callable[[Moment], Pixels]
    ) -> None:
        self._latest, self._render = latest, render
        self._lock = threading.Lock()
        self._number, self._part, self._due = -1, b"", 0.0
        self.encodes, self.closed = 0, False

    def _is_stale(self) -> bool:
        moment = self._latest()
        return (
            moment is not None and moment.number != self._number and time.monotonic() >= self._due
        )

    def _refresh(self) -> None:
        with self._lock:
            if self._is_stale() and (moment := self._latest()):
                self._number, self._due = moment.number, time.monotonic() + 0.8 * MIN_GAP
                data = jpeg(self._render(moment))
                head = f"Content-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                # Browsers show a part only once they see the boundary after it.
                self._part = head.encode() + data + f"\r\n--{BOUNDARY}\r\n".encode()
                self.encodes += 1

    async def parts(self) -> AsyncIterator[bytes]:
        """A slow viewer is held at the `yield` and then skips ahead, so nothing queues for it."""
        yield f"--{BOUNDARY}\r\n".encode()
        sent, repeat_at = b"", 0.0
        while not self.closed:
            if self._is_stale():
                await asyncio.to_thread(self._refresh)
            if self._part and (self._part is not sent or time.monotonic() > repeat_at):
                sent, repeat_at = self._part, time.monotonic() + REPEAT
                yield sent
            await asyncio.sleep(POLL)

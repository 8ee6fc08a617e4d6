"""The newest frame as JPEG. It is encoded when first asked for, and once for all viewers."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import cv2
import numpy as np

from edge_color.channels import Pixels
from edge_color.runtime.result import Result
from edge_color.video.frame import Frame

BOUNDARY = "frame"
MAX_WIDTH, QUALITY = 1920, 80
MIN_GAP_SECONDS = 0.8 / 30  # with slack, so that no frame of a 30 fps source is skipped
POLL_SECONDS, REPEAT_SECONDS = 0.008, 2.0


class ProcessedFrame(NamedTuple):
    number: int
    frame: Frame
    result: Result


def jpeg(picture: Pixels, quality: int) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _reduced(picture: Pixels) -> Pixels:
    scale = MAX_WIDTH / picture.shape[1]
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale)) if scale < 1 else picture


class Feed:
    def __init__(
        self,
        latest: Callable[[], ProcessedFrame | None],
        render: Callable[[ProcessedFrame], Pixels],
    ) -> None:
        self._latest, self._render = latest, render
        self._lock = threading.Lock()
        self._encoded, self._due = (-1, b""), 0.0
        self.encodes, self.closed = 0, False

    def _is_stale(self) -> bool:
        latest = self._latest()
        is_new = latest is not None and latest.number != self._encoded[0]
        return is_new and time.monotonic() >= self._due

    def _refresh(self) -> None:
        with self._lock:
            if self._is_stale() and (latest := self._latest()):
                self._due = time.monotonic() + MIN_GAP_SECONDS
                self._encoded = latest.number, jpeg(_reduced(self._render(latest)), QUALITY)
                self.encodes += 1

    async def next_jpeg(self, seen: int, seconds: float) -> tuple[int, bytes]:
        """The newest frame's number and JPEG, waiting up to `seconds` for another than `seen`."""
        deadline = time.monotonic() + seconds
        while True:
            if self._is_stale():
                await asyncio.to_thread(self._refresh)
            if self._encoded[0] not in (seen, -1) or self.closed or time.monotonic() > deadline:
                return self._encoded
            await asyncio.sleep(POLL_SECONDS)

    async def mjpeg(self) -> AsyncIterator[bytes]:
        """A slow viewer is held at the `yield` and then skips ahead, so nothing queues for it."""
        yield f"--{BOUNDARY}\r\n".encode()
        number = -1
        while not self.closed:
            number, data = await self.next_jpeg(number, REPEAT_SECONDS)
            if data:
                head = f"Content-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                # Browsers show a part only once they see the boundary after it.
                yield head.encode() + data + f"\r\n--{BOUNDARY}\r\n".encode()

"""Publishing H.264 to an RTSP server."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import av

from edge_color.video import rtsp_relay
from edge_color.video.frame import Frame
from edge_color.video.receivers import RETRY_SECONDS, Link, split_address
from edge_color.video.recorder import X264, Recorder

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

LAST_WAIT_SECONDS = 0.2  # for the relay to send the last frame


class _Connection(Recorder):
    """Encodes into a relay process. Writing raises an error once the relay has failed."""

    def __init__(self, url: str, fps: float) -> None:
        super().__init__(Path(), fps, live=True)
        self.x264 = X264 | {"g": str(max(1, round(fps)))}  # a viewer joins within a second
        self._relay: Any = subprocess.Popen(
            [sys.executable, "-m", rtsp_relay.__name__],
            env=os.environ | {rtsp_relay.ADDRESS_VARIABLE: url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the main process, which then ends the relay
        )
        self._is_connected = False

    def _open_container(self) -> Any:
        pipe = f"pipe:{self._relay.stdin.fileno()}"
        return av.open(pipe, "w", format="nut", container_options={"flush_packets": "1"})

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        super().write(number, frame, result)
        if not self._is_connected and (answer := self._relay.stdout.readline()) != b"\n":
            raise ConnectionError(0, answer.decode().strip())
        self._is_connected = True

    def close(self) -> None:
        """The relay ends first, since closing into a full pipe would block with the GIL held."""
        with self._relay:
            with suppress(subprocess.TimeoutExpired):
                self._relay.wait(LAST_WAIT_SECONDS)
            self._relay.kill()
            with suppress(OSError, av.FFmpegError):
                super().close()


class RtspSink:
    """Misses frames while the server is down, and reconnects. Run it in the background."""

    def __init__(self, url: str, fps: float) -> None:
        self._url, self._fps, self._link = split_address(url).geturl(), fps, Link(url)
        self._connection: _Connection | None = None
        self._retry_at, self.missed = 0.0, 0

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        self.missed += 1
        if time.monotonic() < self._retry_at:
            return
        self._connection = self._connection or _Connection(self._url, self._fps)
        try:
            self._connection.write(number, frame, result)
        except (OSError, av.FFmpegError) as error:
            lost = isinstance(error, BrokenPipeError) or not error.strerror
            self._link.down("no connection" if lost else str(error.strerror))
            self.close()
            self._retry_at = time.monotonic() + RETRY_SECONDS
        else:
            self._link.up()
            self.missed -= 1

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

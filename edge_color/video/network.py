"""Reading URLs: a camera's stream, a snapshot that is polled, or a file on a server."""

import atexit
import itertools
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import av

from edge_color.errors import InputError, UnavailableError
from edge_color.redaction import redact
from edge_color.video.capture import Connection
from edge_color.video.clips import clip_source
from edge_color.video.containers import (
    URL_OPTIONS,
    has_timestamps,
    holds_pictures,
    open_input,
    rate_of,
    video_of,
)
from edge_color.video.frame import Frame, Source
from edge_color.video.live import STALL_SECONDS, LiveSource, connect_in_time
from edge_color.video.normalize import Normalizer, StatedYuv

OPEN_SECONDS = 10
# A read that times out still gives the parser's last frame, which must not pass for a sign of life.
READ_SECONDS = STALL_SECONDS + 1
SNAPSHOT_FPS = 5.0
ENDLESS_BYTES = 2**31 - 1  # a length that stands for none
OPTIONS = {
    **URL_OPTIONS,
    "allowed_media_types": "video",
    "fpsprobesize": "0",  # FFmpeg would otherwise watch 20 frames before it gives the first
}
# On x86 this inverse DCT decodes JPEG in a quarter less time; one sample in fifty differs, by one.
JPEG_OPTIONS = {"idct": "xvid"} if platform.machine() == "x86_64" else {}
# Each frame thread adds a frame of delay, so only streams too large for one core get them.
MAX_SINGLE_THREAD_PIXEL_RATE, FRAME_THREADS = 1920 * 1200 * 30, 4
MAX_DECODER_DELAY = 32  # frames; H.264 may hold back 16, and the threads a few more


def _is_file(container: Any) -> bool:
    """A server tells the length of a file, in seconds or in bytes, and never that of a camera."""
    size, kind = container.size or 0, container.format.name
    if holds_pictures(container):  # a snapshot has a length too, and may hold a preview or two
        return size > 0 and len(list(itertools.islice(container.demux(), 5))) == 5
    if kind == "mpjpeg":
        return 0 < size < ENDLESS_BYTES
    return bool(container.duration) or (size > 0 and kind != "hls")


class Stream:
    """What is behind a URL. It can be opened again and again."""

    def __init__(self, url: str, fps: float | None, yuv: StatedYuv) -> None:
        self.name = redact(url)
        self._url, self._fps, self._yuv = url, fps, yuv
        self._format: str | None = None

    def open(self) -> Any:
        timeout = OPEN_SECONDS, READ_SECONDS
        try:
            container = open_input(self._url, format=self._format, options=OPTIONS, timeout=timeout)
        except av.FFmpegError as error:
            raise UnavailableError(
                f"Cannot open {self.name} ({error.strerror}); "
                "check the address, the password and the network."
            ) from None  # the cause holds the password
        if container.format.name == "image2" and (container.size or 0) <= 0:
            container.close()  # FFmpeg chose this reader for the `.jpg`, but it needs a length
            self._format = "jpeg_pipe"
            return self.open()
        return container

    def connect(self, container: Any = None) -> Connection:
        container = container or self.open()
        stream = video_of(container, self.name)
        if holds_pictures(container):
            return Connection(self._polled(container), self._fps or SNAPSHOT_FPS)
        return Connection(self._frames(container), self._fps or rate_of(stream))

    def _frames(self, container: Any) -> Iterator[Any]:
        """A frame's `arrived` is that of its packet, so that latency includes the decoder's."""
        with container:
            stream = video_of(container, self.name)
            codec, normalize = stream.codec_context, Normalizer(stream, self._yuv)
            large = codec.width * codec.height * rate_of(stream) > MAX_SINGLE_THREAD_PIXEL_RATE
            codec.thread_type, codec.thread_count = "AUTO", FRAME_THREADS if large else 1
            codec.options = JPEG_OPTIONS if codec.name == "mjpeg" else {}
            arrivals: dict[int | None, float] = {}
            for packet in container.demux(stream):
                arrivals[packet.pts] = now = time.perf_counter()
                if len(arrivals) > MAX_DECODER_DELAY:
                    del arrivals[next(iter(arrivals))]
                with suppress(av.InvalidDataError):  # the next key frame mends the picture
                    for frame in packet.decode():
                        pixels, arrived = normalize(frame), arrivals.pop(frame.pts, now)
                        yield Frame(pixels, 0, aspect=normalize.aspect, arrived=arrived)

    def _polled(self, container: Any) -> Iterator[Any]:
        """Asks again for as long as each answer is a single picture."""
        period, due = 1 / (self._fps or SNAPSHOT_FPS), time.perf_counter()
        for attempt in itertools.count():
            count = 0
            with suppress(OSError):  # FFmpeg's word for the end of an answer that has no length
                for frame in self._frames(self.open() if attempt else container):
                    count += 1
                    yield frame
            if count != 1:
                return
            due = max(due + period, time.perf_counter())
            time.sleep(max(0, due - time.perf_counter()))


def _can_be_played(container: Any) -> bool:
    """An MP4 with its index at the end cannot, from a server that serves no ranges."""
    with container, suppress(av.FFmpegError):
        return next(container.decode(video=0), None) is not None
    return False


def _download(url: str) -> Path:
    """To a file that is deleted when the process ends."""
    folder = tempfile.mkdtemp(prefix="edge-color-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, "download")
    try:
        with open_input(url, format="data", timeout=OPEN_SECONDS) as raw, path.open("wb") as file:
            file.writelines(map(bytes, raw.demux()))
    except av.FFmpegError as error:
        raise InputError(f"Cannot download {redact(url)}: {error.strerror}.") from None
    return path


def url_source(url: str, fps: float | None, yuv: StatedYuv) -> Source:
    remote = Stream(url, fps, yuv)
    container = connect_in_time(remote.name, remote.open)
    stream = video_of(container, remote.name)
    if _is_file(container):
        address = url if _can_be_played(container) else _download(url)
        return replace(clip_source(address, fps, yuv), name=remote.name)
    if fps and has_timestamps(container):
        raise InputError(f"{remote.name} has its own frame rate; drop --fps.")
    yuv.check(remote.name, stream.codec_context)
    if holds_pictures(container) and (container.size or 0) > 0:
        container.close()  # `_is_file` has read the snapshot
        container = None
    return LiveSource(remote.name, remote.connect(container), remote.connect)

"""Reading video files. PyAV gives what OpenCV hides: timestamps, and that a file breaks off."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from edge_color.channels import Pixels, check_size
from edge_color.errors import InputError
from edge_color.video.frame import DEFAULT_FPS, PREVIEWS, Frame, Recording

CLIP_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".h264", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
)
TEXT_FORMATS = {"tty", "bin"}  # FFmpeg would draw a text file as a film of a terminal
SPARE_FRAMES = 3.5  # intact clips overstate their length a little
MAX_SKIPPED = 40


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES


@contextmanager
def open_clip(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream. A fault becomes an error that names the file."""
    try:
        # The prefix keeps a colon in the name from choosing a protocol.
        with av.open(f"file:{path}") as container:
            stream = container.streams.best("video")
            codec: Any = stream and stream.codec_context
            if not codec or not codec.width or container.format.name in TEXT_FORMATS:
                raise InputError(f"{path} holds no video that can be played.")
            check_size(codec.height, codec.width, str(path))
            codec.thread_type = "AUTO"
            yield container, stream
    except av.FFmpegError as error:
        empty = path.is_file() and not path.stat().st_size
        reason = "it is empty" if empty else (error.strerror or "it is damaged").lower()
        raise InputError(f"{path} cannot be read as video: {reason}.") from error


def rate_of(stream: Any) -> float:
    return float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS)


def _length(container: Any, stream: Any) -> float:
    if container.format.name == "avi":  # FFmpeg scales a cut AVI's duration to what is left
        return stream.frames / rate_of(stream)
    return (container.duration or 0) / av.time_base


def packets(path: Path, container: Any, stream: Any) -> Iterator[Any]:
    """Every stream's packets; then an error, if the file is shorter than it says or is damaged."""
    end, damaged = 0.0, False
    for packet in container.demux():
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
        damaged |= packet.is_corrupt and packet.stream is stream
        yield packet
    length = _length(container, stream)
    if end < length - SPARE_FRAMES / rate_of(stream):
        raise InputError(f"{path} breaks off at {end:.1f} s of {length:.1f} s; copy it again.")
    if damaged:
        raise InputError(f"{path} is damaged or cut short; copy it again.")


def _upright(frame: Any, converter: VideoReformatter) -> Pixels:
    pixels: Any = converter.reformat(frame, format="bgr24").to_ndarray()
    turns = round(frame.rotation / 90)
    if not turns:
        return pixels
    return np.rot90(pixels.view("V3"), turns).copy().view(np.uint8)


def _frames(path: Path) -> Iterator[Frame]:
    with open_clip(path) as (container, stream):
        step, converter = 1 / rate_of(stream), VideoReformatter()
        start, now, lost = None, -step, 0
        for packet in packets(path, container, stream):
            try:
                decoded = packet.decode() if packet.stream is stream else ()
            except av.InvalidDataError:
                decoded, lost = (), lost + 1
            for frame in decoded:
                start = frame.time if start is None else start
                stated = -1 if frame.time is None or start is None else frame.time - start
                now = stated if stated > max(now, -1e-9) else now + step
                yield Frame(_upright(frame, converter), now)
        if lost or now < 0:
            raise InputError(f"{path} is damaged: {lost or 'all'} of its frames cannot be decoded.")


def previews(path: Path) -> list[Pixels]:
    """Frames spread over the clip. Far from a key frame, an earlier one stands in."""
    found: list[Pixels] = []
    with open_clip(path) as (container, stream):
        stream.codec_context.skip_frame = "NONREF"
        converter, length = VideoReformatter(), _length(container, stream)
        start, stride = (container.start_time or 0) / av.time_base, length / PREVIEWS
        far_apart = stride * rate_of(stream) > MAX_SKIPPED
        decoded = container.decode(stream)
        try:
            for target in start + np.arange(PREVIEWS) * stride:
                if far_apart and found:
                    container.seek(int(target / stream.time_base), stream=stream)
                    decoded = container.decode(stream)
                frame = next((f for f in decoded if far_apart or (f.time or 0) >= target), None)
                if frame is not None:
                    found.append(_upright(frame, converter))
        except av.FFmpegError:
            pass  # reading the clip reports the fault, after the frames that can be saved
    return found


def check_whole(path: Path) -> None:
    with open_clip(path) as (container, stream):
        for _ in packets(path, container, stream):
            pass


def clip_source(path: Path) -> Recording:
    with open_clip(path) as (container, stream):
        fps = rate_of(stream)
        count = stream.frames or round(_length(container, stream) * fps) or None
    return Recording(str(path), partial(_frames, path), fps, count, [path], partial(previews, path))

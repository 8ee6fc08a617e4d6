"""Opening video with PyAV, which gives what OpenCV hides: timestamps, and that a file is cut."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from edge_color.channels import check_size
from edge_color.errors import InputError
from edge_color.redaction import redact
from edge_color.threads import usable_cores
from edge_color.video.frame import DEFAULT_FPS

TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg draws these as films of a terminal
SPARE_FRAMES = 3.5  # intact clips overstate their length by a frame or two
# FFmpeg's own choice, but by the cores that this process may use. More gained nothing.
DECODER_THREADS = min(usable_cores() + 1, 16)
MAX_FPS = 1000  # where FFmpeg cannot tell the rate, it gives that of the timestamps' clock
NETWORK_TIMEOUT = 10
# Over UDP, a lost packet would smear colours until the next key frame.
URL_OPTIONS = {"rtsp_flags": "prefer_tcp"}

Address = Path | str
"""A file, or a URL."""


def name_of(address: Address) -> str:
    return str(address) if isinstance(address, Path) else redact(address)


def url_of(address: Address) -> str:
    """The prefix keeps a colon in a file's name from choosing a protocol."""
    return f"file:{address}" if isinstance(address, Path) else address


def open_input(url: str, **settings: Any) -> Any:
    if not (settings or url.startswith("file:")):
        settings = {"options": URL_OPTIONS, "timeout": NETWORK_TIMEOUT}
    try:
        return av.open(url, **settings)
    except UnicodeDecodeError:  # PyAV 17 trips over a tag that is not UTF-8; 19 lacks the option
        return av.open(url, **settings, metadata_errors="surrogateescape")  # type: ignore[call-overload]


def video_of(container: Any, name: str) -> Any:
    """A camera whose key frames are far apart may not have told its size yet."""
    stream = container.streams.best("video")
    codec, kind = stream and stream.codec_context, container.format.name
    if not codec or not (codec.width or kind == "rtsp") or kind in TEXT_FORMATS:
        raise InputError(f"{name} holds no video that can be played.")
    if codec.width:
        check_size(codec.height, codec.width, name)
    return stream


@contextmanager
def open_clip(path: Address) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream. A fault becomes an error that names the file."""
    try:
        with open_input(url_of(path)) as container:
            stream = video_of(container, name_of(path))
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = DECODER_THREADS
            yield container, stream
    except av.FFmpegError as error:
        empty = isinstance(path, Path) and path.is_file() and not path.stat().st_size
        reason = "it is empty" if empty else (error.strerror or "it is damaged").lower()
        raise InputError(f"{name_of(path)} cannot be read as video: {reason}.") from error


def holds_pictures(container: Any) -> bool:
    """Whether FFmpeg took it for still pictures, one after another."""
    return container.format.name == "image2" or container.format.name.endswith("_pipe")


def has_timestamps(container: Any) -> bool:
    """Raw H.264, H.265 and MJPEG have none."""
    bare = container.format.flags & av.format.Flags.no_timestamps.value
    return not (bare or holds_pictures(container))


def rate_of(stream: Any) -> float:
    # For a raw stream, FFmpeg's average is its default of 25, and its guess the encoder's rate.
    average = has_timestamps(stream.container) and stream.average_rate
    rates = (float(rate) for rate in (average, stream.guessed_rate) if rate)
    return next((rate for rate in rates if rate <= MAX_FPS), DEFAULT_FPS)


def length_of(container: Any, stream: Any) -> float:
    if container.format.name == "avi":  # FFmpeg scales a cut AVI's duration to what is left
        return stream.frames / rate_of(stream)
    return (container.duration or 0) / av.time_base if has_timestamps(container) else 0


def packets(path: Address, container: Any, stream: Any) -> Iterator[Any]:
    """Every stream's packets; then an error, if the file is shorter than it says or is damaged."""
    end, damaged = 0.0, False
    ticks = {each.index: float(each.time_base or 0) for each in container.streams}
    for packet in container.demux():
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, (stamp + (packet.duration or 0)) * ticks[packet.stream.index])
        damaged |= packet.is_corrupt and packet.stream is stream
        yield packet
    length, name = length_of(container, stream), name_of(path)
    if end < length - SPARE_FRAMES / rate_of(stream):
        raise InputError(f"{name} breaks off at {end:.1f} s of {length:.1f} s; copy it again.")
    if damaged:
        raise InputError(f"{name} is damaged or cut short; copy it again.")


def decoded_frames(path: Address, container: Any, stream: Any) -> Iterator[Any]:
    """All frames that can be saved; then an error, if any could not."""
    found = lost = 0
    for packet in packets(path, container, stream):
        try:
            frames = packet.decode() if packet.stream is stream else ()
        except av.InvalidDataError:
            frames, lost = (), lost + 1
        found += len(frames)
        yield from frames
    if lost or not found:
        share = lost if found else "all"
        raise InputError(f"{name_of(path)} is damaged: {share} of its frames cannot be decoded.")


def time_of(frame: Any, container: Any) -> float | None:
    """AVI stores only the order of decoding, so FFmpeg's `pts` is wrong around B-frames."""
    stamp = frame and (frame.dts if container.format.name == "avi" else frame.pts)
    return None if stamp is None else float(stamp * frame.time_base)


def start_of(stream: Any) -> float:
    """The first frame's timestamp, in seconds."""
    return float((stream.start_time or 0) * stream.time_base)

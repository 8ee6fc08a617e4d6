"""Reading video files. PyAV gives what OpenCV hides: timestamps, and that a file breaks off."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av

from edge_color.channels import Pixels, check_size
from edge_color.errors import InputError
from edge_color.redaction import redact
from edge_color.threads import usable_cores
from edge_color.video.frame import DEFAULT_FPS, PREVIEWS, Frame, Recording
from edge_color.video.normalize import Normalizer, StatedYuv

log = logging.getLogger(__name__)

CLIP_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"}
    | {".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm"}
    | {".wmv", ".y4m"}
)
TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}  # FFmpeg draws these as films of a terminal
PLAYLIST_FORMATS = {"concat", "dash", "hls"}
SPARE_FRAMES = 3.5  # intact clips overstate their length by a frame or two
# Frame threads wait for one another's reference frames. On two cores, four spare threads decoded
# 1080p an eighth faster than FFmpeg's one, and more gained nothing. 16 is FFmpeg's own limit.
DECODER_THREADS = min(usable_cores() + 4, 16)
NETWORK_TIMEOUT = 10
URL_OPTIONS = {"read_ahead_limit": "-1"}  # lets FFmpeg's cache protocol seek without limit

Address = Path | str
"""A file, or a URL."""


def name_of(address: Address) -> str:
    return str(address) if isinstance(address, Path) else redact(address.removeprefix("cache:"))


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
    stream = container.streams.best("video")
    codec = stream and stream.codec_context
    if not codec or not codec.width or container.format.name in TEXT_FORMATS:
        raise InputError(f"{name} holds no video that can be played.")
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


def is_clip(path: Path) -> bool:
    """By its suffix, so that a damaged clip gets reported, or else by its content."""
    if path.suffix.lower() in CLIP_SUFFIXES:
        return True
    from edge_color.pictures import is_picture

    if not path.is_file() or is_picture(path):
        return False
    with suppress(InputError, OSError), open_clip(path) as (container, stream):
        is_cover = stream.disposition & av.stream.Disposition.attached_pic
        is_playlist = container.format.name in PLAYLIST_FORMATS
        return not (is_cover or is_playlist or holds_pictures(container))
    return False


def has_timestamps(container: Any) -> bool:
    """Raw H.264, H.265 and MJPEG have none."""
    bare = container.format.flags & av.format.Flags.no_timestamps.value
    return not (bare or holds_pictures(container))


def rate_of(stream: Any) -> float:
    # For a raw stream, FFmpeg's average is its default of 25, and its guess the encoder's rate.
    average = has_timestamps(stream.container) and stream.average_rate
    return float(average or stream.guessed_rate or DEFAULT_FPS)


def _length(container: Any, stream: Any) -> float:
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
    length, name = _length(container, stream), name_of(path)
    if end < length - SPARE_FRAMES / rate_of(stream):
        raise InputError(f"{name} breaks off at {end:.1f} s of {length:.1f} s; copy it again.")
    if damaged:
        raise InputError(f"{name} is damaged or cut short; copy it again.")


def check_whole(path: Path) -> None:
    with open_clip(path) as (container, stream):
        for _ in packets(path, container, stream):
            pass


def _decoded(path: Address, container: Any, stream: Any) -> Iterator[Any]:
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


def _time_of(frame: Any, container: Any) -> float | None:
    """AVI stores only the order of decoding, so FFmpeg's `pts` is wrong around B-frames."""
    stamp = frame and (frame.dts if container.format.name == "avi" else frame.pts)
    return None if stamp is None else float(stamp * frame.time_base)


def start_of(stream: Any) -> float:
    """The first frame's timestamp, in seconds."""
    return float((stream.start_time or 0) * stream.time_base)


@dataclass(frozen=True)
class Clip:
    address: Address
    stated_fps: float | None = None
    yuv: StatedYuv = field(default_factory=StatedYuv)

    def frames(self, first: int = 0) -> Iterator[Frame]:
        """From the frame with the index `first`. Where the rate varies, from about there."""
        with open_clip(self.address) as (container, stream):
            step, timed = 1 / (self.stated_fps or rate_of(stream)), has_timestamps(container)
            normalize = Normalizer(stream, self.yuv)
            origin, point = self._seek_point(first * step) if first and timed else (None, None)
            if point is not None:
                container.seek(point, stream=stream)
            now, index = -step, first
            for frame in _decoded(self.address, container, stream):
                stamp = _time_of(frame, container) if timed else None
                origin = stamp if origin is None else origin
                stated = -1 if stamp is None or origin is None else stamp - origin
                now = stated if stated > max(now, -1e-9) else now + step
                if now > (first - 0.5) * step:
                    yield Frame(normalize(frame), now, None, index, normalize.aspect)
                    index += 1

    def _seek_point(self, seconds: float) -> tuple[float | None, int | None]:
        """The first frame's time, and where to seek for a key frame at most `seconds` after it."""
        with open_clip(self.address) as (container, stream), suppress(av.FFmpegError):
            origin = _time_of(next(container.decode(stream), None), container)
            lead = 0.0  # MPEG-TS has no index, and a seek lands after its target
            while origin is not None and lead < seconds:
                stamp = round((origin + seconds - lead) / stream.time_base)
                container.seek(stamp, stream=stream)
                key = _time_of(next(container.decode(stream), None), container)
                if key is not None and key <= origin + seconds + 1e-3:
                    return origin, stamp
                lead = 2 * lead + 1
        return None, None

    def previews(self, count: int = PREVIEWS) -> Iterator[Any]:
        """Pixels from all over the clip. They are key frames, since those decode at once."""
        seen = set()
        with open_clip(self.address) as (container, stream):
            stream.codec_context.thread_count = 1  # frame threads would decode ahead
            normalize = Normalizer(stream, self.yuv)
            stride = _length(container, stream) / count
            with suppress(av.FFmpegError):  # reading reports it, after the frames that are whole
                for number in range(count if stride else 1):
                    if number:
                        seconds = start_of(stream) + (number + 0.5) * stride
                        container.seek(int(seconds / stream.time_base), stream=stream)
                    frame = next(container.decode(stream), None)
                    if frame is not None and frame.pts not in seen:
                        seen.add(frame.pts)
                        yield normalize(frame)


def previews(path: Path, count: int = PREVIEWS) -> list[Pixels]:
    """Up to `count` upright BGR frames from all over a clip."""
    return [Frame(pixels, 0).to_array() for pixels in Clip(path).previews(count)]


def clip_source(
    address: Address, fps: float | None = None, yuv: StatedYuv | None = None
) -> Recording:
    clip, name = Clip(address, fps, yuv or StatedYuv()), name_of(address)
    with open_clip(address) as (container, stream):
        if fps and has_timestamps(container):
            raise InputError(f"{name} has its own frame rate; drop --fps.")
        rate = fps or rate_of(stream)
        if not (fps or has_timestamps(container) or stream.codec_context.framerate):
            log.info("%s states no frame rate, so %g is assumed; --fps sets another.", name, rate)
        clip.yuv.check(name, stream.codec_context)
        count = stream.frames or round(_length(container, stream) * rate) or None
        sound = url_of(address) if container.streams.audio else None
    files = [address] if isinstance(address, Path) else []
    return Recording(name, clip.frames, rate, count, files, clip.previews, True, sound=sound)

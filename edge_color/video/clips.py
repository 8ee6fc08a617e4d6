"""Video files as a source."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.video.containers import (
    Address,
    decoded_frames,
    has_timestamps,
    holds_pictures,
    length_of,
    name_of,
    open_clip,
    packets,
    rate_of,
    start_of,
    time_of,
    url_of,
)
from edge_color.video.frame import PREVIEWS, Frame, Recording
from edge_color.video.normalize import Normalizer, StatedYuv

log = logging.getLogger(__name__)

CLIP_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg"}
    | {".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm"}
    | {".wmv", ".y4m"}
)
PLAYLIST_FORMATS = {"concat", "dash", "hls"}
MAX_SKIPPED_PIXELS = 40 * 10**6  # decoded on the way to a preview at most: 20 frames of 1080p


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


def check_whole(path: Path) -> None:
    with open_clip(path) as (container, stream):
        for _ in packets(path, container, stream):
            pass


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
            for frame in decoded_frames(self.address, container, stream):
                stamp = time_of(frame, container) if timed else None
                origin = stamp if origin is None else origin
                stated = -1 if stamp is None or origin is None else stamp - origin
                now = stated if stated > max(now, -1e-9) else now + step
                if now > (first - 0.5) * step:
                    yield Frame(normalize(frame), now, None, index, normalize.aspect)
                    index += 1

    def _seek_point(self, seconds: float) -> tuple[float | None, int | None]:
        """The first frame's time, and where to seek for a key frame at most `seconds` after it."""
        with open_clip(self.address) as (container, stream), suppress(av.FFmpegError):
            origin = time_of(next(container.decode(stream), None), container)
            lead = 0.0  # MPEG-TS has no index, and a seek lands after its target
            while origin is not None and lead < seconds:
                stamp = round((origin + seconds - lead) / stream.time_base)
                container.seek(stamp, stream=stream)
                key = time_of(next(container.decode(stream), None), container)
                if key is not None and key <= origin + seconds + 1e-3:
                    return origin, stamp
                lead = 2 * lead + 1
        return None, None

    def previews(self, count: int = PREVIEWS) -> Iterator[Any]:
        """Pixels from all over the clip: where possible key frames, which decode at once."""
        # Reading the clip reports any fault, after the frames that are whole.
        with open_clip(self.address) as (container, stream), suppress(av.FFmpegError):
            codec, normalize = stream.codec_context, Normalizer(stream, self.yuv)
            codec.thread_count, codec.skip_frame = 1, "NONREF"  # threads would decode ahead
            stride, seen = length_of(container, stream) / count, set()
            reach = 1 + MAX_SKIPPED_PIXELS // max(1, codec.width * codec.height)
            for number in range(count):
                target = start_of(stream) + (number + 0.5) * stride
                if number and stride:
                    container.seek(int(target / stream.time_base), stream=stream)
                limit = reach if stride else min(reach, round(rate_of(stream)))
                nearby = itertools.islice(container.decode(stream), limit)
                frame = next(nearby, None)
                if frame and frame.pts in seen:
                    for frame in nearby:
                        if stride and (frame.time or 0) >= target:
                            break
                if frame and (frame.pts is None or frame.pts not in seen):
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
        count = stream.frames or round(length_of(container, stream) * rate) or None
        sound = url_of(address) if container.streams.audio else None
    files = [address] if isinstance(address, Path) else []
    return Recording(name, clip.frames, rate, count, files, clip.previews, True, sound=sound)

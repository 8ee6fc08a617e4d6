"""From what a user types to a source."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from edge_color.errors import InputError
from edge_color.redaction import redact
from edge_color.video import capture
from edge_color.video.capture import CameraSettings, Connection
from edge_color.video.clips import CLIP_SUFFIXES, clip_source
from edge_color.video.containers import SPARE_FRAMES
from edge_color.video.frame import DEFAULT_FPS, Frame, Recording, Source
from edge_color.video.live import LiveSource, connect_in_time
from edge_color.video.network import url_source
from edge_color.video.normalize import StatedYuv
from edge_color.video.raw import raw_source

PIPE = "-"
URL = re.compile(r"[A-Za-z][A-Za-z0-9]+://")
DEVICE = re.compile(r"\d+$|/dev/(?!stdin|fd/|shm/)")


def _captured(name: str, connect: Callable[[], Connection]) -> Source:
    first = connect_in_time(name, connect)
    if first.length is None:
        return LiveSource(name, first, connect)
    fps = first.fps or DEFAULT_FPS  # it has a length, so it is a file behind a pipeline

    def read() -> Iterator[Frame]:
        number = -1
        for number, pixels in enumerate(first.pictures):
            yield Frame(pixels, number / fps, index=number)
        if number + 1 < (first.length or 0) - SPARE_FRAMES:
            raise InputError(f"{name} breaks off after {number + 1} of {first.length} frames.")

    return Recording(name, read, fps, first.length)


def open_camera(camera: str, settings: CameraSettings) -> Source:
    """By index, device path or `csi://N`."""
    if URL.match(camera) and not camera.startswith("csi://"):
        return open_source(camera, settings)
    return _captured(*capture.camera(camera, settings))


def _file_source(path: Path, fps: float | None, yuv: StatedYuv, outputs: Sequence[Path]) -> Source:
    if path.suffix.lower() in CLIP_SUFFIXES and not path.is_dir():
        return clip_source(path, fps, yuv)
    from edge_color.pictures import is_picture  # a clip need not wait for Pillow's import
    from edge_color.video.stills import folder_source, picture_source

    if not (path.is_dir() or is_picture(path)):
        return clip_source(path, fps, yuv)
    yuv.refuse(str(path))
    if path.is_dir():
        return folder_source(path, fps or DEFAULT_FPS, outputs)
    return picture_source(path, fps)


def open_source(
    text: str,
    settings: CameraSettings,
    format: str | None = None,
    yuv_matrix: str | None = None,
    yuv_range: str | None = None,
    exclude: Sequence[Path] = (),
) -> Source:
    """A setting that the source cannot use is refused. A folder leaves out what is in `exclude`."""
    yuv = StatedYuv(yuv_matrix, yuv_range)
    is_file = os.path.isfile(text) or os.path.isdir(text)  # noqa: PTH112, PTH113 - Path's raise on a long name
    if text.startswith("csi://") or (DEVICE.match(text) and not is_file):
        yuv.refuse("A camera's picture")
        return open_camera(text, settings)
    if settings.locks:
        raise InputError("--exposure, --gain and --white-balance need a USB or CSI camera.")
    if text == PIPE:
        if settings.size is None:
            raise InputError("Raw frames carry no size; state it, such as --size 1280x720.")
        return raw_source(sys.stdin.buffer, settings.size, format, settings.fps or DEFAULT_FPS, yuv)
    if settings.size:
        raise InputError("--size is for a camera, raw frames or the demo; this source has its own.")
    if is_file:
        return _file_source(Path(text), settings.fps, yuv, exclude)
    if URL.match(text):
        return url_source(text, settings.fps, yuv)
    if "!" not in text:
        raise InputError(f"There is no file or folder {redact(text)}; check the name.")
    if settings.fps:
        raise InputError("A pipeline sets its own frame rate; drop --fps.")
    yuv.refuse("A pipeline's picture")
    return _captured(redact(text), partial(capture.connect_gstreamer, text))

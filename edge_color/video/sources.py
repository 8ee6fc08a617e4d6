"""From what a user types to a source."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from edge_color.errors import InputError
from edge_color.pictures import is_picture
from edge_color.redaction import redact
from edge_color.video import capture
from edge_color.video.capture import CameraSettings, Connection
from edge_color.video.clips import SPARE_FRAMES, clip_source
from edge_color.video.frame import DEFAULT_FPS, Frame, Recording, Source
from edge_color.video.live import LiveSource, connect_in_time
from edge_color.video.raw import raw_source
from edge_color.video.stills import folder_source, picture_source

PIPE = "-"
URL = re.compile(r"[A-Za-z][A-Za-z0-9]+://")
DEVICE = re.compile(r"\d+$|/dev/(?!stdin|fd/|shm/)")


def _captured(name: str, connect: Callable[[], Connection]) -> Source:
    first = connect_in_time(name, connect)
    if first.length is None:
        return LiveSource(name, first, connect)
    fps = first.fps or DEFAULT_FPS  # it has a length, so it is a file behind a URL or a pipeline

    def read() -> Iterator[Frame]:
        number = -1
        for number, pixels in enumerate(first.pictures):
            yield Frame(pixels, number / fps)
        if number + 1 < (first.length or 0) - SPARE_FRAMES:
            raise InputError(f"{name} breaks off after {number + 1} of {first.length} frames.")

    return Recording(name, read, fps, first.length)


def open_camera(camera: str, settings: CameraSettings) -> Source:
    """By index, device path or `csi://N`."""
    if camera.startswith("csi://"):
        if not (sensor := camera.removeprefix("csi://")).isdecimal():
            raise InputError(f"Name a CSI camera by its number, as csi://0, not {camera!r}.")
        pipeline = capture.csi_pipeline(int(sensor), settings)
        return _captured(camera, partial(capture.connect_gstreamer, pipeline))
    if URL.match(camera):
        return open_source(camera, settings)
    device = capture.stable_device(camera)
    return _captured(device, partial(capture.connect_usb, device, settings))


def open_source(text: str, settings: CameraSettings, format: str | None = None) -> Source:
    path, fps = Path(text), settings.fps or DEFAULT_FPS
    is_file = os.path.isfile(text) or os.path.isdir(text)  # noqa: PTH112, PTH113 - Path's raise on a long name
    if text.startswith("csi://") or (DEVICE.match(text) and not is_file):
        return open_camera(text, settings)
    if settings.locks:
        raise InputError("--exposure, --gain and --white-balance need a USB or CSI camera.")
    if text == PIPE:
        if settings.size is None:
            raise InputError("Raw frames carry no size; state it, such as --size 1280x720.")
        return raw_source(sys.stdin.buffer, settings.size, format, fps)
    if settings.size:
        raise InputError("--size is for a camera, raw frames or the demo; this source has its own.")
    if is_file and path.is_dir():
        return folder_source(path, fps)
    if is_file and is_picture(path):
        return picture_source(path, fps)
    if settings.fps:
        raise InputError("--fps is for a camera, pictures or raw frames; this source has its own.")
    if is_file:
        return clip_source(path)
    if URL.match(text):
        return _captured(redact(text), partial(capture.connect_url, text))
    if "!" in text:
        return _captured(redact(text), partial(capture.connect_gstreamer, text))
    raise InputError(f"There is no file or folder {redact(text)}; check the name.")

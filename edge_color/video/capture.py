"""Connecting to cameras and network streams through OpenCV."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from edge_color.channels import Pixels
from edge_color.errors import InputError, UnavailableError
from edge_color.redaction import redact

log = logging.getLogger(__name__)

OPEN_SECONDS, READ_SECONDS = 10, 3
RAW_USB_BYTES = 24e6  # a second, the most that USB 2 carries for a camera
STABLE_NAMES = Path("/dev/v4l/by-id")
MANUAL_EXPOSURE, EXPOSURE_STEPS_A_MS = 1, 10  # V4L2's values
MAX_REPEATS = 30
# Argus has presets in place of a temperature: kelvin, roughly, to `wbmode`.
ARGUS_WHITES = {2700: 2, 3000: 4, 4000: 3, 5500: 5, 6500: 6, 7500: 8}
APPSINK = "videoconvert ! video/x-raw,format=BGR ! appsink max-buffers=1"


@dataclass(frozen=True)
class CameraSettings:
    size: tuple[int, int] | None = None
    fps: float | None = None
    exposure: float | None = None
    """Milliseconds."""
    gain: float | None = None
    white_balance: int | None = None
    """Kelvin."""

    @property
    def locks(self) -> bool:
        return (self.exposure, self.gain, self.white_balance) != (None, None, None)


class Connection(NamedTuple):
    pictures: Iterator[Pixels]
    """Ends when the source does, and then releases it."""
    fps: float | None
    length: int | None = None


def has_gstreamer() -> bool:
    return bool(re.search(r"GStreamer:\s+YES", cv2.getBuildInformation()))


def _open(target: Any, api: int, failure: str, parameters: tuple[int, ...] = ()) -> Any:
    # Both libraries print the address, password and all, when a connection fails.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    capture = cv2.VideoCapture(target, api, parameters)
    if not capture.isOpened():
        raise UnavailableError(failure)
    return capture


def _pictures(capture: Any, stamped: bool) -> Iterator[Pixels]:
    last, repeats = 0.0, 0
    try:
        while repeats < MAX_REPEATS and (picture := capture.read()[1]) is not None:
            # An unplugged camera can go on handing over its last buffer.
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) if stamped else 0
            last, repeats = stamp, repeats + 1 if 0 < stamp == last else 0
            if not repeats:
                yield cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
    finally:
        capture.release()


def _connection(capture: Any, stamped: bool = False) -> Connection:
    fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    known_fps = fps if 0 < fps <= 1000 else None
    return Connection(_pictures(capture, stamped), known_fps, int(count) if count > 1 else None)


def stable_device(camera: str) -> str:
    """A name under which the camera is found again, should it come back with another number."""
    if sys.platform != "linux":
        return camera
    device = Path(f"/dev/video{int(camera)}" if camera.isdecimal() else camera)
    links = STABLE_NAMES.glob("*") if device.parent == Path("/dev") else ()
    return str(next((link for link in links if link.resolve() == device), device))


def configure_usb(capture: Any, settings: CameraSettings) -> str:
    """Apply the settings, and describe what the camera granted."""
    width, height = settings.size or (640, 480)
    if width * height * 2 * (settings.fps or 30) > RAW_USB_BYTES:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if settings.size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    if settings.fps:
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
    manual = cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE
    locks = (
        ("exposure", settings.exposure, cv2.CAP_PROP_EXPOSURE, EXPOSURE_STEPS_A_MS, manual),
        ("gain", settings.gain, cv2.CAP_PROP_GAIN, 1, None),
        (
            "white balance",
            settings.white_balance,
            cv2.CAP_PROP_WB_TEMPERATURE,
            1,
            (cv2.CAP_PROP_AUTO_WB, 0),
        ),
    )
    code = (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
    granted = [
        f"{capture.get(cv2.CAP_PROP_FRAME_WIDTH):.0f}x{capture.get(cv2.CAP_PROP_FRAME_HEIGHT):.0f} "
        f"at {capture.get(cv2.CAP_PROP_FPS):g} fps in {code.decode('ascii', 'replace')}"
    ]
    for name, wanted, control, steps, automatic in locks:
        if wanted is None:
            continue
        if automatic:
            capture.set(*automatic)
        capture.set(control, round(wanted * steps))
        held = capture.get(control) / steps
        if held < 0 or (automatic and capture.get(automatic[0]) != automatic[1]):
            granted.append(f"{name} NOT locked, as it has no such control")
        else:
            asked = "" if abs(held - wanted) <= 0.5 / steps else f" (not the {wanted:g} asked for)"
            granted.append(f"{name} {held:g}{asked}")
    return ", ".join(granted)


def connect_usb(device: str, settings: CameraSettings) -> Connection:
    failure = (
        f"Cannot open the camera {device}; check that it is plugged in, not in use and that you "
        "may read it (`edge-color doctor` lists cameras)."
    )
    numbered = device.isdecimal()  # only off Linux
    api = cv2.CAP_ANY if numbered else cv2.CAP_V4L2
    capture = _open(int(device) if numbered else device, api, failure)
    log.info("%s gives %s.", device, configure_usb(capture, settings))
    return _connection(capture, stamped=not numbered)._replace(length=None)


def csi_pipeline(sensor: int, settings: CameraSettings) -> str:
    """Only numbers go into the text."""
    width, height = settings.size or (1280, 720)
    source = [f"nvarguscamerasrc sensor-id={sensor}"]
    if settings.exposure is not None:
        source.append('exposuretimerange="{0} {0}"'.format(round(settings.exposure * 1e6)))
    if settings.gain is not None:
        source.append(f'gainrange="{settings.gain:g} {settings.gain:g}"')
    if settings.exposure is not None or settings.gain is not None:
        source.append('ispdigitalgainrange="1 1" aelock=true')
    if (kelvin := settings.white_balance) is not None:
        nearest = min(ARGUS_WHITES, key=lambda preset: abs(preset - kelvin))
        source.append(f"wbmode={ARGUS_WHITES[nearest]} awblock=true")
    return (
        f"{' '.join(source)} ! video/x-raw(memory:NVMM),width={width},height={height},"
        f"framerate={round(settings.fps or 30)}/1 ! nvvidconv ! video/x-raw,format=BGRx ! {APPSINK}"
        " drop=true"
    )


def connect_gstreamer(pipeline: str) -> Connection:
    if not has_gstreamer():
        raise InputError(
            "This OpenCV has no GStreamer, which CSI cameras and pipelines need; use the system's "
            "(on a Jetson, JetPack's) and `pip uninstall opencv-python-headless`."
        )
    if "appsink" not in pipeline:
        pipeline = f"{pipeline} ! {APPSINK}"
    failure = f"GStreamer cannot start `{redact(pipeline)}`; try it with gst-launch-1.0."
    return _connection(_open(pipeline, cv2.CAP_GSTREAMER, failure))


def connect_url(url: str) -> Connection:
    timeouts = (
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_SECONDS * 1000),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, READ_SECONDS * 1000),
    )
    failure = f"Cannot open {redact(url)}; check the address, the password and the network."
    return _connection(_open(url, cv2.CAP_FFMPEG, failure, timeouts))

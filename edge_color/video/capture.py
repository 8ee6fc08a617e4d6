"""Connecting to cameras and GStreamer pipelines through OpenCV, which is imported on first use."""

import ctypes
import logging
import platform
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from edge_color.channels import Pixels
from edge_color.errors import InputError, UnavailableError
from edge_color.libraries import load
from edge_color.redaction import redact
from edge_color.video.v4l2 import csi_sensor, stable_device

log = logging.getLogger(__name__)

RAW_USB_BYTES = 24e6  # a second, the most that USB 2 carries for a camera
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
    return bool(re.search(r"GStreamer:\s+YES", load("cv2").getBuildInformation()))


def _open(target: Any, api: int, failure: str) -> Any:
    cv2 = load("cv2")
    # OpenCV prints a pipeline that fails, password and all.
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    capture = cv2.VideoCapture(target, api)
    if not capture.isOpened():
        raise UnavailableError(failure)
    return capture


def _pictures(capture: Any, stamped: bool, restore: Callable[[], None] | None) -> Iterator[Pixels]:
    cv2 = load("cv2")
    last, repeats = 0.0, 0
    try:
        while repeats < MAX_REPEATS and (picture := capture.read()[1]) is not None:
            # An unplugged camera can go on handing over its last buffer.
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) if stamped else 0
            last, repeats = stamp, repeats + 1 if 0 < stamp == last else 0
            if not repeats:
                yield cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
    finally:
        if restore:
            restore()
        capture.release()


def _connection(
    capture: Any, stamped: bool = False, restore: Callable[[], None] | None = None
) -> Connection:
    cv2 = load("cv2")
    fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    known_fps, length = fps if 0 < fps <= 1000 else None, int(count) if count > 1 else None
    return Connection(_pictures(capture, stamped, restore), known_fps, length)


def _set_mode(capture: Any, settings: CameraSettings) -> str:
    """Ask for the size and rate, and describe what the camera granted."""
    cv2 = load("cv2")
    width, height = settings.size or (640, 480)
    if width * height * 2 * (settings.fps or 30) > RAW_USB_BYTES:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if settings.size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    if settings.fps:
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
    code = (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
    return (
        f"{capture.get(cv2.CAP_PROP_FRAME_WIDTH):.0f}x{capture.get(cv2.CAP_PROP_FRAME_HEIGHT):.0f} "
        f"at {capture.get(cv2.CAP_PROP_FPS):g} fps in {code.decode('ascii', 'replace')}"
    )


def connect_usb(device: str, settings: CameraSettings) -> Connection:
    cv2 = load("cv2")
    from edge_color.video.controls import Controls

    failure = (
        f"Cannot open the camera {device}; check that it is plugged in, not in use and that you "
        "may read it (`edge-color doctor` lists cameras)."
    )
    numbered = device.isdecimal()  # only off Linux
    api = cv2.CAP_ANY if numbered else cv2.CAP_V4L2
    capture = _open(int(device) if numbered else device, api, failure)
    mode, controls = _set_mode(capture, settings), Controls(capture)
    locks = controls.lock(settings.exposure, settings.gain, settings.white_balance)
    log.info("%s gives %s.", device, ", ".join([mode, *locks]))
    return _connection(capture, not numbered, controls.restore)._replace(length=None)


def csi_pipeline(sensor: int, settings: CameraSettings) -> str:
    """Only numbers go into the text."""
    width, height = settings.size or (1280, 720)
    source = [f"nvarguscamerasrc sensor-id={sensor}"]
    if settings.exposure is not None:
        source.append('exposuretimerange="{0} {0}"'.format(round(settings.exposure * 1e6)))
    if settings.gain is not None:
        source.append(f'gainrange="{settings.gain:g} {settings.gain:g}"')
    if settings.exposure is not None or settings.gain is not None:
        # The ranges hold what was asked. `aelock` would freeze the rest on the very first frame.
        source.append('ispdigitalgainrange="1 1"')
    if (kelvin := settings.white_balance) is not None:
        nearest = min(ARGUS_WHITES, key=lambda preset: abs(preset - kelvin))
        source.append(f"wbmode={ARGUS_WHITES[nearest]} awblock=true")
    return (
        f"{' '.join(source)} ! video/x-raw(memory:NVMM),width={width},height={height},"
        f"framerate={round(settings.fps or 30)}/1 ! nvvidconv ! video/x-raw,format=BGRx ! {APPSINK}"
        " drop=true"
    )


def _send_printf_to_stderr() -> None:
    """NVIDIA's elements print notes with printf, which would land in the data on standard output.

    glibc lets `stdout` be assigned. Python writes to the file descriptor, and is not affected.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        stdout, stderr = (ctypes.c_void_p.in_dll(libc, name) for name in ("stdout", "stderr"))
        stdout.value = stderr.value


def connect_gstreamer(pipeline: str) -> Connection:
    if not has_gstreamer():
        raise InputError(
            "This OpenCV has no GStreamer, which CSI cameras and pipelines need; use the system's "
            "(on a Jetson, JetPack's) and `pip uninstall opencv-python-headless`."
        )
    if "appsink" not in pipeline:
        pipeline = f"{pipeline} ! {APPSINK}"
    failure = f"GStreamer cannot start `{redact(pipeline)}`; try it with gst-launch-1.0."
    _send_printf_to_stderr()
    return _connection(_open(pipeline, load("cv2").CAP_GSTREAMER, failure))


def camera(name: str, settings: CameraSettings) -> tuple[str, Callable[[], Connection]]:
    """The name to show for an index, a device file or `csi://N`, and how to connect to it."""
    if name.startswith("csi://"):
        if not (number := name.removeprefix("csi://")).isdecimal():
            raise InputError(f"Name a CSI camera by its number, as csi://0, not {name!r}.")
        sensor: int | None = int(number)
    else:
        name = stable_device(name)
        sensor = csi_sensor(name)
    if sensor is None:
        return name, partial(connect_usb, name, settings)
    return f"csi://{sensor}", partial(connect_gstreamer, csi_pipeline(sensor, settings))

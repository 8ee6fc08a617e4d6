"""What Linux says of a camera's device file, which OpenCV does not tell."""

import os
import re
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DEVICES = Path("/dev")
STABLE_NAMES = Path("/dev/v4l/by-id")
# Two requests from linux/videodev2.h, and the fields that we read of their structures.
QUERYCAP, CAPABILITY = 0x80685600, struct.Struct("16s32s56x")  # driver, card
ENUM_FMT, FORMAT = 0xC0405602, struct.Struct("II4x32s20x")  # index, type, description
VIDEO_CAPTURE = 1


class Device(NamedTuple):
    path: Path
    driver: str
    card: str
    formats: list[str]

    @property
    def needs_argus(self) -> bool:
        """A Jetson's bare sensor, whose Bayer data only Argus turns into a picture."""
        return self.driver == "tegra-video" and all("Bayer" in each for each in self.formats)


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace")


def describe(path: Path) -> Device:
    """Raises OSError if the file cannot be opened or is no video device."""
    from fcntl import ioctl  # Windows lacks the module

    file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        driver, card = map(_text, CAPABILITY.unpack(ioctl(file, QUERYCAP, bytes(CAPABILITY.size))))
        formats: list[str] = []
        with suppress(OSError):  # the driver refuses the index after its last format
            while True:
                answer = ioctl(file, ENUM_FMT, FORMAT.pack(len(formats), VIDEO_CAPTURE, b""))
                formats.append(_text(FORMAT.unpack(answer)[2]))
    finally:
        os.close(file)
    return Device(path, driver, card, formats)


def device_files() -> list[Path]:
    numbered = (path for path in DEVICES.glob("video*") if re.fullmatch(r"video\d+", path.name))
    return sorted(numbered, key=lambda path: int(path.name.removeprefix("video")))


def cameras() -> list[Device]:
    """Those that may be opened. A USB camera's second file carries metadata, and is left out."""
    found = []
    for path in device_files():
        with suppress(OSError):
            found.append(describe(path))
    return [device for device in found if device.formats]


def csi_sensor(device: str) -> int | None:
    """Argus's number for a device file that is a bare CSI sensor, and otherwise None."""
    sensors = [camera.path.resolve() for camera in cameras() if camera.needs_argus]
    path = Path(device).resolve()
    return sensors.index(path) if path in sensors else None


def stable_device(camera: str) -> str:
    """A name under which the camera is found again, should it come back with another number."""
    if sys.platform != "linux":
        return camera
    device = DEVICES / f"video{int(camera)}" if camera.isdecimal() else Path(camera)
    links = STABLE_NAMES.glob("*") if device.parent == DEVICES else ()
    return str(next((link for link in links if link.resolve() == device), device))

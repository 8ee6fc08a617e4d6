"""Locking a USB camera's exposure, gain and white balance, and giving them back."""

import atexit
import threading
from typing import Any

import cv2

MANUAL_EXPOSURE, EXPOSURE_STEPS_A_MS = 1, 10  # V4L2's values
# A guess at how long a webcam's automatic exposure takes to converge from a cold start.
SETTLE_SECONDS = 1.5


class Controls:
    """V4L2 keeps a control's value after the process ends, so each change is remembered."""

    def __init__(self, capture: Any) -> None:
        self._capture = capture
        self._original: dict[int, float] = {}
        self._closing = threading.Lock()
        atexit.register(self.restore)  # the thread that reads frames may be stuck in a read

    def _set(self, control: int, value: float) -> float:
        """Gives the value that the camera then holds, which is negative if it has no such one."""
        if (before := self._capture.get(control)) >= 0:
            self._original.setdefault(control, before)
            self._capture.set(control, value)
        return self._capture.get(control)

    def _hold(self, name: str, control: int, wanted: float, manual: bool, steps: int = 1) -> str:
        if not manual or (held := self._set(control, round(wanted * steps)) / steps) < 0:
            return f"{name} NOT locked, as it has no such control"
        asked = "" if abs(held - wanted) <= 0.5 / steps else f" (not the {wanted:g} asked for)"
        return f"{name} {held:g}{asked}"

    def _settle(self) -> None:
        frames = round(SETTLE_SECONDS * max(self._capture.get(cv2.CAP_PROP_FPS), 1))
        for _ in range(frames):
            if not self._capture.grab():
                break

    def lock(self, exposure: float | None, gain: float | None, kelvin: int | None) -> list[str]:
        """Describes what the camera granted."""
        granted = []
        if (exposure is None) != (gain is None):
            self._settle()  # manual mode freezes both, so the other must reach its level first
        if exposure is not None or gain is not None:
            manual = self._set(cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE) == MANUAL_EXPOSURE
        if exposure is not None:
            control = cv2.CAP_PROP_EXPOSURE
            granted.append(self._hold("exposure", control, exposure, manual, EXPOSURE_STEPS_A_MS))
        if gain is not None:
            granted.append(self._hold("gain", cv2.CAP_PROP_GAIN, gain, manual=True))
        if kelvin is not None:
            manual = self._set(cv2.CAP_PROP_AUTO_WB, 0) == 0
            granted.append(self._hold("white balance", cv2.CAP_PROP_WB_TEMPERATURE, kelvin, manual))
        return granted

    def restore(self) -> None:
        """Last change first, since a camera refuses a value once its automatic mode is back."""
        with self._closing:
            while self._original:
                self._capture.set(*self._original.popitem())
        atexit.unregister(self.restore)

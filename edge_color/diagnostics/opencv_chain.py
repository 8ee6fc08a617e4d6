"""The peer: how a colour is found with OpenCV alone, with every buffer reused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np

from edge_color.channels import Pixels
from edge_color.diagnostics.timing import Work, race
from edge_color.palette import Palette
from edge_color.threads import usable_cores


def hsv_range(palette: Palette, name: str, picture: Pixels) -> tuple[Any, Any]:
    """An HSV box round the class's pixels in a BGR picture, so that both find the same."""
    pixels = picture[::3, ::3].reshape(-1, 1, 3)
    label = palette.index(name)
    swatch = np.frombuffer(bytes.fromhex(palette.classes[label].swatch[1:])[::-1], np.uint8)
    own = pixels[palette.classify(pixels)[:, 0] == label]
    hsv = cv2.cvtColor(own if len(own) else swatch[None, None], cv2.COLOR_BGR2HSV)[:, 0]
    if np.ptp(hsv[:, 0]) > 90:  # one `inRange` cannot wrap round red, so it gets the larger side
        hsv = max(hsv[hsv[:, 0] < 90], hsv[hsv[:, 0] >= 90], key=len)
    low, high = np.percentile(hsv, (1, 99), axis=0).round()
    return low, high


class OpenCvChain:
    """Convert or swap, to HSV, `inRange`, `copyTo`. With no `conversion`, frames are BGR."""

    def __init__(
        self, shape: tuple[int, ...], box: tuple[Any, Any], conversion: int | None
    ) -> None:
        self._box, self._conversion = box, conversion
        self._image, self._hsv, self._white = (np.full(shape, 255, np.uint8) for _ in range(3))
        self.mask = np.empty(shape[:2], np.uint8)

    def filter(self, frame: Pixels) -> Pixels:
        if self._conversion is None:
            np.copyto(self._image, frame)
        else:
            cv2.cvtColor(frame, self._conversion, self._image)
        cv2.cvtColor(self._image, cv2.COLOR_BGR2HSV, self._hsv)
        cv2.inRange(self._hsv, *self._box, self.mask)
        cv2.copyTo(self._white, self.mask, self._image)
        return self._image

    def blobs(self, frame: Pixels) -> list[Any]:
        self.filter(frame)
        return self._contours()

    def blobs_only(self, frame: Any) -> list[Any]:
        """With no picture to make, RGB goes to HSV directly."""
        to_hsv = cv2.COLOR_RGB2HSV if self._conversion == cv2.COLOR_RGB2BGR else cv2.COLOR_BGR2HSV
        if self._conversion not in (None, cv2.COLOR_RGB2BGR):
            frame = cv2.cvtColor(frame, self._conversion, self._image)
        cv2.cvtColor(frame, to_hsv, self._hsv)
        cv2.inRange(self._hsv, *self._box, self.mask)
        return self._contours()

    def _contours(self) -> list[Any]:
        contours = cv2.findContours(self.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [(cv2.moments(each), cv2.boundingRect(each)) for each in contours]


@contextmanager
def best_threads(work: Work, seconds: float = 0.05) -> Iterator[int]:
    """Give OpenCV the thread count with which it does this work fastest."""
    before, times = cv2.getNumThreads(), {}
    try:
        for count in {min(count, usable_cores()) for count in (1, 2, 4, 8, 64)}:
            cv2.setNumThreads(count)
            times[count] = race({"": work}, seconds)[""].p50
        cv2.setNumThreads(best := min(times, key=times.__getitem__))
        yield best
    finally:
        cv2.setNumThreads(before)

"""Noticing raw YUV that is in another layout than its format says."""

import logging
from typing import Any

import numpy as np

from edge_color.formats import FORMATS, YUV, PixelFormat
from edge_color.kernels.frame import Frame

log = logging.getLogger(__name__)

CHECKED_FRAMES = (0, 30, 300)  # A camera's first frames may be black.
SAMPLED_ROWS = 32
# Layouts that differ only in whether U or V comes first look alike.
LOOKALIKES = (("yuyv",), ("uyvy",), ("nv12", "nv21"), ("i420", "yv12"))
# Limits on `_alternation`, which is 1 for noise and for a flat picture.
INTERLEAVED, SMOOTH = 1.5, 0.9


def _alternation(rows: Any) -> float:
    """How much more a byte differs from the next one than from the one after that.

    It is below 1 along one channel of a picture, and well above 1 where two channels take turns.
    """
    near, far = (np.abs(rows[:, gap:] - rows[:, :-gap]).mean() for gap in (1, 2))
    return (near + 0.05) / (far + 0.05)


def likely_formats(data: Any, height: int, width: int) -> tuple[str, ...]:
    """What a frame's bytes plainly are, or nothing if they could be anything."""

    def sample(first: int, count: int) -> Any:
        rows = data[first * width : (first + count) * width].reshape(count, width)
        return rows[:: count // SAMPLED_ROWS + 1].astype(np.int16)

    head = sample(0, height)
    if _alternation(head) > INTERLEAVED:
        even, odd = _alternation(head[:, ::2]), _alternation(head[:, 1::2])
        if min(even, odd) < SMOOTH and max(even, odd) >= 1:
            return LOOKALIKES[0 if even < odd else 1]
    elif _alternation(head) < SMOOTH:
        chroma = _alternation(sample(height, height // 2))
        return LOOKALIKES[2] if chroma > INTERLEAVED else LOOKALIKES[3] if chroma < SMOOTH else ()
    return ()


class LayoutCheck:
    """Looks at a few of a stream's frames, and warns at most once."""

    def __init__(self, pixel_format: PixelFormat) -> None:
        self._name, self._frames = pixel_format.name, 0
        own = [group for group in LOOKALIKES if pixel_format.packing in _packings(group)]
        self._expected = own[0] if own else None

    def step(self, frame: Frame) -> None:
        number, self._frames = self._frames, self._frames + 1
        if not (self._expected and number in CHECKED_FRAMES):
            return
        packing, height, width, _ = frame.layout
        if packing.encoding != YUV or not isinstance(frame.source, np.ndarray):
            return
        likely = (
            likely_formats(frame.source.ravel(), height, width) if min(height, width) > 8 else ()
        )
        if likely and likely != self._expected:
            log.warning(
                "The frames look like %s, not %s; if the picture is green and purple or striped, "
                "set the format to %s.",
                *(" or ".join(likely), self._name, likely[0]),
            )
        if likely:
            self._expected = None


def _packings(names: tuple[str, ...]) -> list[Any]:
    return [FORMATS[name].packing for name in names]

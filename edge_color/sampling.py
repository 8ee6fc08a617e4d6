"""How the order and light estimators see a frame, whatever its format and wherever it lies."""

from collections.abc import Callable
from typing import Protocol

from edge_color.channels import Pixels


class FrameSampler(Protocol):
    """Valid until the frame's buffer is reused. What it gives is in host memory, and a copy.

    Channels are in the frame's own order, and BGR for a YUV frame.
    """

    @property
    def is_yuv(self) -> bool: ...

    def thumbnail(self, size: int) -> Callable[[], Pixels]:
        """Copy what a size x size thumbnail needs. The result finishes it, on any thread."""

    def rows(self, count: int) -> Pixels:
        """`count` evenly spaced rows, with every pixel exactly as it is."""

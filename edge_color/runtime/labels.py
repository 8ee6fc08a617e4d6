"""Text on a picture, placed where it hides nothing.

Pillow draws it, since OpenCV 4 draws only ASCII.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge_color.channels import Pixels

# DejaVu Sans, cut down to the Latin, Greek and Cyrillic scripts. Pillow's own font lacks accents.
FONT = Path(__file__).parent.parent / "assets" / "font" / "DejaVuSans-Latin.ttf"

Box = tuple[int, int, int, int]
Color = tuple[int, ...]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size)


@lru_cache(maxsize=256)
def render(text: str, size: int, color: Color) -> Pixels:
    """Black text on a plate of `color`."""
    text, font, margin = unicodedata.normalize("NFC", text), _font(size), size // 4
    width, height = round(font.getlength(text)) + 2 * margin, sum(font.getmetrics()) + margin // 2
    plate = Image.new("RGB", (width, height), color)
    ImageDraw.Draw(plate).text((margin, margin // 2), text, "black", font)
    return np.asarray(plate)


def _places_outside(box: Box, width: int, height: int) -> Iterator[tuple[int, int]]:
    left, top, right, bottom = box
    for y in (top - height, bottom):
        yield from ((left, y), (right - width, y))
    for x in (right, left - width):
        yield from ((x, top), (x, bottom - height))


class Labeller:
    """Remembers which parts of a picture are taken, by labels and by `reserve`."""

    def __init__(self, image: Pixels, size: int) -> None:
        self._image, self._size = image, size
        self._taken = np.zeros(image.shape[:2], bool)

    def reserve(self, box: Box) -> None:
        left, top, right, bottom = (max(side, 0) for side in box)
        self._taken[top:bottom, left:right] = True

    def beside(self, box: Box, text: str, color: Color) -> bool:
        """Put a label against the outside of a box, if there is room."""
        plate = render(text, self._size, color)
        height, width = plate.shape[:2]
        spare_x, spare_y = self._image.shape[1] - width, self._image.shape[0] - height
        for x, y in _places_outside(box, width, height) if min(spare_x, spare_y) >= 0 else ():
            x, y = min(max(x, 0), spare_x), min(max(y, 0), spare_y)
            window = np.s_[y : y + height, x : x + width]
            if not self._taken[window].any():
                self._image[window], self._taken[window] = plate, True
                return True
        return False

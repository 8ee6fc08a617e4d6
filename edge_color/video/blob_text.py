"""Writing blobs as text in compiled code, since a frame can have tens of thousands."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from edge_color.jit import compiled

NUMBERS = 7  # area, centre and box
MAX_DIGITS = 10  # an area has up to nine, and a centre five, a point and three
ZERO, POINT = b"0."


@register_jitable(_nrt=False)
def _put_piece(text: Any, at: int, pieces: Any, starts: Any, index: int) -> int:
    for source in range(starts[index], starts[index + 1]):
        text[at] = pieces[source]
        at += 1
    return at


@register_jitable(_nrt=False)
def _put_digits(text: Any, at: int, value: int, count: int) -> int:
    """Write at least `count` digits."""
    digits, rest = 1, value
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    end = at + max(digits, count)
    for place in range(end - 1, at - 1, -1):
        text[place], value = ZERO + value % 10, value // 10
    return end


@register_jitable(_nrt=False)
def _put_decimal(text: Any, at: int, value: float) -> int:
    """To three places, with no zeros at the end but that of a whole number."""
    thousandths = int(np.rint(value * 1000))
    at = _put_digits(text, at, thousandths // 1000, 1)
    text[at] = POINT
    end = _put_digits(text, at + 1, thousandths % 1000, 3)
    while end > at + 2 and text[end - 1] == ZERO:
        end -= 1
    return end


@compiled
def _write_rows(regions: Any, pieces: Any, starts: Any, text: Any) -> int:
    at = 0
    for each in regions:
        at = _put_piece(text, at, pieces, starts, NUMBERS + each.code - 1)
        at = _put_piece(text, _put_digits(text, at, each.area, 1), pieces, starts, 0)
        for index, total in enumerate((each.sum_x, each.sum_y)):
            at = _put_decimal(text, at, total / each.area)
            at = _put_piece(text, at, pieces, starts, 1 + index)
        for index, side in enumerate((each.left, each.top, each.right, each.bottom)):
            at = _put_piece(text, _put_digits(text, at, side, 1), pieces, starts, 3 + index)
    return at


@lru_cache(maxsize=8)
def _packed(heads: tuple[str, ...], separators: tuple[str, ...]) -> tuple[Any, Any, int]:
    """The pieces end to end, where each starts, and the most bytes that a row can take."""
    pieces = [each.encode(errors="replace") for each in (*separators, *heads)]
    starts = np.cumsum([0, *map(len, pieces)])
    longest = starts[NUMBERS] + max(map(len, pieces)) + NUMBERS * MAX_DIGITS
    return np.frombuffer(b"".join(pieces), np.uint8), starts, int(longest)


def blob_rows(regions: Any, heads: Sequence[str], separators: tuple[str, ...]) -> memoryview:
    """For each region, its class's head, then each of the seven numbers with its separator."""
    pieces, starts, longest = _packed(tuple(heads), separators)
    text = np.empty(len(regions) * longest, np.uint8)
    return text.data[: _write_rows(regions, pieces, starts, text)]

"""The order in which a picture's last decoder wrote it, read from its bytes.

A picture decoded from 8-bit YCbCr can hold only colours whose Cb and Cr are whole numbers.
Converted back in the right order, its chroma lies near them; in any other it is spread evenly.
Editing the colours wipes this fingerprint, and a swap made before the last encoding leaves none.
"""

from typing import Any

import numpy as np
from numba import float32, int16, int64

from edge_color.channels import ORDERS, Pixels
from edge_color.jit import compiled

ROWS, PAIRS_PER_ROW = 80, 224
MAX_COLOURS = 1536
MAX_WEIGHT = 16
"""A common colour counts for more than a stray one, but one flat area must not decide alone."""
LUMA_WEIGHTS = ((0.299, 0.114), (0.2126, 0.0722))
"""Of red and blue, in BT.601 and BT.709."""
CHROMA_SCALES = (1, 224 / 255)
"""Full range and limited range."""
TURN = 1 << 16
"""One step of chroma as a 16-bit phase, so that overflow drops the whole part."""


def _chroma_weights(order: str) -> list[Any]:
    """Cb and Cr of each YCbCr standard, as weights of channels 0 and 2 less channel 1."""
    standards = []
    for red, blue in LUMA_WEIGHTS:
        luma = np.array([{"r": red, "g": 1 - red - blue, "b": blue}[each] for each in order])
        cb = (np.eye(3)[order.index("b")] - luma) / (2 - 2 * blue)
        cr = (np.eye(3)[order.index("r")] - luma) / (2 - 2 * red)
        standards += [scale * np.array([cb[::2], cr[::2]]) for scale in CHROMA_SCALES]
    return standards


_WEIGHTS = np.rint(np.array([_chroma_weights(order) for order in ORDERS]) * TURN).astype(np.int32)


@compiled
def _tinted(rows: Any, y: int, x: int, first: int, last: int) -> bool:
    middle = int64(rows[y, x, 1])
    return rows[y, x, 0] - middle == first and rows[y, x, 2] - middle == last


@compiled
def _colours(rows: Any, only_flat: bool) -> tuple[Any, Any, Any]:
    """The distinct pairs of channel differences among unclipped pixels, and a weight for each."""
    height, width = rows.shape[:2]
    counts = np.zeros((256, 256), np.uint8)
    first, last = np.empty(MAX_COLOURS, np.int16), np.empty(MAX_COLOURS, np.int16)
    found = 0
    for turn in range(height):
        y = turn * 37 % height  # out of sequence, so that the top rows do not fill the list
        for x in range(0, width - 2, max(1, width // PAIRS_PER_ROW)):
            a, b, c = int64(rows[y, x, 0]), int64(rows[y, x, 1]), int64(rows[y, x, 2])
            i, j = a - b + 128, c - b + 128
            if min(a, b, c) == 0 or max(a, b, c) == 255 or (i | j) & ~255:
                continue
            if only_flat and not (
                _tinted(rows, y, x + 1, a - b, c - b) and _tinted(rows, y, x + 2, a - b, c - b)
            ):
                continue
            if counts[i, j] == 0 and found < MAX_COLOURS:
                first[found], last[found] = a - b, c - b
                found += 1
            counts[i, j] = min(counts[i, j] + 1, MAX_WEIGHT)
        if found == MAX_COLOURS:
            break
    weights = np.empty(found, np.int16)
    for k in range(found):
        weights[k] = counts[first[k] + 128, last[k] + 128]
    return first[:found], last[:found], weights


@compiled
def _sine(phase: Any) -> Any:
    """A parabola for each half wave, with a peak of 1024. It is near enough, and vectorises."""
    signed = int64(int16(phase)) >> 6
    return signed * (512 - abs(signed)) >> 6


@compiled
def _coherence(first: Any, last: Any, weights: Any, chroma: Any) -> Any:
    """|sum of w exp(2 pi i C)|^2 / sum of w^2, which forgives a decoder's constant bias."""
    total = 1.0
    for weight in weights:
        total += float32(weight) ** 2
    found = np.empty(len(chroma))
    for h in range(len(chroma)):
        real = imaginary = 0
        for k in range(len(weights)):
            phase = first[k] * chroma[h, 0] + last[k] * chroma[h, 1]
            real += weights[k] * _sine(phase + TURN // 4)
            imaginary += weights[k] * _sine(phase)
        found[h] = ((real / 1024) ** 2 + (imaginary / 1024) ** 2) / total
    return found


def fingerprint_scores(rows: Pixels) -> dict[str, float]:
    """For each order, how near whole numbers the chroma lies. Chance gives about 2.

    The worse of Cb and Cr counts, since a white balance can line up one of them by accident. Flat
    areas are also scored alone, since they survive resizing.
    """
    chroma = _WEIGHTS.reshape(-1, 2)
    found = [_coherence(*_colours(rows, only_flat), chroma) for only_flat in (False, True)]
    by_standard = np.reshape(found, (2, *_WEIGHTS.shape[:-1])).min(axis=-1)
    return dict(zip(ORDERS, by_standard.max(axis=(0, 2)).tolist(), strict=True))

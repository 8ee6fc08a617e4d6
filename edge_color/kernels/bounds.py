"""Cheap bounds on the chosen colours, which spare most pixels a look-up in the table.

A pixel's measures are its three samples as signed bytes, and then sums and differences of those,
clamped to a byte. A shaded colour is long in the samples but narrow in their differences. It is
narrower still within one slice of brightness, so there are bounds for each range of slices.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from edge_color.channels import Pixels
from edge_color.jit import compiled

SLICE_BITS = 4
SLICES = 256 >> SLICE_BITS


class Measures(NamedTuple):
    brightness: int
    """The sample by which colours are sliced."""
    sums: tuple[tuple[int, int, int], ...]
    """Each further measure is `measures[i] + sign * measures[j]`, for one `(i, j, sign)` here."""
    quick: tuple[int, ...]
    """The measures that are tested first, against the bounds of all slices together."""

    @property
    def total(self) -> int:
        return 3 + len(self.sums)


RGB_MEASURES = Measures(
    1, ((0, 1, -1), (1, 2, -1), (2, 0, -1), (3, 4, -1), (4, 5, -1), (5, 3, -1)), (3, 4, 5)
)
YUV_MEASURES = Measures(0, ((1, 2, -1), (1, 2, 1)), (1, 2, 3, 4))


@compiled
def _fill_extremes(
    words: Any, places: Any, brightness: int, sums: Any, low: Any, high: Any
) -> None:
    """Every measure is monotonic along the table's first axis, so a stretch's ends suffice."""
    stretch = 1 << SLICE_BITS if places[brightness] == 0 else 64  # It lies within one slice.
    values = np.empty(3 + len(sums), np.int64)
    for word in range(len(words)):
        for start in range(0, 64 if words[word] else 0, stretch):
            part = words[word] >> np.uint64(start) << np.uint64(64 - stretch)
            first = np.int64(trailing_zeros(part)) - (64 - stretch)
            last = stretch - 1 - np.int64(leading_zeros(part))
            for end in range(2 if part else 0):
                colour = 64 * word + start + (last if end else first)
                for k in range(3):
                    values[k] = (colour >> 8 * places[k] & 255) - 128
                for k in range(len(sums)):
                    total = values[sums[k, 0]] + sums[k, 2] * values[sums[k, 1]]
                    values[3 + k] = min(max(total, -128), 127)
                own = values[brightness] + 128 >> SLICE_BITS
                for k in range(len(values)):
                    low[own, k], high[own, k] = (
                        min(low[own, k], values[k]),
                        max(high[own, k], values[k]),
                    )


def bounds_of(bits: Pixels, places: tuple[int, ...], measures: Measures) -> NDArray[np.uint32]:
    """At [first slice, last slice, measure]: the least value, and the span above it.

    Each is a byte, four times over, which loads into a vector in one instruction. Slices with no
    colour ask for every measure to be 127, and no pixel can meet that.
    """
    low, high = (np.full((SLICES, measures.total), start) for start in (127, -128))
    if bits.any():
        sums = np.array(measures.sums)
        _fill_extremes(bits.view(np.uint64), places, measures.brightness, sums, low, high)
    included = np.triu(np.ones((SLICES, SLICES), bool))[..., None]
    low = np.minimum.accumulate(np.where(included, low, 127), axis=1)
    high = np.maximum.accumulate(np.where(included, high, -128), axis=1)
    pairs = np.stack([low, np.maximum(high - low, 0)], axis=-1)
    return (pairs & 255).astype(np.uint32) * np.uint32(0x01010101)

"""The median of a mask on the CPU: a majority vote, with the border repeated as in OpenCV."""

from typing import Any

import numpy as np
from numba import int64, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable

from edge_color.jit import compiled
from edge_color.kernels.bands import BandPool, finish_bands, take_band
from edge_color.kernels.matches import WORD, HostMatches
from edge_color.kernels.pixels import clamp, commonest_code
from edge_color.kernels.vectors import Integer, Vector


@intrinsic
def _slide(typing: Any, counts: Any, entering: Any, leaving: Any) -> Any:
    """Move 64 column counts down a row. A set bit widens to -1."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        entering, leaving = (Vector.of_bits(builder, word) for word in arguments[1:])
        (Vector.load(builder, arguments[0], WORD) - entering + leaving).store(arguments[0])

    return types.void(types.int64, types.uint64, types.uint64), emit


@intrinsic
def _vote(typing: Any, counts: Any, size: Any) -> Any:
    """For 64 pixels, add `size` neighbouring column counts and tell whether most are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counts, size = arguments
        total = cgutils.alloca_once_value(builder, Vector.load(builder, counts, WORD).value)
        with cgutils.for_range(builder, size, start=Integer(64)(1)) as loop:
            more = Vector.load(builder, builder.add(counts, loop.index), WORD)
            builder.store((more + Vector(builder, builder.load(total))).value, total)
        half = builder.trunc(builder.lshr(builder.mul(size, size), Integer(64)(1)), Integer(8))
        votes = Vector(builder, builder.load(total))
        return votes.compare(">", Vector.splat(builder, half, WORD)).bitmask()

    return types.uint64(types.int64, types.int64), emit


@register_jitable(_nrt=False)
def _move_window(bits: Any, entering: int, leaving: int, counts: int, occupied: Any) -> None:
    """`occupied` counts, for each word, the window's rows in which it has a bit set."""
    for word in range(bits.shape[1]):
        new, old = bits[entering, word], bits[leaving, word] if leaving >= 0 else np.uint64(0)
        if new != old:
            _slide(counts + word * WORD, new, old)
            occupied[word] += np.int64(new != 0) - np.int64(old != 0)


@compiled
def _majority(
    counters: Any, is_caller: bool, bits: Any, width: int, size: int, search: Any, cleaned: Any
) -> bool:
    (height, words), reach, done = bits.shape, size // 2, 0
    while True:
        first, last = take_band(counters, height, width)
        if first >= last:
            return finish_bands(counters, done, height, is_caller)
        done += last - first
        counts, occupied = np.zeros(words * WORD + size, np.uint8), np.zeros(words, np.int64)
        start = np.int64(counts.ctypes.data)
        for y in range(first - size + 1, last):
            leaving = max(y - reach - 1, 0) if y > first else -1
            _move_window(bits, clamp(y + reach, height - 1), leaving, start + reach, occupied)
            if y < first:
                continue
            for x in range(reach):
                counts[x], counts[reach + width + x] = counts[reach], counts[reach + width - 1]
            for word in range(words):
                # Most of a window lies within its centre's word, so an empty word cannot win.
                votes = _vote(start + word * WORD, size) if occupied[word] else np.uint64(0)
                cleaned[y, word] = votes & search[min(y, len(search) - 1), word]


@compiled
def _codes_after(before: Any, codes: Any, after: Any, width: int, size: int, kept: Any) -> None:
    for y in range(len(codes)):
        for x in range(codes.shape[1]):
            kept[y, x] = codes[y, x]
        for word in range(before.shape[1]):
            changed = before[y, word] ^ after[y, word]
            while changed:
                x = word * WORD + int64(trailing_zeros(changed))
                kept[y, x] = 0 if codes[y, x] else commonest_code(codes, width, y, x, size // 2)
                changed &= changed - np.uint64(1)


def median(pool: BandPool, matches: HostMatches, size: int, search: Any) -> HostMatches:
    bits, codes, width = matches.bits, matches.codes, matches.width
    cleaned = HostMatches.empty(len(bits), width, len(codes) > 0)
    pool.run(_majority, bits.nbytes * size // 2, bits, width, size, search, cleaned.bits)
    if len(codes):
        _codes_after(bits, codes, cleaned.bits, width, size, cleaned.codes)
    return cleaned

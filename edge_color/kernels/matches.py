"""Which pixels are in a chosen class: the pass's result, from which mask and regions are made."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from edge_color.channels import Pixels
from edge_color.jit import compiled
from edge_color.kernels.regions import RUN
from edge_color.kernels.vectors import Vector

WORD = 64
_NO_CODES = np.empty((0, 0), np.uint8)
_ONE, _LAST = np.uint64(1), np.uint64(WORD - 1)  # numba makes a float of uint64 with int64


class Matches(Protocol):
    """A pixel's code is 0, or 1 + its class's place among the chosen ones."""

    @property
    def nbytes(self) -> int: ...

    def mask(self) -> Any:
        """255 where the code is not 0."""

    def look_up(self, table: Any) -> Any:
        """`table[code]` for every pixel. Where one class is chosen, 255 stands for the code 1."""

    def runs(self) -> Any:
        """Each stretch of a row that has one code other than 0, in reading order, on the host."""

    def on_host(self) -> "HostMatches": ...


def pack_bits(plane: NDArray[Any]) -> NDArray[np.uint64]:
    """A bit for each element that is not 0. Rows are padded with zeros to whole words."""
    height, width = plane.shape
    packed = np.zeros((height, -(-width // WORD) * 8), np.uint8)
    packed[:, : -(-width // 8)] = np.packbits(plane, axis=1, bitorder="little")
    return packed.view(np.uint64)


@dataclass(eq=False)
class HostMatches:
    """A bit a pixel is an eighth of a mask to write, and to read again for runs."""

    bits: NDArray[np.uint64]
    codes: Pixels
    """Padded like `bits`. It is empty where one class is chosen."""
    width: int

    @classmethod
    def empty(cls, height: int, width: int, several: bool) -> "HostMatches":
        words = -(-width // WORD)
        codes = np.empty((height, words * WORD), np.uint8) if several else _NO_CODES
        return cls(np.empty((height, words), np.uint64), codes, width)

    @classmethod
    def of_codes(cls, codes: Pixels, several: bool) -> "HostMatches":
        width = codes.shape[1]
        padded = np.pad(codes, ((0, 0), (0, -width % WORD))) if several else _NO_CODES
        return cls(pack_bits(codes), np.ascontiguousarray(padded), width)

    @property
    def nbytes(self) -> int:
        return self.bits.nbytes + self.codes.nbytes

    def mask(self) -> Pixels:
        size = len(self.bits) * self.width
        mask = np.empty(size + WORD, np.uint8)
        _fill_mask(self.bits, self.width, mask)
        return mask[:size].reshape(-1, self.width)

    def look_up(self, table: Any) -> Any:
        return _look_up(table, self.codes if len(self.codes) else self.mask(), self.width)

    def runs(self) -> Any:
        return _find_runs(self.bits, self.codes, self.width)

    def on_host(self) -> "HostMatches":
        return self


@intrinsic
def _store_bytes(typing: Any, word: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        Vector.of_bits(builder, arguments[0]).store(arguments[1])

    return types.void(types.uint64, types.int64), emit


@compiled
def _fill_mask(bits: Any, width: int, mask: Any) -> None:
    """A row's last word runs on into the next row, which then overwrites it."""
    for y in range(bits.shape[0]):
        for word in range(bits.shape[1]):
            _store_bytes(bits[y, word], np.int64(mask.ctypes.data) + y * width + word * WORD)


@compiled
def _look_up(table: Any, codes: Any, width: int) -> Any:
    found = np.empty((len(codes), width), table.dtype)
    for y in range(len(codes)):
        for x in range(width):
            found[y, x] = table[codes[y, x]]
    return found


@intrinsic
def _changes(typing: Any, address: Any, before: Any) -> Any:
    """A bit for each of 64 bytes, set where the byte differs from the one before it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        here = Vector.load(builder, arguments[0], WORD)
        previous = here.pick([WORD, *range(WORD - 1)], Vector.splat(builder, arguments[1], WORD))
        return here.compare("!=", previous).bitmask()

    return types.uint64(types.int64, types.uint8), emit


@intrinsic
def _count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


@register_jitable(_nrt=False)
def _edges(bits: Any, codes: Any, y: int, word: int) -> tuple[Any, Any]:
    """A bit for each pixel of this word at which a run starts, and for each just past a run."""
    here = bits[y, word]
    before = here << _ONE | (bits[y, word - 1] >> _LAST if word else np.uint64(0))
    changes = here ^ before
    if len(codes) and here:
        address = np.int64(codes.ctypes.data) + y * codes.shape[1] + word * WORD
        changes |= _changes(address, codes[y, max(word * WORD - 1, 0)])
    return changes & here, changes & before


@compiled
def _find_runs(bits: Any, codes: Any, width: int) -> Any:
    height, words = bits.shape
    counts, total = np.zeros(height, np.int64), 0
    for y in range(height):
        anything = np.uint64(0)
        for word in range(words):
            anything |= bits[y, word]
        for word in range(words if anything else 0):
            counts[y] += _count_bits(_edges(bits, codes, y, word)[0])
        total += counts[y]
    runs = np.empty(total, RUN)
    started = 0
    for y in range(height):
        ended = started
        for word in range(words if counts[y] else 0):
            starts, ends = _edges(bits, codes, y, word)
            while starts:
                run, x = runs[started], word * WORD + np.int64(trailing_zeros(starts))
                run.y, run.start, run.end, run.code = y, x, width, codes[y, x] if len(codes) else 1
                started, starts = started + 1, starts & (starts - _ONE)
            while ends:
                runs[ended].end = word * WORD + np.int64(trailing_zeros(ends))
                ended, ends = ended + 1, ends & (ends - _ONE)
    return runs

"""The kernels. They see every picture as rows of bytes, and also as words where it is aligned.

They classify by the same table as the CPU. Where one class is chosen its code here is 255, so that
the plane of codes is also the mask.
"""

from collections.abc import Callable
from typing import Any

from numba import cuda, int64
from numba.extending import register_jitable

from edge_color.formats import RGB
from edge_color.jit import cached
from edge_color.kernels.pixels import clamp, commonest_code, painted, read_pixel, tap

BLOCK = (32, 4)
GROUP = 4  # Pixels a thread: three whole words, so that a warp reads 384 adjoining bytes.
PIXEL, WORD = 0xFFFFFF, 0xFFFFFFFF


def kernel(function: Callable[..., Any]) -> Any:
    return cached(cuda.jit, function)


def launch(program: Any, columns: int, rows: int, stream: Any, *arguments: Any) -> None:
    program[(-(-columns // BLOCK[0]), -(-rows // BLOCK[1])), BLOCK, stream](*arguments)


@register_jitable
def _search_bits(search: Any, y: int, x: int) -> int:
    """The bits of pixel `x` and of those after it in the same byte."""
    return int64(search[clamp(y, search.shape[0] - 1), x >> 3]) >> (x & 7)


@register_jitable
def _shade(pixel: int, searched: int, table: Any, constants: Any) -> tuple[int, int]:
    """A packed pixel reordered and painted, and its code."""
    (bits, codes), (shifts, low, high, shuffle, paint) = table, constants
    a, b, c, code = pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255, 0
    inside = low[0] <= a <= high[0] and low[1] <= b <= high[1] and low[2] <= c <= high[2]
    if inside and searched & 1 and bits.shape[0] > 1:
        index = a << shifts[0] | b << shifts[1] | c << shifts[2]
        if int64(bits[index >> 3]) >> (index & 7) & 1:
            code = int64(codes[index]) if codes.shape[0] > 1 else 255
    a, b, c = pixel >> shuffle[0] & 255, pixel >> shuffle[1] & 255, pixel >> shuffle[2] & 255
    return painted(a | b << 8 | c << 16, -1 if code else 0, paint[0], paint[1]) & PIXEL, code


@register_jitable
def _packed(planes: Any, layout: Any, y: int, x: int) -> int:
    a, b, c = read_pixel(planes, layout, y, clamp(x, layout[2] - 1))
    return a | b << 8 | c << 16


@register_jitable
def _read_group(planes: Any, words: Any, wide: bool, layout: Any, y: int, group: int) -> Any:
    encoding, step, x = layout[0][0], layout[0][3][0], GROUP * group
    if wide and encoding == RGB:
        at = step * group
        u, v, w = int64(words[y, at]), int64(words[y, at + 1]), int64(words[y, at + 2])
        if step == 4:
            return u, v, w, int64(words[y, at + 3])
        return u, u >> 24 | v << 8, v >> 16 | w << 16, w >> 8
    return (
        _packed(planes, layout, y, x),
        _packed(planes, layout, y, x + 1),
        _packed(planes, layout, y, x + 2),
        _packed(planes, layout, y, x + 3),
    )


@kernel
def fused_pass(
    planes: Any,
    layout: Any,
    targets: Any,
    words: Any,
    flags: Any,
    search: Any,
    table: Any,
    constants: Any,
) -> None:
    """`words` are the first plane and the two targets, seen as words if `wide` is set."""
    group, y = cuda.grid(2)
    (wide, picture), x = flags, GROUP * group
    if y >= layout[1] or x >= layout[2]:
        return
    searched, pixels = _search_bits(search, y, x), (0, 0, 0, 0)
    if picture or searched & 15:
        pixels = _read_group(planes, words[0], wide, layout, y, group)
    p0, c0 = _shade(pixels[0], searched, table, constants)
    p1, c1 = _shade(pixels[1], searched >> 1, table, constants)
    p2, c2 = _shade(pixels[2], searched >> 2, table, constants)
    p3, c3 = _shade(pixels[3], searched >> 3, table, constants)
    if wide:
        _, image_words, code_words = words
        code_words[y, group] = c0 | c1 << 8 | c2 << 16 | c3 << 24
        if picture:
            image_words[y, 3 * group] = (p0 | p1 << 24) & WORD
            image_words[y, 3 * group + 1] = (p1 >> 8 | p2 << 16) & WORD
            image_words[y, 3 * group + 2] = (p2 >> 16 | p3 << 8) & WORD
        return
    image, codes = targets
    for pixel, code in ((p0, c0), (p1, c1), (p2, c2), (p3, c3)):
        if x < layout[2]:
            codes[y, x] = code
            for channel in range(3 if picture else 0):
                image[y, 3 * x + channel] = pixel >> 8 * channel & 255
        x += 1


@kernel
def median(before: Any, size: int, search: Any, after: Any) -> None:
    x, y = cuda.grid(2)
    height, width = before.shape
    if y >= height or x >= width:
        return
    reach, votes, code = size // 2, 0, 0
    for row in range(y - reach, y + reach + 1):
        for column in range(x - reach, x + reach + 1):
            votes += 1 if before[clamp(row, height - 1), clamp(column, width - 1)] else 0
    if 2 * votes > size * size and _search_bits(search, y, x) & 1:
        code = int64(before[y, x]) if before[y, x] else commonest_code(before, width, y, x, reach)
    after[y, x] = code


@kernel
def paint(codes: Any, keep: int, fill: int, image: Any) -> None:
    x, y = cuda.grid(2)
    if y < codes.shape[0] and x < codes.shape[1] and (codes[y, x] or not keep):
        for at in range(3 * x, 3 * x + 3):
            image[y, at] = painted(int64(image[y, at]), -1 if codes[y, x] else 0, keep, fill) & 255


@kernel
def find_runs(codes: Any, several: bool, counts: Any, firsts: Any, runs: Any) -> None:
    """A thread scans a row. It counts the runs, and writes them from `firsts[y]` if they fit."""
    y, other = cuda.grid(2)
    if y >= codes.shape[0] or other:
        return
    width, at, previous, start = codes.shape[1], int64(firsts[y]), 0, 0
    for x in range(width + 1):
        code = int64(codes[y, x]) if x < width else 0
        if code != previous:
            if previous and at < runs.shape[0]:
                runs[at, 0], runs[at, 1], runs[at, 2] = y, start, x
                runs[at, 3] = previous if several else 1
            at, previous, start = at + (1 if previous else 0), code, x
    counts[y] = at - firsts[y]


@kernel
def sample(planes: Any, layout: Any, picked: Any) -> None:
    j, i = cuda.grid(2)
    rows, columns, _ = picked.shape
    if i < rows and j < columns:
        y, x = tap(i, rows, layout[1]), tap(j, columns, layout[2])
        picked[i, j, 0], picked[i, j, 1], picked[i, j, 2] = read_pixel(planes, layout, y, x)


@kernel
def look_up(table: Any, codes: Any, found: Any) -> None:
    x, y = cuda.grid(2)
    if y < codes.shape[0] and x < codes.shape[1]:
        found[y, x] = table[codes[y, x]]

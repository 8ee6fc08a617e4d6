"""Per-pixel arithmetic that the CPU and CUDA kernels share.

The functions without a branch serve whole numbers and the CPU pass's vectors alike.
"""

from typing import Any

from numba import int64
from numba.extending import register_jitable

from edge_color.formats import RGB565, YUV, YUV_BITS

MAX_MEDIAN = 15  # The count of a window's pixels must fit in a byte.


@register_jitable
def decode_yuv(y: Any, u: Any, v: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Blue, green and red before clamping, from luma above black and chroma about zero."""
    luma = y * weights[1] + (1 << (YUV_BITS - 1))
    return (
        (luma + u * weights[2]) >> YUV_BITS,
        (luma + (u * weights[3] + v * weights[4])) >> YUV_BITS,
        (luma + v * weights[5]) >> YUV_BITS,
    )


@register_jitable
def decode_rgb565(low: Any, high: Any) -> tuple[Any, Any, Any]:
    """Blue, green and red from a pixel's two bytes. As in OpenCV, their lowest bits are 0."""
    return (low & 0x1F) << 3, (high & 0x07) << 5 | low >> 3 & 0x1C, high & 0xF8


@register_jitable
def painted(pixel: Any, hit: Any, keep: Any, fill: Any) -> Any:
    """Every paint mode. `hit`, `keep` and `fill` are all ones or all zeros."""
    return (pixel & (hit | keep)) | (hit & fill)


@register_jitable
def clamp(value: int, last: int) -> int:
    """Without `min` and `max`, which numba 0.68 cannot compile for CUDA."""
    return 0 if value < 0 else last if value > last else value


@register_jitable
def read_pixel(planes: Any, layout: Any, y: int, x: int) -> tuple[int, int, int]:
    """One pixel, with YUV and RGB565 decoded to BGR. `planes` has a plane for each sample."""
    (encoding, _, offsets, steps, x_shift, y_shift), _, _, yuv = layout
    row, column = y >> y_shift, x >> x_shift
    a = int64(planes[0][y, offsets[0] + steps[0] * x])
    b = int64(planes[1][row, offsets[1] + steps[1] * column])
    c = int64(planes[2][row, offsets[2] + steps[2] * column])
    if encoding == YUV:
        blue, green, red = decode_yuv(clamp(a - yuv[0], 255), b - 128, c - 128, yuv)
        return clamp(blue, 255), clamp(green, 255), clamp(red, 255)
    if encoding == RGB565:
        return decode_rgb565(a, b)
    return a, b, c


@register_jitable
def tap(index: int, count: int, length: int) -> int:
    """Where sample `index` of `count` evenly spread ones falls."""
    return (2 * index + 1) * length // (2 * count)


@register_jitable
def commonest_code(codes: Any, width: int, y: int, x: int, reach: int) -> int:
    """The class for a pixel that the median adds: the commonest around it, the first on a tie."""
    bottom, right = codes.shape[0] - 1, width - 1
    best, best_count, done = 0, 0, 0
    while done < 256:  # Each sweep counts the next code that is present.
        code, count = 256, 0
        for row in range(y - reach, y + reach + 1):
            for column in range(x - reach, x + reach + 1):
                found = int64(codes[clamp(row, bottom), clamp(column, right)])
                if done < found < code:
                    code, count = found, 0
                count += found == code
        if count > best_count:
            best, best_count = code, count
        done = code
    return best

"""Channel orders, and checks on pixels. An order always names bytes in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.errors import InputError

Pixels = NDArray[np.uint8]

ORDERS = ("rgb", "rbg", "grb", "gbr", "brg", "bgr")
MAX_SIDE = 16384
MAX_PIXELS = 1 << 27


def check_order(order: str, option: str = "order") -> str:
    if not isinstance(order, str) or order.lower() not in ORDERS:
        raise InputError(f"{option} must be one of {', '.join(ORDERS)}, not {order!r}.")
    return order.lower()


def permutation(source: str, target: str) -> tuple[int, int, int]:
    """For each channel of `target`, where it lies in `source`."""
    return source.index(target[0]), source.index(target[1]), source.index(target[2])


def reorder(pixels: NDArray[Any], source: str, target: str) -> NDArray[Any]:
    """A copy of (..., 3) pixels in another order."""
    return np.take(pixels, permutation(source, target), axis=-1)


def check_pixels(pixels: Any, what: str = "pixels") -> Pixels:
    """Accept (..., 3) whole numbers from 0 to 255, as uint8."""
    array = np.asarray(pixels)
    if array.shape[-1:] != (3,) or array.dtype.kind not in "iu":
        raise InputError(
            f"Expected {what} as uint8 of shape (..., 3), got {array.dtype} of shape {array.shape}."
        )
    if array.dtype != np.uint8 and array.size and not 0 <= array.min() <= array.max() <= 255:
        raise InputError(
            f"Expected {what} from 0 to 255, got {array.dtype} from {array.min()} to {array.max()}."
        )
    return array.astype(np.uint8, copy=False)


def check_size(height: int, width: int, what: str = "The frame") -> None:
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE and height * width <= MAX_PIXELS):
        raise InputError(
            f"{what} is {width}x{height}; each side must be from 1 to {MAX_SIDE} "
            f"and the whole at most {MAX_PIXELS // 10**6} megapixels."
        )

"""A file has no order in memory, so its fault is named as a swap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.channels import Pixels, reorder
from edge_color.errors import InputError

# What a file's red, green and blue channels really hold. The last two are rotations.
HOLDS = {"rb": "bgr", "rg": "grb", "gb": "rbg", "gbr": "gbr", "brg": "brg"}
SWAPS = (*HOLDS, "uv")
PIXELS_AT_ONCE = 1 << 16  # a large photo in floating point would take gigabytes

# Y, U and V from red, green and blue by BT.601, the matrix of JPEG and of OpenCV's conversions.
_LUMA = np.array([0.299, 0.587, 0.114])
_TO_YUV = np.stack([_LUMA, ([0, 0, 1] - _LUMA) / 1.772, ([1, 0, 0] - _LUMA) / 1.402])
_EXCHANGE_UV = np.linalg.solve(_TO_YUV, _TO_YUV[[0, 2, 1]]).astype(np.float32)


def swap_of(order: str) -> str | None:
    """The swap in a file that, read as BGR, turns out to be in `order`."""
    return next((swap for swap, holds in HOLDS.items() if holds == order[::-1]), None)


def check_swap(swap: str) -> str:
    """A pair may be named either way round."""
    name = swap.lower()
    name = name[::-1] if len(name) == 2 and name not in SWAPS else name
    if name not in SWAPS:
        raise InputError(f"--swap must be one of {', '.join(SWAPS)}, not {swap!r}.")
    return name


def undo_rgb(pixels: NDArray[Any], swap: str, white: int | None = None) -> NDArray[Any]:
    """A repaired copy of RGB or RGBA samples. `white` is by default the largest of their type."""
    repaired = pixels.copy()
    if swap != "uv":
        repaired[..., :3] = reorder(pixels, HOLDS[swap], "rgb")
        return repaired
    colours = repaired.reshape(-1, pixels.shape[-1])[:, :3]
    for part in np.array_split(colours, len(colours) // PIXELS_AT_ONCE + 1):
        exchanged = part.astype(np.float32) @ _EXCHANGE_UV.T
        part[:] = exchanged.round().clip(0, white or np.iinfo(pixels.dtype).max)
    return repaired


def undo(bgr: Pixels, swap: str) -> Pixels:
    """How BGR pixels read from a file look once it is repaired."""
    return np.ascontiguousarray(undo_rgb(bgr[..., ::-1], swap)[..., ::-1])

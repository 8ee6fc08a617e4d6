"""Light: how the light differs from the taught one, and the colour map that undoes it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge_color.channels import Pixels, check_order, check_pixels, reorder
from edge_color.jit import compiled
from edge_color.palette import MATRIX_BITS, MAX_WEIGHT, NO_CORRECTION, relight

Status = Literal["fixed", "taught", "corrected", "unsure", "too far"]
SUMMARIES = {
    "fixed": "not followed",
    "taught": "as taught",
    "unsure": "taken to be as taught, since this view is unlike the taught ones",
    "too far": "too far from the taught light to follow; restore the light, or teach in this one",
}


@compiled
def _apply(rgb: Any, correction: Any, corrected: Any) -> None:
    for index in range(len(rgb)):
        colour = relight(rgb[index, 0], rgb[index, 1], rgb[index, 2], correction)
        corrected[index, 0], corrected[index, 1], corrected[index, 2] = colour


@dataclass(frozen=True)
class Light:
    """The correction under which a frame was classified. The picture itself is never changed."""

    status: Status = "fixed"
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """What the correction multiplies the scene's mean red, green and blue by."""
    weights: tuple[int, ...] = field(default=tuple(NO_CORRECTION.ravel().tolist()), repr=False)

    @classmethod
    def of(cls, status: Status, matrix: NDArray[np.float64], mean: Any) -> "Light":
        """`mean` is the frame's mean colour."""
        gains = (matrix[:, :3] @ mean + matrix[:, 3]).clip(1) / mean.clip(1)
        limits = MAX_WEIGHT * np.array([1, 1, 1, 255])  # within these, `relight` cannot overflow
        weights = (matrix.clip(-limits, limits) * (1 << MATRIX_BITS)).round().astype(int).ravel()
        return cls(status, tuple(gains.round(3).tolist()), tuple(weights.tolist()))

    @cached_property
    def correction(self) -> NDArray[np.int32]:
        """The whole numbers that `relight` takes."""
        return np.array(self.weights, np.int32).reshape(3, 4)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """3 x 4: the corrected colour is `matrix @ (red, green, blue, 1)`."""
        return self.correction / (1 << MATRIX_BITS)

    @property
    def summary(self) -> str:
        if self.status in SUMMARIES:
            return SUMMARIES[self.status]
        red, green, blue = self.gains
        brightness = (red * green * blue) ** (-1 / 3)
        changes = {
            f"{1 - brightness:.0%} darker": brightness < 0.95,
            f"{brightness - 1:.0%} brighter": brightness > 1.05,
            "warmer": blue > 1.05 * red,
            "cooler": red > 1.05 * blue,
            "greener": red * blue > (1.05 * green) ** 2,
            "pinker": green**2 > 1.05**2 * red * blue,
        }
        change = ", ".join(words for words, holds in changes.items() if holds)
        return f"{change or 'a little changed'}; corrected"

    def apply(self, pixels: Any, order: str = "bgr") -> Pixels:
        """(..., 3) pixels as the palette is given them, in the same order."""
        rgb = reorder(check_pixels(pixels), check_order(order), "rgb")
        corrected = np.empty(rgb.shape, np.uint8)
        _apply(rgb.reshape(-1, 3), self.correction, corrected.reshape(-1, 3))
        return reorder(corrected, "rgb", order)


FIXED = Light()

"""Generated thumbnails, for comparing two forms of one model."""

from typing import Any

import numpy as np
from PIL import Image

from edge_color.channels import Pixels
from edge_color.errors import EdgeColorError

TOLERANCE = 0.05
"""Of the largest score."""
QUANTISED_TOLERANCE = 1.5
"""Between 8-bit and floating-point forms of a model, whose scores on probes are all small."""


def probe_thumbnails(size: int, count: int = 12) -> Pixels:
    """Colour fields from smooth to noisy. The first ones are extreme, to provoke overflow."""
    rng = np.random.default_rng(0)
    fields = (
        rng.integers(256, size=(side, side, 3), dtype=np.uint8)
        for side in 2 + np.arange(count) ** 2 // 8
    )
    thumbnails = np.stack(
        [np.asarray(Image.fromarray(field).resize((size, size))) for field in fields]
    )
    thumbnails[0], thumbnails[1], thumbnails[2] = 0, 255, (255, 0, 255)
    thumbnails[3] = thumbnails[-1, ..., :1]
    thumbnails[4] = thumbnails[-2] // 128 * 255
    return thumbnails


def checked_difference(
    found: Any, expected: Any, what: object, tolerance: float = TOLERANCE
) -> float:
    """The largest difference between an export's scores and its source's, if it is tolerable."""
    largest = float(np.abs(found - expected).max())
    if not largest <= tolerance * max(1, np.abs(expected).max()):
        raise EdgeColorError(f"{what} differs from its source by {largest:.3g}, which is too much.")
    return largest

"""What one picture says about its channel order, before any decision is made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# BGR comes first, so that a tie leaves a picture as OpenCV expects it.
TWO_ORDERS = ("bgr", "rgb")
SIX_ORDERS = (*TWO_ORDERS, "rbg", "grb", "gbr", "brg")


class Evidence(NamedTuple):
    log_odds: dict[str, float]
    """Of each order considered, by the scene alone."""
    scores: tuple[float, ...]
    near_gray: bool
    has_colours: bool
    """Whether it shows more than one tint."""
    signature: Any
    """A tiny copy, by which near-copies are recognised."""
    fingerprint: str | None = None

    @property
    def likeliest(self) -> str:
        return max(self.log_odds, key=self.log_odds.__getitem__)

    def margin(self, order: str) -> float:
        """The log-odds of `order` against the likeliest other one."""
        return self.log_odds[order] - max(v for o, v in self.log_odds.items() if o != order)


def order_fits(scores: Any, orders: Sequence[str]) -> NDArray[np.float64]:
    """For (..., 3) scores, how well each order suits them. The best is the scores' own ranking."""
    reds, blues = ([order.index(channel) for order in orders] for channel in "rb")
    scores = np.asarray(scores, np.float64)
    return scores[..., reds] - scores[..., blues]

"""What is known of a picture's or a stream's channel order."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Status = Literal["stated", "assumed", "confirmed", "corrected", "suspect"]


@dataclass(frozen=True)
class OrderEstimate:
    order: str
    """The likeliest order of the bytes in memory."""
    confidence: float
    """Its probability."""
    sure: bool
    """Whether the evidence is strong enough to act on."""
    near_gray: bool
    scores: tuple[float, ...]
    """The scene model's, one for each channel in memory: highest for red and lowest for blue."""
    log_odds: dict[str, float] = field(repr=False, hash=False)
    """Of each order considered, against the likeliest."""
    fingerprint: str | None = None
    """The order that the last decoder wrote, where its fingerprint shows."""


class OrderState(NamedTuple):
    """The order in force in a stream, and why."""

    order: str
    status: Status
    near_gray: bool = False
    estimate: OrderEstimate | None = None
    suspected: str | None = None
    """With the status "suspect", the order that the scene leans to."""

    @property
    def summary(self) -> str:
        """Such as "RGB, corrected"."""
        doubt = f"but looks swapped: try --order {self.suspected}"
        return f"{self.order.upper()}, {doubt if self.suspected else self.status}"

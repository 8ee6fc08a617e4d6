"""Estimating a picture's channel order from an order model's scores."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.channels import ORDERS, Pixels
from edge_color.errors import InputError
from edge_color.files import PathLike
from edge_color.inference.model import Confidence, Runner, shipped_model
from edge_color.kernels.cpu import ArraySampler
from edge_color.order.scene import Chroma, chroma_of
from edge_color.order.state import OrderEstimate

# BGR first, so that a tie leaves a picture as OpenCV expects it.
TWO_ORDERS = ("bgr", "rgb")
SIX_ORDERS = TWO_ORDERS + tuple(order for order in ORDERS if order not in TWO_ORDERS)

# Fitted on validation photos against desaturated and toned copies of them.
GRAY = 7.0
TINT_STRENGTH, TINT_VARIETY = 60.0, 6.0
FULL_VARIETY = 20.0
CAMERA_CAUTION = 4
"""Further odds needed to change footage. A camera repeats its scene, and so any error."""
BATCH = 16


def is_near_gray(chroma: Chroma, has_small_gap: bool = True) -> bool:
    """Gray, or one faint tint that also passes the paper's test of a small score gap."""
    tinted = chroma.strength < TINT_STRENGTH and chroma.variety < TINT_VARIETY
    return chroma.strength < GRAY or (tinted and has_small_gap)


def order_fits(scores: Any, orders: Sequence[str]) -> NDArray[np.float64]:
    """For (..., 3) scores, how well each order suits them. The best is the scores' own ranking."""
    reds, blues = ([order.index(channel) for order in orders] for channel in "rb")
    scores = np.asarray(scores, np.float64)
    return scores[..., reds] - scores[..., blues]


def trust_in(chroma: Chroma) -> float:
    """A weight for the model's log-odds. Its sure errors are mostly on scenes of few colours."""
    return min(1, max(chroma.variety, 1) / FULL_VARIETY) ** 0.5


def _estimate(
    scores: Any, odds: Any, orders: Sequence[str], sure_from: float, near_gray: bool
) -> OrderEstimate:
    odds = odds - odds.max()
    return OrderEstimate(
        order=orders[int(odds.argmax())],
        confidence=float(1 / np.exp(odds).sum()),
        sure=bool(-np.sort(odds)[-2] > sure_from),
        near_gray=near_gray,
        scores=tuple(map(float, scores)),
        log_odds=dict(zip(orders, odds.tolist(), strict=True)),
    )


def read_scores(
    scores: Any, chroma: Chroma, orders: Sequence[str], confidence: Confidence
) -> OrderEstimate:
    odds = order_fits(scores, orders) * confidence.scale * trust_in(chroma)
    near_gray = is_near_gray(chroma, bool(np.ptp(scores) <= confidence.tau))
    # One tint proves nothing, however strong: it may be infrared, a lamp or a toned print.
    has_colours = not near_gray and chroma.variety >= TINT_VARIETY
    return _estimate(scores, odds, orders, confidence.sure if has_colours else math.inf, near_gray)


def thumbnail_of(image: Any, size: int) -> Pixels:
    return ArraySampler(image).thumbnail(size)()


def scores_of(scorer: Callable[[Pixels], Any], thumbnails: Sequence[Pixels] | Pixels) -> Any:
    """N x 3 scores, asked for a batch at a time."""
    batches = (thumbnails[at : at + BATCH] for at in range(0, len(thumbnails), BATCH))
    return np.array([row for batch in batches for row in scorer(np.asarray(batch))])


def model_path(model: PathLike | None, any_order: bool) -> Path:
    return Path(model) if model else shipped_model("scorer" if any_order else "detector")


class Classifier:
    """An order model and the orders it chooses between."""

    def __init__(self, runner: Runner, any_order: bool) -> None:
        if any_order and runner.info.kind != "scorer":
            raise InputError("That model tells only RGB from BGR; all six orders need a scorer.")
        self.runner = runner
        self.orders = SIX_ORDERS if any_order else TWO_ORDERS
        self.size, fitted = runner.info.size, runner.info.confidence
        self.confidence = fitted.six_orders if any_order else fitted.two_orders

    def estimates(self, thumbnails: Sequence[Pixels]) -> list[OrderEstimate]:
        scores = scores_of(self.runner.scores, thumbnails)
        return [
            read_scores(row, chroma_of(thumbnail), self.orders, self.confidence)
            for row, thumbnail in zip(scores, thumbnails, strict=True)
        ]

    def consensus(self, estimates: Sequence[OrderEstimate]) -> OrderEstimate:
        """One verdict on frames of one clip. They are alike, so they are averaged, not added."""
        if len(estimates) == 1:
            return estimates[0]
        coloured = [each for each in estimates if not each.near_gray]
        scores = np.mean([each.scores for each in coloured or estimates], axis=0)
        odds = np.mean([[*each.log_odds.values()] for each in coloured or estimates], axis=0)
        bar = self.confidence.sure + math.log(CAMERA_CAUTION)
        undisputed = {each.order for each in estimates if each.sure} == {self.orders[odds.argmax()]}
        return _estimate(scores, odds, self.orders, bar if undisputed else math.inf, not coloured)


@lru_cache(maxsize=4)
def _runner(path: Path, modified: int) -> Runner:
    from edge_color.inference.onnx_runner import OnnxRunner  # a stated order never loads it

    return OnnxRunner(path)


def cpu_classifier(model: PathLike | None = None, any_order: bool = False) -> Classifier:
    """A classifier on ONNX Runtime. The model is loaded once and shared."""
    path = model_path(model, any_order).absolute()
    return Classifier(_runner(path, path.stat().st_mtime_ns if path.exists() else 0), any_order)


def detect_order(
    image: Any, any_order: bool = False, *, model: PathLike | None = None
) -> OrderEstimate:
    """The order of an H x W x 3 (or 4) uint8 picture: RGB against BGR, or any of the six."""
    classifier = cpu_classifier(model, any_order)
    return classifier.estimates([thumbnail_of(image, classifier.size)])[0]

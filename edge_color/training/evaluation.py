"""Measuring an order model, and fitting how its scores are read. Pictures are BGR."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.channels import Pixels, reorder
from edge_color.inference.model import Confidence, Confidences, Kind
from edge_color.order.classifier import scores_of, thumbnail_of
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS, order_fits
from edge_color.order.policy import has_colours, is_near_gray, trust_in
from edge_color.order.scene import Chroma, chroma_of
from edge_color.training import augmentation

Scorer = Callable[[Pixels], Any]

SURE_AND_WRONG = 0.001
MIN_SURE = {2: math.log(699), 6: math.log(99)}
"""Validation photos are too few to show the worst errors, so the bar is never below this.

In cross-validation over 55 cameras, fewer than 1 picture in 1,000 passed the first wrongly. The
second asks for the same margin in the head's ratings, since six orders are fitted a lower scale.
"""
TAU_PHOTOS = 100


def accuracy(
    scorer: Scorer, thumbnails: Sequence[Pixels], orders: Sequence[str]
) -> dict[str, float]:
    """The share put right when shown in each order, and in total."""
    shares = {}
    for index, order in enumerate(orders):
        scores = scores_of(scorer, [reorder(each, "bgr", order) for each in thumbnails])
        shares[order] = float(np.mean(order_fits(scores, orders).argmax(axis=1) == index))
    return {"total": sum(shares.values()) / len(orders), **shares}


def f1(found: Any, truth: Any) -> float:
    return float(2 * (found & truth).sum() / max(found.sum() + truth.sum(), 1))


def nearly_gray(picture: Pixels, rng: Generator) -> Pixels:
    """Washed out, toned, or gray but for one small accent."""
    choice = rng.random()
    if choice < 0.35:
        return augmentation.desaturate(picture, rng.uniform(0, 0.15))
    if choice < 0.85:
        return augmentation.compress(augmentation.monochrome(picture, rng), 85)
    gray, side = augmentation.desaturate(picture, 0), int(len(picture) * rng.uniform(0.1, 0.3))
    top, left = rng.integers(len(picture) - side, size=2)
    gray[top : top + side, left : left + side] = picture[top : top + side, left : left + side]
    return gray


def fit_tau(scorer: Scorer, thumbnails: Sequence[Pixels], rng: Generator) -> float:
    """The limit on the largest score gap that best tells desaturated photos from colour ones."""
    pictures = [*thumbnails, *(nearly_gray(each, rng) for each in thumbnails)]
    truth = np.arange(len(pictures)) >= len(thumbnails)
    gaps = np.ptp(scores_of(scorer, pictures), axis=1)
    gray, tinted = np.array(
        [[is_near_gray(chroma_of(p), small) for small in (False, True)] for p in pictures]
    ).T
    limits = np.quantile(gaps, np.linspace(0, 1, 101))
    return float(max(limits, key=lambda tau: f1(gray | (tinted & (gaps <= tau)), truth)))


def _fit_scale(fits: Any) -> float:
    """Temperature scaling. An imagined error keeps a small flawless set from certainty."""
    wanted = (np.eye(fits.shape[1])[0] * len(fits) + 1) / (len(fits) + fits.shape[1])

    def loss(scale: float) -> float:
        odds = scale * fits
        return float((wanted * (np.logaddexp.reduce(odds, axis=1, keepdims=True) - odds)).sum())

    return float(min(np.geomspace(0.01, 100, 185), key=loss))


def _fit_confidence(
    scores: Any, chromas: Sequence[Chroma], orders: Sequence[str], tau: float
) -> Confidence:
    """From the scores of BGR pictures. Those of the other orders are the same, permuted."""
    fits = order_fits(scores, orders) * np.array([[trust_in(each)] for each in chromas])
    scale = _fit_scale(fits)
    second, best = np.sort(fits * scale, axis=1).T[-2:]
    wrong_margins = np.where(fits.argmax(axis=1) == 0, 0, best - second)
    sure = max(MIN_SURE[len(orders)], float(np.quantile(wrong_margins, 1 - SURE_AND_WRONG)))
    return Confidence(scale=scale, sure=sure, tau=tau)


def fit_confidences(scorer: Scorer, photos: Sequence[Pixels], size: int, kind: Kind) -> Confidences:
    """From validation photos, as they are and as a camera might see them."""
    rng = np.random.default_rng(0)
    plain = [thumbnail_of(photo, size) for photo in photos]
    seen = [augmentation.degrade(augmentation.crop(photo, size, rng), rng) for photo in photos]
    pictures = [each for each in plain + seen if has_colours(chroma_of(each))] or plain
    scores, chromas = scores_of(scorer, pictures), [*map(chroma_of, pictures)]
    tau = fit_tau(scorer, plain[:: math.ceil(len(plain) / TAU_PHOTOS)], rng)
    two = _fit_confidence(scores, chromas, TWO_ORDERS, tau)
    six = _fit_confidence(scores, chromas, SIX_ORDERS, tau) if kind == "scorer" else two
    return Confidences(two_orders=two, six_orders=six)

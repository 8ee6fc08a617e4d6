"""Measuring an order model, and fitting how its scores are read. Pictures are BGR."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from edge_color.channels import Pixels, reorder
from edge_color.inference.model import Confidence
from edge_color.order.classifier import is_near_gray, order_fits, scores_of, thumbnail_of, trust_in
from edge_color.order.scene import chroma_of
from edge_color.training import looks

Scorer = Callable[[Pixels], Any]

SURE_AND_WRONG = 0.002
MIN_SURE = {2: math.log(299), 6: math.log(24)}
"""By the number of orders. Two are judged unasked, and on cameras harder than any photo set."""
MIN_EXAMPLES = 500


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
        return looks.desaturate(picture, rng.uniform(0, 0.15))
    if choice < 0.85:
        return looks.compress(looks.monochrome(picture, rng), 85)
    gray, side = looks.desaturate(picture, 0), int(len(picture) * rng.uniform(0.1, 0.3))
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


def _fit_scale(fits: Any, truth: Any) -> float:
    """Temperature scaling. An imagined error keeps a small flawless set from certainty."""
    wanted = (np.eye(fits.shape[1])[truth] * len(fits) + 1) / (len(fits) + fits.shape[1])

    def loss(scale: float) -> float:
        odds = scale * fits
        return float((wanted * (np.logaddexp.reduce(odds, axis=1, keepdims=True) - odds)).sum())

    return float(min(np.geomspace(0.01, 100, 185), key=loss))


def fit_confidence(
    scorer: Scorer, photos: Sequence[Pixels], size: int, orders: Sequence[str]
) -> Confidence:
    """From validation photos, as they are and as a camera might see them."""
    rng = np.random.default_rng(0)
    plain = [thumbnail_of(photo, size) for photo in photos]
    views = max(1, MIN_EXAMPLES // len(photos))
    wide = [looks.crop(photo, size, rng) for photo in photos for _ in range(views)]
    close = [looks.crop(looks.crop(each, 2 * size, rng), size, rng, 0.15) for each in wide]
    seen = [looks.degrade(each, rng) for each in wide + close]
    pictures = [each for each in plain + seen if not is_near_gray(chroma_of(each), False)] or plain
    truth = rng.integers(len(orders), size=len(pictures))
    shown = [
        reorder(each, "bgr", orders[index]) for each, index in zip(pictures, truth, strict=True)
    ]
    fits = order_fits(scores_of(scorer, shown), orders)
    fits *= np.array([[trust_in(chroma_of(each))] for each in shown])
    scale = _fit_scale(fits, truth)
    second, best = np.sort(fits * scale, axis=1).T[-2:]
    wrong_margins = np.where(fits.argmax(axis=1) == truth, 0, best - second)
    sure = max(MIN_SURE[len(orders)], float(np.quantile(wrong_margins, 1 - SURE_AND_WRONG)))
    return Confidence(scale=scale, sure=sure, tau=fit_tau(scorer, plain, rng))

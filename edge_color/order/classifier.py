"""Gathering a picture's evidence: the scene model's scores, and the decoder's fingerprint."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.files import PathLike
from edge_color.inference.model import Runner, model_path
from edge_color.inference.onnx_runner import shared_runner
from edge_color.kernels.cpu import array_sampler
from edge_color.order import fingerprint, policy
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS, Evidence, order_fits
from edge_color.order.scene import chroma_of, signature_of
from edge_color.order.state import OrderEstimate
from edge_color.sampling import FrameSampler

CLEAR = 1.5
"""Below this multiple of `sure`, the mirror image is scored too, which averages out some noise."""


def thumbnail_of(image: Any, size: int) -> Pixels:
    return array_sampler(image).thumbnail(size)()


def scores_of(scorer: Callable[[Pixels], Any], thumbnails: Sequence[Pixels] | Pixels) -> Any:
    """N x 3 scores. They are asked for singly, since a batch would share its 8-bit scales."""
    return np.array([scorer(np.ascontiguousarray(each[None]))[0] for each in thumbnails])


class Classifier:
    """An order model and the orders it chooses between."""

    def __init__(self, runner: Runner, any_order: bool) -> None:
        if any_order and runner.info.kind != "scorer":
            raise InputError("That model tells only RGB from BGR; all six orders need a scorer.")
        self.runner = runner
        self.orders = SIX_ORDERS if any_order else TWO_ORDERS
        self.size, fitted = runner.info.size, runner.info.confidence
        self.confidence = fitted.six_orders if any_order else fitted.two_orders
        self.sure = self.confidence.sure

    def fingerprint(self, sampler: FrameSampler) -> str | None:
        if sampler.is_yuv:  # we decode it ourselves, so we would only read our own
            return None
        scores = fingerprint.fingerprint_scores(sampler.rows(fingerprint.ROWS))
        written = policy.read_fingerprint(scores)
        return written if written in self.orders else None

    def evidence(self, thumbnail: Pixels, written: str | None = None) -> Evidence:
        """Safe to call from any thread. `written` is the picture's fingerprint."""
        chroma, signature = chroma_of(thumbnail), signature_of(thumbnail)
        weight = self.confidence.scale * policy.trust_in(chroma)

        def read(scores: Any) -> Evidence:
            odds = order_fits(scores, self.orders) * weight
            return Evidence(
                dict(zip(self.orders, odds.tolist(), strict=True)),
                tuple(scores.tolist()),
                policy.is_near_gray(chroma, bool(np.ptp(scores) <= self.confidence.tau)),
                policy.has_colours(chroma),
                signature,
                written,
            )

        (scores,) = scores_of(self.runner.scores, [thumbnail])
        found = read(scores)
        if found.near_gray or found.margin(found.likeliest) > CLEAR * self.sure:
            return found
        return read((scores + scores_of(self.runner.scores, [thumbnail[:, ::-1]])[0]) / 2)

    def examine(self, sampler: FrameSampler, use_fingerprint: bool = True) -> Evidence:
        written = self.fingerprint(sampler) if use_fingerprint else None
        return self.evidence(sampler.thumbnail(self.size)(), written)


def cpu_classifier(model: PathLike | None = None, any_order: bool = False) -> Classifier:
    """A classifier on ONNX Runtime. The model is loaded once and shared."""
    return Classifier(shared_runner(model_path(model, any_order)), any_order)


def detect_order(
    image: Any, any_order: bool = False, *, model: PathLike | None = None, fingerprint: bool = True
) -> OrderEstimate:
    """The order of an H x W x 3 (or 4) uint8 picture: RGB against BGR, or any of the six.

    Without `fingerprint`, the scene alone decides.
    """
    classifier = cpu_classifier(model, any_order)
    return policy.estimate(classifier.examine(array_sampler(image), fingerprint), classifier.sure)

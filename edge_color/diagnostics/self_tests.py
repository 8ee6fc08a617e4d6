"""Whether each backend computes the right thing. Each function describes its success or raises."""

from contextlib import closing

import numpy as np

from edge_color.diagnostics.reference import reference_result
from edge_color.errors import EdgeColorError, UnavailableError
from edge_color.gpu import why_no_cuda
from edge_color.inference.model import shipped_model
from edge_color.inference.probes import QUANTISED_TOLERANCE, checked_difference, probe_thumbnails
from edge_color.inference.trt_runner import open_cached_runner
from edge_color.mondrian import mondrian
from edge_color.order.classifier import cpu_classifier, scores_of
from edge_color.palette import Palette
from edge_color.runtime.pipeline import Pipeline

PROBES = 6  # the first five are extreme pictures, and the last an ordinary one


def _filter(device: str) -> str:
    palette, names = Palette.load("mondrian"), ("color8", "color9")
    for width, median in ((64, 0), (45, 5)):  # whole steps, then a ragged edge
        frame = mondrian((24, width), 24)[0][..., ::-1].copy()
        with Pipeline(names, palette, "rgb", device=device, median=median) as pipeline:
            result = pipeline.process(frame)
        image, mask = reference_result(frame, palette, names, "rgb", median=median)
        if not (np.array_equal(result.image, image) and np.array_equal(result.mask, mask)):
            raise EdgeColorError("Its result differs from the reference; please report this.")
    return "equals the reference"


def cpu_filter() -> str:
    return _filter("cpu")


def cuda_filter() -> str:
    from numba import cuda

    if not cuda.is_available():
        raise UnavailableError(why_no_cuda())
    return _filter("cuda")


def onnx_order() -> str:
    classifier = cpu_classifier()
    probes = probe_thumbnails(classifier.size, PROBES)
    swapped = scores_of(classifier.runner.scores, probes[..., ::-1])
    checked_difference(
        swapped[:, ::-1], scores_of(classifier.runner.scores, probes), "The swapped picture's score"
    )
    return "scores follow the channels"


def tensorrt_order() -> str:
    classifier = cpu_classifier()
    if not (runner := open_cached_runner(shipped_model("detector"), classifier.runner.info, False)):
        raise UnavailableError("Needs a GPU, TensorRT, PyCUDA and `edge-color export --fp16`.")
    probes = probe_thumbnails(classifier.size, PROBES)
    with closing(runner):
        largest = checked_difference(
            scores_of(runner.scores, probes),
            scores_of(classifier.runner.scores, probes),
            "The engine",
            QUANTISED_TOLERANCE,
        )
    return f"within {largest:.4f} of ONNX Runtime"

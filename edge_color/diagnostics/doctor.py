"""What is installed, found and missing, and whether each backend computes the right thing."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_color.diagnostics.reference import reference_result
from edge_color.errors import EdgeColorError, UnavailableError, require
from edge_color.inference.engines import cached_engines, gpu_name, load_tensorrt
from edge_color.inference.model import shipped_model
from edge_color.inference.probes import checked_difference, probe_thumbnails
from edge_color.inference.trt_runner import open_cached_runner
from edge_color.mondrian import mondrian
from edge_color.order.classifier import cpu_classifier
from edge_color.palette import Palette
from edge_color.runtime.pipeline import Pipeline
from edge_color.video.capture import has_gstreamer, stable_device


class Check(NamedTuple):
    name: str
    state: str
    """ok; missing, for something optional; or failed."""
    detail: str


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


def _cuda_filter() -> str:
    _gpu()
    return _filter("cuda")


def _onnx_runtime() -> str:
    classifier = cpu_classifier()
    probes = probe_thumbnails(classifier.size, 12)
    swapped = classifier.runner.scores(np.ascontiguousarray(probes[..., ::-1]))
    checked_difference(
        swapped[:, ::-1], classifier.runner.scores(probes), "The swapped picture's score"
    )
    return "scores follow the channels"


def _engine() -> str:
    classifier = cpu_classifier()
    if not (runner := open_cached_runner(shipped_model("detector"), classifier.runner.info, False)):
        raise UnavailableError("Needs a GPU, TensorRT, PyCUDA and `edge-color export --fp16`.")
    probes = probe_thumbnails(classifier.size, 12)
    with closing(runner):
        largest = checked_difference(
            runner.scores(probes), classifier.runner.scores(probes), "The engine"
        )
    return f"within {largest:.4f} of ONNX Runtime"


def _gpu() -> str:
    try:
        return gpu_name()
    except UnavailableError:
        raise UnavailableError(
            "numba finds none; it needs an NVIDIA driver and the CUDA toolkit, "
            "or on a desktop `pip install 'numba-cuda[cu12]'`."
        ) from None


def _pycuda() -> str:
    try:
        return importlib.import_module("pycuda").VERSION_TEXT
    except ImportError:
        raise UnavailableError("To run engines, `pip install pycuda` with nvcc on PATH.") from None


def _present(found: object, remedy: str) -> str:
    if not found:
        raise UnavailableError(remedy)
    return str(found)


def _cameras() -> str:
    found = [stable_device(str(path)) for path in sorted(Path("/dev").glob("video[0-9]*"))]
    return _present(", ".join(found), "No /dev/video device; plug one in, or use a file or URL.")


CHECKS: dict[str, Callable[[], str]] = {
    "GPU": _gpu,
    "TensorRT": lambda: load_tensorrt().__version__,
    "PyCUDA": _pycuda,
    "onnx": lambda: require("onnx", "Exporting", "export").__version__,
    "GStreamer": lambda: _present(
        has_gstreamer() and "in OpenCV",
        "CSI cameras need an OpenCV built with it, such as JetPack's, and no pip wheel of OpenCV.",
    ),
    "cameras": _cameras,
    "cached engines": lambda: _present(
        ", ".join(path.name for path in cached_engines()), "`edge-color export --fp16` builds them."
    ),
    "filter on the CPU": partial(_filter, "cpu"),
    "filter on CUDA": _cuda_filter,
    "order on ONNX Runtime": _onnx_runtime,
    "order on TensorRT": _engine,
}


def examine() -> Iterator[Check]:
    for name, check in CHECKS.items():
        try:
            yield Check(name, "ok", check())
        except UnavailableError as error:
            yield Check(name, "missing", str(error))
        except Exception as error:  # a broken install fails in any way, and the rest must still run
            yield Check(name, "failed", f"{type(error).__name__}: {error}".splitlines()[0])

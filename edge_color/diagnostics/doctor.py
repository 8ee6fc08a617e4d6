"""What is installed, found and missing. This file must load whatever else is broken."""

import importlib
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

from edge_color.errors import EdgeColorError, UnavailableError, require
from edge_color.gpu import NO_GPU, find_gpu
from edge_color.libraries import REINSTALL, load, unavailable
from edge_color.video import v4l2


class Check(NamedTuple):
    name: str
    state: str
    """ok; missing, for something optional; or failed."""
    detail: str


def _present(found: object, remedy: str) -> str:
    if not found:
        raise UnavailableError(remedy)
    return str(found)


def _library(module: str) -> str:
    try:
        return load(module).__version__
    except UnavailableError as error:
        raise EdgeColorError(str(error)) from error  # these libraries are not optional


def _tensorrt() -> str:
    from edge_color.inference.engines import load_tensorrt

    return load_tensorrt().__version__


def _pycuda() -> str:
    try:
        return importlib.import_module("pycuda").VERSION_TEXT
    except ImportError:
        raise UnavailableError("To run engines, `pip install pycuda` with nvcc on PATH.") from None


def _engines() -> str:
    from edge_color.inference.engines import cached_engines

    names = ", ".join(path.name for path in cached_engines())
    return _present(names, "`edge-color export --fp16` builds them.")


def _gstreamer() -> str:
    from edge_color.video.capture import has_gstreamer

    remedy = "CSI cameras need JetPack's OpenCV, and `pip uninstall opencv-python-headless`."
    return _present(has_gstreamer() and "in OpenCV", remedy)


def _camera(device: v4l2.Device) -> str:
    if not device.needs_argus:
        return f"{v4l2.stable_device(str(device.path))} ({device.card})"
    name = f"csi://{v4l2.csi_sensor(str(device.path))}"
    try:
        _gstreamer()
    except UnavailableError as error:
        raise EdgeColorError(f"{device.path} is {name}, which cannot be read. {error}") from error
    return f"{device.path} ({device.card}, read through Argus as {name})"


def _cameras() -> str:
    if closed := [path for path in v4l2.device_files() if not os.access(path, os.R_OK | os.W_OK)]:
        raise UnavailableError(
            f"You may not open {closed[0]}; run `sudo usermod -aG video $USER` and log in again."
        )
    found = ", ".join(map(_camera, v4l2.cameras()))
    return _present(found, "No /dev/video device; plug one in, or use a file or URL.")


def _self_test(name: str) -> str:
    return getattr(importlib.import_module("edge_color.diagnostics.self_tests"), name)()


CHECKS: dict[str, Callable[[], str]] = {
    "NumPy": partial(_library, "numpy"),
    "numba": partial(_library, "numba"),
    "PyAV": partial(_library, "av"),
    "Pillow": partial(_library, "PIL.Image"),
    "ONNX Runtime": partial(_library, "onnxruntime"),
    "OpenCV": partial(_library, "cv2"),
    "GStreamer": _gstreamer,
    "cameras": _cameras,
    "GPU": lambda: _present(find_gpu(), NO_GPU),
    "TensorRT": _tensorrt,
    "PyCUDA": _pycuda,
    "onnx": lambda: require("onnx", "Exporting", "export").__version__,
    "cached engines": _engines,
    "filter on the CPU": partial(_self_test, "cpu_filter"),
    "filter on CUDA": partial(_self_test, "cuda_filter"),
    "order on ONNX Runtime": partial(_self_test, "onnx_order"),
    "order on TensorRT": partial(_self_test, "tensorrt_order"),
}


def run_check(name: str) -> Check:
    try:
        return Check(name, "ok", CHECKS[name]())
    except UnavailableError as error:
        return Check(name, "missing", str(error))
    except EdgeColorError as error:
        return Check(name, "failed", str(error))
    except ImportError as error:
        return Check(name, "failed", str(unavailable(error.name or "a library", error)))
    except Exception as error:  # a broken install fails in any way, and the rest must still run
        return Check(name, "failed", f"{type(error).__name__}: {error}".splitlines()[0])


def examine() -> Iterator[Check]:
    """Checks run in a child process, since a native library or a driver can abort it."""
    names = list(CHECKS)
    while names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            try:
                while names:
                    name = names.pop(0)
                    yield child.submit(run_check, name).result()
            except BrokenProcessPool:
                yield Check(name, "failed", f"It crashed Python; {REINSTALL}, for tested versions.")

"""Choosing where frames are filtered and where the order model runs."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from edge_color.channels import Layout
from edge_color.errors import EdgeColorError, InputError
from edge_color.files import PathLike
from edge_color.kernels.cpu import CpuBackend
from edge_color.order.classifier import Classifier, cpu_classifier, model_path

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
JETSON_RELEASE = Path("/etc/nv_tegra_release")
NVIDIA_DRIVER = Path("/dev/nvidiactl")


def check_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    return device


def cuda_backend() -> Any:
    from edge_color.kernels.cuda.backend import CudaBackend  # importing numba.cuda takes a while

    return CudaBackend()


def open_classifier(model: PathLike | None, any_order: bool, device: str) -> Classifier:
    """TensorRT where an engine is ready, otherwise ONNX Runtime. Never waits for a build."""
    classifier = cpu_classifier(model, any_order)
    if device == "cpu":
        return classifier
    from edge_color.inference.trt_runner import open_cached_runner

    expected = device == "cuda" or JETSON_RELEASE.exists() or NVIDIA_DRIVER.exists()
    runner = open_cached_runner(model_path(model, any_order), classifier.runner.info, expected)
    return Classifier(runner, any_order) if runner else classifier


class Backends:
    """Gives each frame its backend. They agree bit for bit, so the choice changes no result."""

    def __init__(self, device: str, threads: int | None) -> None:
        self._device = check_device(device)
        self._cpu = CpuBackend(threads)
        self._cuda = cuda_backend() if device == "cuda" else None
        # Over PCIe, a host frame's round trip moves more bytes than the whole CPU pass does.
        self._races = device == "auto" and JETSON_RELEASE.exists()
        self._winners: dict[Layout, Any] = {}

    def for_gpu_array(self) -> Any:
        if self._device == "cpu":
            raise InputError('The frame is on a GPU and device is "cpu"; use device="auto".')
        self._cuda = self._cuda or cuda_backend()
        return self._cuda

    def for_host_array(self, layout: Layout, trial: Callable[[Any], object]) -> Any:
        """`trial` runs the frame on a backend, should the two have to be timed."""
        if not self._races:
            return self._cuda if self._device == "cuda" else self._cpu
        if layout not in self._winners:
            try:
                rivals = self._cpu, self.for_gpu_array()
                self._winners[layout] = min(rivals, key=lambda each: _best_time(trial, each))
            except EdgeColorError as error:
                log.info("Filtering on the CPU: %s", error)
                self._winners[layout] = self._cpu
        return self._winners[layout]

    def close(self) -> None:
        self._cpu.close()
        if self._cuda:
            self._cuda.close()


def _best_time(trial: Callable[[Any], object], backend: Any) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        trial(backend)
        times.append(time.perf_counter() - start)
    return min(times)

"""Run an order model's engine with TensorRT. The only file that uses PyCUDA."""

import importlib
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.channels import Pixels
from edge_color.errors import UnavailableError
from edge_color.inference.engines import (
    PRECISIONS,
    CacheEntry,
    cached_engines,
    load_tensorrt,
    logger_of,
)
from edge_color.inference.model import INPUT, OUTPUT, ModelInfo

log = logging.getLogger(__name__)


@cache
def _driver_and_context() -> tuple[Any, Any]:
    """The primary context, which numba and Torch use too. It is retained until the process ends."""
    try:
        driver = importlib.import_module("pycuda.driver")
    except ImportError as error:
        raise UnavailableError(
            f"Running an engine needs `pip install pycuda` ({error})."
        ) from error
    try:
        driver.init()
        return driver, driver.Device(0).retain_primary_context()
    except driver.Error as error:
        raise UnavailableError(f"PyCUDA finds no usable GPU ({error}).") from error


@contextmanager
def _on_gpu() -> Iterator[Any]:
    """Contexts belong to threads, so every use pushes and pops."""
    driver, context = _driver_and_context()
    context.push()
    try:
        yield driver
    finally:
        context.pop()


class _Buffer:
    def __init__(self, driver: Any, shape: tuple[int, ...], dtype: Any) -> None:
        self.host = driver.pagelocked_empty(shape, dtype)
        self.device = driver.mem_alloc(self.host.nbytes)


class _Loaded:
    """Everything that lives on the GPU. Make and drop it with the context current."""

    def __init__(self, trt: ModuleType, driver: Any, engine: bytes, size: int) -> None:
        # Attributes are released in this order, and TensorRT wants its users released first.
        self.execution: Any = None
        self.engine: Any = None
        self.runtime: Any = None
        self.runtime = trt.Runtime(logger_of(trt))
        self.engine = self.runtime.deserialize_cuda_engine(engine)
        self.execution = self.engine and self.engine.create_execution_context()
        if self.execution is None:
            raise UnavailableError("TensorRT refused the engine on this GPU.")
        self.stream = driver.Stream()
        self.input = _Buffer(driver, (1, size, size, 3), np.uint8)
        self.output = _Buffer(driver, (3,), np.float32)
        self.execution.set_input_shape(INPUT, self.input.host.shape)
        self.execution.set_tensor_address(INPUT, int(self.input.device))
        self.execution.set_tensor_address(OUTPUT, int(self.output.device))


class TensorRtRunner:
    """Safe to call from any thread."""

    def __init__(self, trt: ModuleType, engine: bytes, info: ModelInfo) -> None:
        self.info = info
        self._lock = threading.Lock()
        with _on_gpu() as driver:
            self._gpu: Any = _Loaded(trt, driver, engine, info.size)

    def scores(self, thumbnails: Pixels) -> NDArray[np.float32]:
        scores = np.empty((len(thumbnails), 3), np.float32)
        with self._lock, _on_gpu() as driver:
            gpu = self._gpu
            for index, thumbnail in enumerate(thumbnails):
                gpu.input.host[0] = thumbnail
                driver.memcpy_htod_async(gpu.input.device, gpu.input.host, gpu.stream)
                if not gpu.execution.execute_async_v3(gpu.stream.handle):
                    raise UnavailableError("TensorRT failed to run the order model.")
                driver.memcpy_dtoh_async(gpu.output.host, gpu.output.device, gpu.stream)
                gpu.stream.synchronize()
                scores[index] = gpu.output.host
        return scores

    def close(self) -> None:
        with self._lock, _on_gpu():
            self._gpu = None


def open_cached_runner(model: Path, info: ModelInfo, expected: bool) -> TensorRtRunner | None:
    """A runner for the model's cached engine, if any. Says why not where one was `expected`."""
    reason = "No engine is cached for this model, TensorRT and GPU; `edge-color export` builds one."
    try:
        if cached_engines() and _driver_and_context():  # TensorRT is large, so it is loaded last
            trt = load_tensorrt()
            for precision in PRECISIONS:
                if engine := CacheEntry.of(trt, model, info, precision).read():
                    return TensorRtRunner(trt, engine, info)
    except UnavailableError as error:
        reason = str(error)
    level = logging.WARNING if expected else logging.DEBUG
    log.log(level, "The order model runs on ONNX Runtime. %s", reason)
    return None

"""Building TensorRT engines, and the cache that `export` fills and the runtime reads."""

import hashlib
import importlib
import platform
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from edge_color.errors import UnavailableError
from edge_color.files import cache_folder, write_atomically
from edge_color.gpu import find_gpu
from edge_color.inference.model import INPUT, ModelInfo

MODULES = ("tensorrt", "tensorrt_rtx")
PRECISIONS = ("fp16", "fp32")
TURING = "capability 7.5"
WORKSPACE_BYTES = 256 << 20
SEAL_BYTES = hashlib.sha256().digest_size


def load_tensorrt() -> ModuleType:
    for name in MODULES:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    raise UnavailableError(
        "TensorRT is not installed: use JetPack's own on a Jetson (a venv needs "
        "--system-site-packages), or `pip install tensorrt` or `tensorrt-rtx` on a desktop."
    )


@cache
def logger_of(trt: ModuleType) -> Any:
    """TensorRT keeps the first logger that it is given, so one must outlive all its users."""
    return trt.Logger(trt.Logger.ERROR)


def _build_target(trt: ModuleType) -> str:
    """The GPUs on which an engine built here will run."""
    gpu = find_gpu()
    if trt.__name__ == "tensorrt_rtx":
        # It finishes an engine when it loads it, so one suits all its GPUs but the RTX 20 series.
        return TURING if gpu and gpu.capability == (7, 5) else "any"
    if gpu is None:
        raise UnavailableError(
            "TensorRT builds for the GPU it runs on and the driver finds none; "
            "run this on the target device, or `pip install tensorrt-rtx` in its place."
        )
    return str(gpu)


def digest_of(model: Path) -> str:
    return hashlib.sha256(model.read_bytes()).hexdigest()


def build_engine(trt: ModuleType, onnx_bytes: bytes, info: ModelInfo) -> bytes:
    """An engine for one thumbnail at a time. The graph's own types decide its precision."""
    builder = trt.Builder(logger_of(trt))
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger_of(trt))
    if not parser.parse(onnx_bytes):
        raise UnavailableError(f"TensorRT cannot read the model: {parser.get_error(0).desc()}.")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    if _build_target(trt) == TURING:
        config.num_compute_capabilities = 1
        config.set_compute_capability(trt.ComputeCapability.SM75, 0)
    profile = builder.create_optimization_profile()
    profile.set_shape(INPUT, *[(1, info.size, info.size, 3)] * 3)
    config.add_optimization_profile(profile)
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise UnavailableError("TensorRT failed to build the engine; its reason is printed above.")
    return bytes(engine)


@dataclass(frozen=True)
class CacheEntry:
    """The place of one engine. A seal over key and engine exposes a stale, cut or foreign file."""

    path: Path
    key: bytes

    @classmethod
    def of(cls, trt: ModuleType, model: Path, info: ModelInfo, precision: str) -> "CacheEntry":
        """An FP32 model and its FP16 export lead to the same entries."""
        gpu = _build_target(trt)
        facts = precision, trt.__name__, trt.__version__, platform.system(), platform.machine(), gpu
        key = hashlib.sha256(repr((info.halved_from or digest_of(model), facts)).encode())
        name = f"{precision}-{trt.__name__}-{trt.__version__}-{key.hexdigest()[:16]}.cached"
        return cls(cache_folder("engines") / name, key.digest())

    def _seal(self, engine: bytes) -> bytes:
        return hashlib.sha256(self.key + engine).digest()

    def read(self) -> bytes | None:
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        seal, engine = stored[:SEAL_BYTES], stored[SEAL_BYTES:]
        return engine if seal == self._seal(engine) else None

    def write(self, engine: bytes) -> None:
        """Atomic, so that two processes may build at once."""
        write_atomically(self.path, self._seal(engine) + engine)


def cached_engines() -> list[Path]:
    return sorted(cache_folder("engines").glob("[!.]*.cached"))

"""Choosing where frames are filtered and where the order model runs."""

import logging
import time
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_color.errors import InputError, UnavailableError
from edge_color.files import PathLike
from edge_color.kernels.backend import Backend, Job, run_job
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.frame import Frame
from edge_color.kernels.matches import Matches
from edge_color.kernels.sampler import Sampler
from edge_color.threads import ThreadPool

if TYPE_CHECKING:
    from edge_color.order.classifier import Classifier

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")
JETSON_RELEASE = Path("/etc/nv_tegra_release")
NVIDIA_DRIVER = Path("/dev/nvidiactl")
# A second of video: pictures and short clips would end before CUDA had started.
FRAMES_BEFORE_RACE = 30
RACE_RUNS = 9


def check_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    return device


def cuda_backend() -> Backend:
    from edge_color.kernels.cuda.backend import CudaBackend  # Importing numba.cuda takes a while.

    return CudaBackend()


def open_classifier(model: PathLike | None, any_order: bool, device: str) -> "Classifier":
    """TensorRT where an engine is ready, otherwise ONNX Runtime. Never waits for a build."""
    from edge_color.inference.model import model_path
    from edge_color.order.classifier import Classifier, cpu_classifier

    classifier = cpu_classifier(model, any_order)
    if device == "cpu":
        return classifier
    from edge_color.inference.trt_runner import open_cached_runner

    expected = device == "cuda" or JETSON_RELEASE.exists() or NVIDIA_DRIVER.exists()
    runner = open_cached_runner(model_path(model, any_order), classifier.runner.info, expected)
    return Classifier(runner, any_order) if runner else classifier


class Backends:
    """Gives each frame its backend. They agree bit for bit, so the choice changes no result.

    With "auto", a host frame stays on a desktop's CPU: over PCIe, its round trip would move more
    bytes than the whole CPU pass does. A Jetson's GPU shares the CPU's memory, so there the two
    are raced in the background, and frames stay on the CPU unless the GPU wins.
    """

    def __init__(self, device: str, threads: int | None) -> None:
        self._device = check_device(device)
        self._background = ThreadPool(1, "edge-color-race")
        self._cpu = CpuBackend(threads)
        self._cuda = cuda_backend() if device == "cuda" else None
        self._may_race = device == "auto" and JETSON_RELEASE.exists()
        self._work: object = None
        self._streak = 0
        self._gpu_wins: Future[bool] | None = None

    def _gpu(self) -> Backend:
        if self._device == "cpu":
            raise InputError('The frame is on a GPU and device is "cpu"; use device="auto".')
        self._cuda = self._cuda or cuda_backend()
        return self._cuda

    def sampler(self, frame: Frame) -> Sampler:
        return Sampler(self._gpu() if frame.on_gpu else self._cpu, frame)

    def run(self, frame: Frame, job: Job, out: Any = None) -> tuple[Any, Matches]:
        if frame.on_gpu or self._device == "cuda":
            return run_job(self._gpu(), frame, job, out)
        if self._may_race and job.selection and self._gpu_has_won(frame, job):
            try:
                return run_job(self._gpu(), frame, job, out)
            except Exception as error:  # The driver, NVVM and numba share no narrower class.
                self._give_up_on_gpu(error)
        return run_job(self._cpu, frame, job, out)

    def _gpu_has_won(self, frame: Frame, job: Job) -> bool:
        if (work := (frame.layout, job.image, job.median)) != self._work:
            self._work, self._streak, self._gpu_wins = work, 0, None
        self._streak += 1
        if self._streak == FRAMES_BEFORE_RACE:
            copy = Frame(frame.layout, tuple(plane.copy() for plane in frame.planes))
            self._gpu_wins = self._background.submit(self._race, copy, job)
        race = self._gpu_wins
        return race is not None and race.done() and race.result()

    def _race(self, frame: Frame, job: Job) -> bool:
        try:
            return _best_time(self._gpu(), frame, job) < _best_time(self._cpu, frame, job)
        except Exception as error:
            self._give_up_on_gpu(error)
            return False

    def _give_up_on_gpu(self, error: Exception) -> None:
        self._may_race = False
        cause = str(error) if isinstance(error, UnavailableError) else f"CUDA failed: {error!r}"
        log.warning("Filtering stays on the CPU. %s", cause)

    def close(self) -> None:
        self._background.close()
        self._cpu.close()
        if self._cuda:
            self._cuda.close()


def _best_time(backend: Backend, frame: Frame, job: Job) -> float:
    times = []
    for _ in range(RACE_RUNS):
        start = time.perf_counter()
        run_job(backend, frame, job)
        times.append(time.perf_counter() - start)
    return min(times)

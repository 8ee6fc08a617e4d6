"""The choice between CPU and GPU on a Jetson. A CPU backend stands in for the GPU."""

import threading
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.diagnostics.reference import reference_result
from edge_color.formats import PixelFormat
from edge_color.kernels.cpu import CpuBackend
from edge_color.runtime import devices
from edge_color.runtime.frames import as_frame
from tests.scenes import noise, random_palette, until

PALETTE, FRAME = random_palette(1), noise(8, 40, 3)
IMAGE = reference_result(FRAME, PALETTE, ["c0"], "rgb")[0]


class Gpu(CpuBackend):
    name = "cuda"

    def __init__(self):
        super().__init__()
        self.frames, self.fault, self.ready, self.seconds = 0, None, threading.Event(), 0.5

    def classify(self, *arguments):
        if threading.current_thread() is threading.main_thread():
            self.frames += 1
        assert self.ready.wait(60)
        self.last_read = arguments[0].planes[0].copy()
        if self.fault:
            raise self.fault
        return super().classify(*arguments)


@pytest.fixture
def gpu(monkeypatch):
    gpu, best_time = Gpu(), devices._best_time

    def timed(backend, *work):
        best_time(backend, *work)
        return gpu.seconds if backend is gpu else 1

    monkeypatch.setattr(devices, "JETSON_RELEASE", Path(__file__))
    monkeypatch.setattr(devices, "cuda_backend", lambda: gpu)
    monkeypatch.setattr(devices, "_best_time", timed)
    return gpu


def stream(pipeline, frames=devices.FRAMES_BEFORE_RACE + 5):
    for _ in range(frames):
        assert np.array_equal(pipeline.process(FRAME).image, IMAGE)


def finish_race(pipeline, gpu):
    gpu.ready.set()
    until(pipeline._backends._gpu_wins.done)


@pytest.mark.parametrize(("seconds", "frames"), [(0.5, 3), (2, 0)])
def test_no_frame_waits_for_the_race_and_the_faster_takes_over(gpu, seconds, frames):
    gpu.seconds, pipeline = seconds, ec.Pipeline("c0", PALETTE, "rgb")
    stream(pipeline)
    assert gpu.frames == 0
    finish_race(pipeline, gpu)
    stream(pipeline, 3)
    pipeline.process(FRAME[:4])  # Another size needs another race.
    assert gpu.frames == frames


@pytest.mark.parametrize("in_the_race", [True, False])
def test_a_fault_gives_one_warning_and_the_cpu_goes_on(gpu, in_the_race, caplog):
    fault, pipeline = OSError("CUDA_ERROR_INVALID_PTX"), ec.Pipeline("c0", PALETTE, "rgb")
    gpu.fault = fault if in_the_race else None
    stream(pipeline)
    finish_race(pipeline, gpu)
    gpu.fault = fault
    stream(pipeline)
    assert caplog.text.count("CUDA_ERROR_INVALID_PTX") == 1


@pytest.mark.parametrize(("device", "jetson"), [("cpu", True), ("auto", False)])
def test_only_auto_on_a_jetson_races(gpu, device, jetson, monkeypatch):
    monkeypatch.setattr(devices, "JETSON_RELEASE", Path(__file__ if jetson else "absent"))
    stream(pipeline := ec.Pipeline("c0", PALETTE, "rgb", device=device))
    gpu.ready.set()
    assert pipeline._backends._gpu_wins is None


def test_the_race_reads_its_own_copy_and_ends_with_the_pipeline(gpu):
    before, buffer = set(threading.enumerate()), FRAME.copy()
    with ec.Pipeline("c0", PALETTE, "rgb") as pipeline:
        for _ in range(devices.FRAMES_BEFORE_RACE):
            pipeline.process(buffer)
        buffer[:] = 0
        gpu.ready.set()
    assert set(threading.enumerate()) <= before
    assert np.array_equal(gpu.last_read.ravel(), FRAME.ravel())


@pytest.mark.parametrize(
    ("options", "words"), [({"device": "cpu"}, "auto"), ({"paint": "overlay"}, "on the host")]
)
def test_what_a_gpu_array_cannot_have_is_refused(gpu, options, words, monkeypatch):
    frame = as_frame(FRAME, PixelFormat())[0]._replace(on_gpu=True)
    monkeypatch.setattr("edge_color.runtime.pipeline.as_frame", lambda *_: (frame, "bgr"))
    gpu.ready.set()
    with pytest.raises(ec.InputError, match=words):
        ec.Pipeline("c0", PALETTE, "rgb", **options).process(FRAME)


def test_a_stated_gpu_never_falls_back(gpu):
    gpu.fault = OSError("lost")
    gpu.ready.set()
    with pytest.raises(OSError, match="lost"):
        stream(ec.Pipeline("c0", PALETTE, "rgb", device="cuda"))

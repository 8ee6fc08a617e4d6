"""Latency of each stage and of the whole, beside OpenCV and a plain copy."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from edge_color.channels import PixelFormat, Pixels
from edge_color.diagnostics.machine import process_status
from edge_color.diagnostics.opencv_chain import OpenCvChain, best_threads, hsv_range
from edge_color.diagnostics.timing import Timing, Work, paced, race
from edge_color.errors import UnavailableError
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.job import Job, Selection
from edge_color.runtime.blobs import Blobs
from edge_color.runtime.devices import cuda_backend, open_classifier
from edge_color.runtime.pipeline import Pipeline

SIZES = {"VGA": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
FRAMES = 4
SWAP = (2, 1, 0)
PEERS = {"filter": "OpenCV chain", "end to end": "OpenCV chain, contours"}


@dataclass(frozen=True)
class Row:
    size: str
    backend: str
    stage: str
    timing: Timing
    peak_mb: float | None
    times_opencv: float | None = None
    """How many times as fast as OpenCV's way."""
    copies: float | None = None
    """Its time, in copies of the frame."""
    missed: float | None = None


def backends_present() -> list[str]:
    try:
        cuda_backend().close()
    except UnavailableError:
        return ["cpu"]
    return ["cpu", "cuda"]


def _stages(
    backend: Any, classifier: Any, frames: Sequence[Pixels], selection: Selection
) -> dict[str, Work]:
    layout = PixelFormat().layout(frames[0].shape, frames[0].dtype)
    on_gpu, job = backend.name == "cuda", Job(selection)
    placed = [backend.to_device(frame) for frame in frames] if on_gpu else frames
    loaded = [backend.load(frame, layout) for frame in placed]
    out = backend.to_device(frames[0]) if on_gpu else frames[0].copy()
    planes = [backend.run(frame, layout, SWAP, job, None) for frame in loaded]
    median = replace(job, median=5)

    def finished(work: Work) -> Work:
        return lambda n: (work(n % len(frames)), backend.synchronize())

    stages: dict[str, Work] = {
        "order network": lambda n: classifier.estimates(
            [backend.sample(loaded[n], layout, classifier.size)()]
        ),
        "filter": lambda n: backend.run(loaded[n], layout, SWAP, job, out),
        "filter, median 5": lambda n: backend.run(loaded[n], layout, SWAP, median, out),
        "blobs": lambda n: list(Blobs(backend.to_host(planes[n].codes), selection.names, 1)),
    }
    if on_gpu:
        stages["transfer"] = lambda n: (backend.load(frames[n], layout), backend.to_host(out))
    else:
        stages["median 5"] = lambda n: backend.median(planes[n].mask, 5)
    return {name: finished(work) for name, work in stages.items()}


def bench_size(
    size: str,
    pictures: Sequence[Pixels],
    selection: Selection,
    device: str,
    seconds: float,
    fps: float | None = None,
    model: Any = None,
) -> Iterator[Row]:
    """`pictures` are BGR. They are fed as RGB, so that both sides have the swap to do."""
    frames = [np.ascontiguousarray(picture[..., ::-1]) for picture in pictures]
    box, spare = hsv_range(selection.palette, selection.names[0], pictures[0]), frames[0].copy()
    chain = OpenCvChain(spare.shape, box, cv2.COLOR_RGB2BGR)
    peers: dict[str, Work] = {
        "copy": lambda n: np.copyto(spare, frames[n % len(frames)]),
        "OpenCV chain": lambda n: chain.filter(frames[n % len(frames)]),
        "OpenCV chain, contours": lambda n: chain.blobs(frames[n % len(frames)]),
    }
    classifier = open_classifier(model, False, device)
    with (
        closing(cuda_backend() if device == "cuda" else CpuBackend()) as backend,
        closing(classifier.runner),
        Pipeline(
            selection.names, selection.palette, assume="rgb", device=device, model=model
        ) as pipeline,
        best_threads(peers["OpenCV chain"]),
    ):

        def whole(n: int) -> object:
            return list(pipeline.process(frames[n % len(frames)]).blobs)

        timings = race(
            {**peers, **_stages(backend, classifier, frames, selection), "end to end": whole},
            seconds,
        )
        at_pace = paced(whole, fps, 10 * seconds) if fps else None
    peak = (kib := process_status("VmHWM")) and round(kib * 1.024e-3)
    for stage, timing in timings.items():
        row = Row(size, device, stage, timing, peak)
        if stage in PEERS:
            ratios = timings[PEERS[stage]].p50 / timing.p50, timing.p50 / timings["copy"].p50
            row = replace(row, times_opencv=ratios[0], copies=ratios[1])
        yield row
    if at_pace:
        yield Row(size, device, f"paced at {fps:g} fps", at_pace[0], peak, missed=at_pace[1])

"""Latency of each stage and of the whole, beside OpenCV and a plain copy."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from edge_color.channels import Pixels
from edge_color.diagnostics.machine import process_status
from edge_color.diagnostics.opencv_chain import OpenCvChain, best_threads, hsv_range
from edge_color.diagnostics.timing import Timing, Work, paced, race
from edge_color.errors import UnavailableError
from edge_color.formats import PixelFormat
from edge_color.kernels.backend import Backend, Job, run_job
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.regions import find_regions
from edge_color.kernels.sampler import Sampler
from edge_color.kernels.selection import Selection
from edge_color.runtime.blobs import Blobs
from edge_color.runtime.devices import cuda_backend, open_classifier
from edge_color.runtime.frames import as_frame
from edge_color.runtime.pipeline import Pipeline

SIZES = {"VGA": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
FRAMES = 4
PEERS = {
    "filter": "OpenCV chain",
    "end to end": "OpenCV chain, contours",
    "end to end, no image": "OpenCV contours, no image",
}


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
    backend: Backend, classifier: Any, arrays: Sequence[Pixels], selection: Selection
) -> dict[str, Work]:
    place = importlib.import_module("numba.cuda").to_device if backend.name == "cuda" else np.copy
    frames = [as_frame(place(array), PixelFormat())[0] for array in arrays]
    out, job = place(arrays[0]), Job(selection, "rgb")
    matches = [run_job(backend, frame, job)[1] for frame in frames]

    def finished(work: Work) -> Work:
        def run(count: int) -> None:
            work(count % len(frames))
            backend.synchronize()

        return run

    stages: dict[str, Work] = {
        "order network": lambda n: classifier.evidence(
            Sampler(backend, frames[n]).thumbnail(classifier.size)()
        ),
        "filter": lambda n: run_job(backend, frames[n], job, out),
        "filter, no image": lambda n: run_job(backend, frames[n], job._replace(image=False)),
        "filter, median 5": lambda n: run_job(backend, frames[n], job._replace(median=5), out),
        "blobs": lambda n: list(Blobs(find_regions(matches[n].runs()).stats, selection.names)),
    }
    if backend.name == "cuda":
        on_host = [as_frame(array, PixelFormat())[0] for array in arrays]
        stages["filter, with transfers"] = lambda n: run_job(backend, on_host[n], job)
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
        "OpenCV contours, no image": lambda n: chain.blobs_only(frames[n % len(frames)]),
    }
    classifier = open_classifier(model, False, device)
    open_pipeline = partial(
        Pipeline, selection.names, selection.palette, assume="rgb", device=device, model=model
    )
    with (
        closing(cuda_backend() if device == "cuda" else CpuBackend()) as backend,
        closing(classifier.runner),
        open_pipeline() as painting,
        open_pipeline(image=False) as finding,
        best_threads(peers["OpenCV chain"]),
    ):
        whole: dict[str, Work] = {
            "end to end": lambda n: list(painting.process(frames[n % len(frames)]).blobs),
            "end to end, no image": lambda n: list(finding.process(frames[n % len(frames)]).blobs),
        }
        timings = race(peers | _stages(backend, classifier, frames, selection) | whole, seconds)
        at_pace = paced(whole["end to end"], fps, 10 * seconds) if fps else None
    peak = (kib := process_status("VmHWM")) and round(kib * 1.024e-3)
    for stage, timing in timings.items():
        row = Row(size, device, stage, timing, peak)
        if stage in PEERS:
            ratios = timings[PEERS[stage]].p50 / timing.p50, timing.p50 / timings["copy"].p50
            row = replace(row, times_opencv=ratios[0], copies=ratios[1])
        yield row
    if at_pace:
        yield Row(size, device, f"paced at {fps:g} fps", at_pace[0], peak, missed=at_pace[1])

"""The pipeline beside OpenCV and a copy: python benchmarks/speed.py DATA [PART...]

The parts are blobs, paced, filter and stages. By default all of them run.
"""

import sys
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from data import clip_frames, masked_pictures, pixels_of, print_row

import edge_color as ec
from edge_color import mondrian
from edge_color.diagnostics.bench import SIZES
from edge_color.diagnostics.machine import describe_machine
from edge_color.diagnostics.opencv_chain import OpenCvChain, best_threads, hsv_range
from edge_color.diagnostics.timing import paced, race
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.matches import HostMatches
from edge_color.kernels.regions import find_regions
from edge_color.kernels.search import whole_frame
from edge_color.palette import ColorClass, Sphere

SECONDS, HD = 0.5, SIZES["1080p"]
PACE, PACED_SECONDS = 60, 4
RNG = np.random.default_rng(0)


def compare(job, frames, ours, theirs, our_frames=None):
    """`our_frames` are the same frames in another form."""

    def in_turn(work, inputs):
        return lambda n: work(inputs[n % len(inputs)])

    spare = frames[0].copy()
    jobs = {
        "ours": in_turn(ours, our_frames or frames),
        "theirs": in_turn(theirs, frames),
        "copy": in_turn(lambda frame: np.copyto(spare, frame), frames),
    }
    with best_threads(jobs["theirs"], SECONDS / 5):
        ms = {name: timing.p50 for name, timing in race(jobs, SECONDS).items()}
    print_row(job, ms["ours"], ms["theirs"], ms["theirs"] / ms["ours"], ms["ours"] / ms["copy"])


def chain_for(pipeline, picture, conversion=None):
    box = hsv_range(pipeline.palette, pipeline.filter[0], picture)
    return OpenCvChain(picture.shape, box, conversion)


@cache
def barrel_palette(data):
    pictures = masked_pictures(data / "scenes/red-barrel/teach")
    pixels, target = pixels_of(pictures)
    samples = {"barrel": pixels[target], "background": pixels[~target]}
    return ec.calibrate(samples, pictures=[picture for picture, _ in pictures])


def scenes(data, size):
    """Each is a name, a few frames of one view, and what to find in them."""
    width, height = size
    webcam = clip_frames(data / "clips/webcam-sign-book.mkv", 4, 15, size)
    yield "webcam, orange", webcam, ("orange",)
    dashcam = clip_frames(data / "clips/dashcam-lanes.mp4", 4, 15, size)
    yield "dashcam, orange", dashcam, ("orange",)
    yield "dashcam, blue (the sky)", dashcam, ("blue",)
    barrel = cv2.resize(masked_pictures(data / "scenes/red-barrel/test")[0][0], (width + 8, height))
    panning = [barrel[:, shift : shift + width].copy() for shift in (0, 2, 4, 6)]
    yield "barrel, taught", panning, ("barrel", barrel_palette(data))


def blobs_of(pipeline):
    return lambda frame: list(pipeline.process(frame).blobs)


def blobs(data):
    """The whole job as an application would write it, with default settings."""
    for size in ("VGA", "1080p"):
        for name, frames, wanted in scenes(data, SIZES[size]):
            with ec.Pipeline(*wanted) as painting, ec.Pipeline(*wanted, image=False) as finding:
                chain = chain_for(painting, frames[0])
                compare(f"{name}, {size}, picture", frames, blobs_of(painting), chain.blobs)
                compare(f"{name}, {size}, no picture", frames, blobs_of(finding), chain.blobs_only)
                planar = [cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420) for frame in frames]
                decoded = [av.VideoFrame.from_ndarray(each, format="yuv420p") for each in planar]
                theirs = chain_for(finding, frames[0], cv2.COLOR_YUV2BGR_I420).blobs_only
                compare(
                    f"{name}, {size}, no picture, YUV", planar, blobs_of(finding), theirs, decoded
                )


def at_pace(data):
    """At a camera's rate, caches and threads go cold between frames."""
    for size in ("VGA", "1080p"):
        name, frames, wanted = next(scenes(data, SIZES[size]))
        for image in (True, False):
            with ec.Pipeline(*wanted, image=image) as pipeline:
                chain = chain_for(pipeline, frames[0])
                ours, theirs = (
                    lambda n, work=work, frames=frames: work(frames[n % len(frames)])
                    for work in (blobs_of(pipeline), chain.blobs if image else chain.blobs_only)
                )
                with best_threads(theirs):
                    us, them = (paced(work, PACE, PACED_SECONDS)[0] for work in (ours, theirs))
            job = f"{name}, {size}, {'picture' if image else 'no picture'}, at {PACE} fps"
            print_row(job, us.p50, them.p50, them.p50 / us.p50, f"p99 {us.p99:.2f}, {them.p99:.2f}")


def filtering(job, pictures, names="color8", palette=None):
    """Both sides swap red and blue, and make the picture and the mask."""
    pipeline, out = ec.Pipeline(names, palette, "rgb", light="fixed"), pictures[0].copy()
    chain = chain_for(pipeline, pictures[0], cv2.COLOR_RGB2BGR)
    frames = [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures]
    compare(job, frames, lambda frame: pipeline.process(frame, out=out).mask, chain.filter)


def scattered_spheres(count):
    spheres = [
        Sphere(center=center.tolist(), radius=25) for center in RNG.uniform(0, 255, (count, 3))
    ]
    return ec.Palette(classes=[ColorClass(name="any", spheres=spheres)])


def filters(data):
    def footage(size):
        clips = (data / "clips" / name for name in ("dashcam-lanes.mp4", "bottles.mp4"))
        return [frame for clip in clips for frame in clip_frames(clip, 2, 100, SIZES[size])]

    for size in ("VGA", "1080p", "4K"):
        filtering(f"color8, {size}", footage(size))
    real, noise = footage("1080p"), list(RNG.integers(256, size=(4, *HD[::-1], 3), dtype=np.uint8))
    filtering("color8, noise", noise)
    full = [mondrian.noisy(np.full(HD[::-1], 7), 0.02, RNG) for _ in range(4)]
    filtering("color8, a frame full of it", full)
    for count in (4, 96):
        filtering(f"{count} scattered spheres", real, "any", scattered_spheres(count))
    filtering("96 scattered spheres, noise", noise, "any", scattered_spheres(96))
    filtering("24 classes", real, mondrian.NAMES)
    mondrians = [mondrian.mondrian(HD[::-1], seed=n)[0] for n in range(4)]
    filtering("24 classes, Mondrians", mondrians, mondrian.NAMES)


def stages(data):
    """Each side starts from a mask in its own form."""
    _, frames, wanted = next(scenes(data, HD))
    masks = [ec.Pipeline(*wanted, order="bgr").process(frame).mask for frame in frames]
    noise = [np.uint8(RNG.integers(256, size=HD[::-1]) < 50)]
    cpu, spare, labels = CpuBackend(), masks[0].copy(), masks[0].astype(np.int32)
    median = lambda m: cpu.median(m, 5, whole_frame(HD[0])), lambda m: cv2.medianBlur(m, 5, spare)
    regions = (
        lambda m: find_regions(m.runs()),
        lambda m: cv2.connectedComponentsWithStats(m, labels),
    )
    for job, some, sides in (
        ("median 5", masks, median),
        ("blobs", masks, regions),
        ("blobs of noise", noise, regions),
    ):
        compare(job, some, *sides, [HostMatches.of_codes(mask, several=False) for mask in some])


PARTS = {"blobs": blobs, "paced": at_pace, "filter": filters, "stages": stages}

if __name__ == "__main__":
    print(describe_machine())
    print_row("job", "ms", "OpenCV, ms", "times as fast", "copies")
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))

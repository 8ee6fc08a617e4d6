"""Following the light, beside an HSV box: python benchmarks/light.py DATA [PART...]

The parts are `tune` and `test` (one view under real lights), `scenes` (other views, under casts)
and `speed`. Everything runs through `Pipeline`, with the channel order stated.
"""

import sys
import time
from pathlib import Path

import numpy as np
from data import clip_frames, masked_pictures, print_row
from peers import gray_world, hsv_box, iou

import edge_color as ec
from edge_color.diagnostics.timing import race
from edge_color.pictures import read_picture

SETTLING = 30
SCENES = ("red-barrel", "crop-rows", "clouds", "leaves")
CASTS = {"unchanged": 1, "half": 0.5, "warm": (0.75, 1, 1.25), "cool": (1.25, 1, 0.75)}  # BGR


def lit(picture, gains):
    return (picture * np.float32(gains)).round().clip(0, 255).astype(np.uint8)


def taught(pictures):
    samples = {
        "target": np.concatenate([picture[mask] for picture, mask in pictures]),
        "background": np.concatenate([picture[~mask] for picture, mask in pictures]),
    }
    return ec.calibrate(samples, pictures=[picture for picture, _ in pictures])


def masks(palette, frames, light="follow"):
    with ec.Pipeline("target", palette, "bgr", light=light, image=False) as pipeline:
        return [pipeline.process(frame).mask > 0 for frame in frames]


def box_of(picture, mask):
    classify = hsv_box(picture.reshape(-1, 3), mask.ravel(), np.ones(mask.size))
    return lambda new: classify(new.reshape(-1, 3)).reshape(mask.shape)


def one_target(reference, others, mask):
    palette = taught([(reference, mask)])
    box, gray_box = box_of(reference, mask), box_of(gray_world(reference), mask)
    methods = (
        lambda new: masks(palette, [reference] * SETTLING + [new] * SETTLING)[-1],
        lambda new: masks(palette, [new])[0],
        lambda new: masks(palette, [new], "fixed")[0],
        box,
        lambda new: gray_box(gray_world(new)),
    )
    scores = (np.mean([iou(find(other), mask) for other in others]) for find in methods)
    return [iou(masks(palette, [reference])[0], mask), *scores]


def real_lights(folder):
    print_row("target", "taught light", "mid-stream", "at the start", "fixed", "HSV", "gray-world")
    rows = []
    for path in sorted(folder.glob("*/masks/*.png")):
        scene = path.parents[1]
        others = [read_picture(each) for each in sorted(scene.glob("light-*"))]
        mask = read_picture(path)[..., 0] > 127
        rows.append(one_target(read_picture(scene / "reference.jpg"), others, mask))
        print_row(f"{scene.name} {path.stem}", *rows[-1])
    print_row("mean", *np.mean(rows, axis=0))


def other_views(folder):
    print_row("set", "light", *CASTS)
    for name in SCENES:
        palette = taught(masked_pictures(folder / name / "teach"))
        pictures, truths = zip(*masked_pictures(folder / name / "test"), strict=True)
        truth = np.concatenate(truths, axis=None)
        for light in ("fixed", "each"):
            found = (masks(palette, (lit(p, g) for p in pictures), light) for g in CASTS.values())
            print_row(name, light, *(iou(np.concatenate(each, axis=None), truth) for each in found))


def frame_times(pipeline, frames, fps=30):
    """In milliseconds, at a camera's rate."""
    start = time.perf_counter()
    for number, frame in enumerate(frames):
        time.sleep(max(0, start + number / fps - time.perf_counter()))
        began = time.perf_counter()
        _ = pipeline.process(frame).blobs
        yield 1000 * (time.perf_counter() - began)


def steady_cost(palette, frames):
    """Mean time a frame when following, as a multiple of the time when not."""
    to_and_fro = frames + frames[::-1]
    with (
        ec.Pipeline("target", palette, "bgr") as following,
        ec.Pipeline("target", palette, "bgr", light="fixed") as fixed,
    ):
        jobs = {
            name: lambda _, pipeline=pipeline: [len(pipeline.process(f).blobs) for f in to_and_fro]
            for name, pipeline in (("following", following), ("fixed", fixed))
        }
        timings = race(jobs, 1.0, warm_up=1)
    return timings["following"].p50 / timings["fixed"].p50


def speed(folder):
    print_row("clip", "size", "steady light, times fixed", "median ms", "worst ms while adapting")
    for name, colour in (("webcam-sign-book.mkv", "orange"), ("dashcam-lanes.mp4", "blue")):
        for size in ((640, 480), (1920, 1080)):
            frames, basic = clip_frames(folder / name, 60, size=size), ec.Palette.load("basic")
            palette = taught([(frames[0], basic.classify(frames[0]) == basic.index(colour))])
            changing = frames[:20] + [lit(frame, CASTS["cool"]) for frame in frames[20:]]
            with ec.Pipeline("target", palette, "bgr") as pipeline:
                times = list(frame_times(pipeline, changing))[10:]
            cost = steady_cost(palette, frames)
            print_row(name, f"{size[0]}x{size[1]}", cost, np.median(times), max(times))


def main(data, *parts):
    for part in parts or ("test", "scenes", "speed"):
        if part == "scenes":
            other_views(Path(data) / "scenes")
        elif part == "speed":
            speed(Path(data) / "clips")
        else:
            real_lights(Path(data) / "light" / part)


if __name__ == "__main__":
    main(*sys.argv[1:])

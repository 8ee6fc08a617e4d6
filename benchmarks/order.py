"""Order models on test photos and clips: python benchmarks/order.py DATA [MODEL.onnx ...]

With models named, it gives only their accuracy. Nothing may be chosen on these figures.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from data import clip_frames, masked_pictures, print_row

import edge_color as ec
from edge_color.channels import reorder
from edge_color.diagnostics.timing import race
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.order.classifier import (
    SIX_ORDERS,
    TWO_ORDERS,
    cpu_classifier,
    model_path,
    thumbnail_of,
)
from edge_color.order.scene import chroma_of
from edge_color.pictures import find_pictures, read_picture
from edge_color.training.evaluation import accuracy, f1, nearly_gray
from edge_color.training.looks import compress, tone
from edge_color.video.clips import clip_source

VALIDATION = ("coco", "bsds500", "amos-daynight", "grocery")
SIZE = 128  # of the scorer


def pictures_in(folder, pattern="*"):
    return [read_picture(path) for path in find_pictures(folder) if path.match(pattern)]


def small(pictures, size=SIZE):
    return [thumbnail_of(picture, size) for picture in pictures]


def accuracies(models, sets):
    print_row("model", "set", "total, %", "by order")
    for path in models:
        runner = OnnxRunner(path)
        orders = SIX_ORDERS if runner.info.kind == "scorer" else TWO_ORDERS
        for name, pictures in sets.items():
            shares = accuracy(runner.scores, small(pictures, runner.info.size), orders)
            total = shares.pop("total")
            print_row(
                path.stem, name, f"{total:.1%}", " ".join(f"{o} {s:.1%}" for o, s in shares.items())
            )


def sureness(photos):
    for any_order in (False, True):
        classifier = cpu_classifier(None, any_order)
        thumbnails = small(photos, classifier.size)
        estimates = classifier.estimates(thumbnails)
        wrong = sum(each.sure and each.order != "bgr" for each in estimates)
        sure = np.mean([each.sure for each in estimates if not each.near_gray])
        ms = race({"": lambda n, j=classifier, t=thumbnails[:1]: j.estimates(t)}, 1)[""].p50
        print_row(
            classifier.runner.info.kind,
            f"{wrong} of {len(photos)} sure and wrong",
            f"{sure:.1%} sure",
            f"{ms:.1f} ms",
        )


def camera_stills(sets):
    classifier = cpu_classifier()
    for name, stills in sets.items():
        spoiled = [compress(reorder(still, "bgr", "rgb"), 85) for still in stills]
        true, swapped = (
            classifier.estimates(small(each, classifier.size)) for each in (stills, spoiled)
        )
        shares = (
            np.mean([e.order == "bgr" for e in true]),
            np.mean([e.order == "rgb" for e in swapped]),
        )
        wrong = sum(each.sure and each.order != "bgr" for each in true)
        print_row(
            name, len(stills), *(f"{share:.1%}" for share in shares), f"{wrong} sure and wrong"
        )


def best_limit(values, truth):
    return max(
        np.quantile(values, np.linspace(0, 1, 201)), key=lambda limit: f1(values <= limit, truth)
    )


def near_gray(data, colour, validation):
    classifier, rng = cpu_classifier(None, True), np.random.default_rng(0)
    measures = {
        "chroma alone": lambda pictures: np.array(
            [chroma_of(each).strength for each in small(pictures)]
        ),
        "score gap alone": lambda pictures: np.ptp(
            [e.scores for e in classifier.estimates(small(pictures))], axis=1
        ),
    }
    rules = {
        "shipped": lambda pictures: np.array([ec.detect_order(each).near_gray for each in pictures])
    }
    fitting = [*validation, *(nearly_gray(each, rng) for each in validation)]
    for name, measure in measures.items():
        limit = best_limit(measure(fitting), np.arange(len(fitting)) >= len(validation))
        rules[name] = lambda pictures, measure=measure, limit=limit: measure(pictures) <= limit
    subsets = {
        name: pictures_in(data / "photos/near-gray" / name)
        for name in ("pure", "tinted", "selective")
    }
    print_row("near-gray rule", "F1", *subsets, "colour photos")
    for name, rule in rules.items():
        found = [rule(pictures) for pictures in (*subsets.values(), colour)]
        flat = np.concatenate(found)
        print_row(
            name,
            f1(flat, np.arange(len(flat)) < len(flat) - len(colour)),
            *(f"{each.mean():.1%}" for each in found),
        )


def orders_of(frames, order="auto"):
    with ec.Pipeline(order=order) as pipeline:
        return [pipeline.process(frame).order for frame in frames]


def live_clips(clips):
    print_row("clip", "flipped: whole, 9 crops, 2 dimmed", "swapped: right from", "as a file")
    for path in clips:
        frames, source = clip_frames(path), clip_source(path)
        height, width = frames[0].shape[:2]
        views = [frames]
        views += [
            [f[y : y + height // 2, x : x + width // 2] for f in frames]
            for y in (0, height // 4, height // 2)
            for x in (0, width // 4, width // 2)
        ]
        views += [(tone(frame, np.full(3, gain)) for frame in frames) for gain in (0.5, 0.25)]
        flipped = sum("rgb" in orders_of(view) for view in views)
        orders = orders_of(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) for frame in frames)
        right_from = f"{orders.count('bgr') / source.fps:.1f} s" if orders[-1] == "rgb" else "never"
        with ec.Pipeline() as pipeline:
            pipeline.prime(picture[..., ::-1] for picture in source.previews())
            right = np.mean([pipeline.process(frame[..., ::-1]).order == "rgb" for frame in frames])
        print_row(path.name, f"{flipped} of {len(views)}", right_from, f"{right:.0%} of frames")


def panning(photos, scenes, rng):
    """A camera that sweeps over part of each photo for a second, then cuts to the next."""
    for index in rng.choice(len(photos), scenes):
        photo = photos[index]
        room = np.array(photo.shape[:2]) * rng.uniform(0.1, 0.5)
        rows, columns = (photo.shape[:2] - room).astype(int)
        for top, left in np.linspace(*rng.random((2, 2)) * room, 30).astype(int):
            yield photo[top : top + rows, left : left + columns]


def tracking(validation):
    rng = np.random.default_rng(0)
    for order in ("auto", "any"):
        print_row(
            f"frames flipped in 2,000 scenes, {order}",
            sum(each != "bgr" for each in orders_of(panning(validation, 2000, rng), order)),
        )
    starts = [list(panning(validation, 1, rng)) for _ in range(1000)]
    print_row(
        "of 1,000 one-second streams, flipped", sum("rgb" in orders_of(each) for each in starts)
    )
    print_row(
        "the same swapped, put right",
        sum(orders_of(f[..., ::-1] for f in each)[-1] == "rgb" for each in starts),
    )


def main(data, models):
    sets = {
        name: pictures_in(data / "photos/test" / name) for name in ("siftflow", "voc2007", "faces")
    }
    if models:
        return accuracies(models, sets)
    groups = {
        f"faces, group {n}": pictures_in(data / "photos/test/faces", f"*group{n}*")
        for n in range(5)
    }
    accuracies([model_path(None, True), model_path(None, False)], sets | groups)
    sureness(colour := [picture for pictures in sets.values() for picture in pictures])
    validation = [each for name in VALIDATION for each in pictures_in(data / "photos/train" / name)]
    near_gray(data, colour, small(validation))
    clips = sorted((data / "clips").iterdir())
    stills = {path.name: clip_frames(path, step=10) for path in clips}
    stills["red-barrel"] = [
        picture for picture, _ in masked_pictures(data / "scenes/red-barrel/test")
    ]
    print_row("camera", "stills", "right", "right, swapped before JPEG", "")
    camera_stills(stills)
    live_clips(clips)
    return tracking(validation)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])])

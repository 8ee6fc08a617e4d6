"""Channel order on test data: python benchmarks/order.py DATA [PART | MODEL.onnx ...]

With no part named it runs them all. A model gets only its accuracy, in every order.
Nothing may be chosen on these figures.
"""

import itertools
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from data import clip_frames, print_row

import edge_color as ec
from edge_color.audit.check import check_files
from edge_color.audit.swaps import undo
from edge_color.channels import reorder
from edge_color.diagnostics.timing import race
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.kernels.cpu import array_sampler
from edge_color.order import policy
from edge_color.order.classifier import Classifier, cpu_classifier, thumbnail_of
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS
from edge_color.pictures import find_pictures, read_picture
from edge_color.training.evaluation import accuracy, f1
from edge_color.video.clips import clip_source
from edge_color.video.recorder import Recorder

PHOTO_SETS = ("siftflow", "voc2007", "faces")


def pictures_in(folder):
    return [read_picture(path, stored=True) for path in find_pictures(folder)]


def photo_sets(data):
    return {name: pictures_in(data / "photos/test" / name) for name in PHOTO_SETS}


def clips(data):
    return sorted((data / "clips").iterdir())


def share(flags):
    return f"{np.mean([*flags]):.1%}"


def photos(data):
    """Scores permute with the channels, so each picture is shown in one order, taken in turn."""
    sets = photo_sets(data) | {path.name: clip_frames(path, step=20) for path in clips(data)}
    print_row("set", "orders", "scene: right", "sure", "sure, wrong", "fingerprint", "both: sure")
    for name, pictures in sets.items():
        for classifier in (cpu_classifier(), cpu_classifier(None, True)):
            orders, rows = classifier.orders, []
            for number, picture in enumerate(pictures):
                order = orders[(number + 1) % len(orders)]
                found = classifier.examine(array_sampler(reorder(picture, "bgr", order)))
                scene = policy.sure_order(found, classifier.sure)
                both = policy.estimate(found, classifier.sure)
                rows.append(
                    (
                        *(found.likeliest == order, scene == order, scene not in (None, order)),
                        *(found.fingerprint == order, both.sure and both.order == order),
                        not found.near_gray,
                    )
                )
            right, sure, wrong, fingerprint, both, coloured = np.array(rows).T
            in_colour = [
                share(each[coloured] if coloured.any() else each) for each in (fingerprint, both)
            ]
            print_row(
                f"{name} ({len(rows)})",
                len(orders),
                share(right),
                share(sure),
                wrong.sum(),
                *in_colour,
            )
            if name == "faces":
                print_row("faces by group", len(orders), *map(share, np.split(right, 5)))


def saved(folder, pictures, swap=None):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.jpg"), undo(picture, swap) if swap else picture)
    return find_pictures(folder)


def orders_of(frames, previews=(), **options):
    with ec.Pipeline(image=False, **options) as pipeline:
        pipeline.prime(previews)
        return [pipeline.process(frame).order for frame in frames]


def cameras(data):
    """Each folder as it is, played as a stream, and swapped and then saved as JPEG."""
    classifier, total = cpu_classifier(), Counter()
    print_row("camera", "pictures", "scene right", "changed", "stream flipped", "swaps found")
    for folder in sorted((data / "cameras/test").iterdir()):
        pictures = pictures_in(folder)
        held = (picture for picture in pictures for _ in range(30))
        with tempfile.TemporaryDirectory() as scratch:
            spoiled = check_files(saved(Path(scratch, "rb"), pictures, "rb"), classifier)
        counts = {
            "pictures": len(pictures),
            "right": sum(ec.detect_order(p, fingerprint=False).order == "bgr" for p in pictures),
            "changed": sum(bool(f.swap) for f in check_files(find_pictures(folder), classifier)),
            "flipped": int("rgb" in orders_of(pictures) + orders_of(held)),
            "found": sum(each.swap == "rb" for each in spoiled),
        }
        print_row(folder.name, *counts.values())
        total.update(counts)
    print_row("all", *total.values())


def files(data):
    """Correct photos, and stills of the clips, that `fix` would change."""
    with tempfile.TemporaryDirectory() as scratch:
        sets = {name: find_pictures(data / "photos/test" / name) for name in PHOTO_SETS}
        sets |= {p.name: saved(Path(scratch, p.name), clip_frames(p, step=10)) for p in clips(data)}
        for name, paths in sets.items():
            verdicts = Counter(each.verdict for each in check_files(paths, cpu_classifier()))
            print_row(name, len(paths), dict(verdicts))


def encoded(frames, path):
    recorder = Recorder(path, 30)
    for number, frame in enumerate(frames):
        recorder.add(frame, number / 30)
    recorder.close()
    return path


def streams(data):
    print_row("clip", "flipped starts", "swapped after decoding", "then encoded: live", "as a file")
    for path in clips(data):
        frames = clip_frames(path)
        starts = ["rgb" in orders_of(frames[at:]) for at in range(0, len(frames), 10)]
        with tempfile.TemporaryDirectory() as scratch:
            spoiled = encoded((undo(frame, "rb") for frame in frames), Path(scratch, "rb.mp4"))
            again, previews = clip_frames(spoiled), [*clip_source(spoiled).previews()]
        runs = (
            orders_of(frame[..., ::-1] for frame in frames),
            orders_of(again),
            orders_of(again, previews, fingerprint=False),
        )
        right_from = [f"from frame {o.count('bgr')}" if o[-1] == "rgb" else "never" for o in runs]
        print_row(path.name, f"{sum(starts)} of {len(starts)}", *right_from)


def near_gray(data):
    sets = {n: pictures_in(data / "photos/near-gray" / n) for n in ("pure", "tinted", "selective")}
    sets["colour"] = [picture for pictures in photo_sets(data).values() for picture in pictures]
    found = [np.array([ec.detect_order(each).near_gray for each in sets[name]]) for name in sets]
    flat = np.concatenate(found)
    print_row("F1", *sets)
    print_row(f1(flat, np.arange(len(flat)) < len(flat) - len(found[-1])), *map(share, found))


def cost(data):
    """One view, one fingerprint, and the scene model's share of a stream's CPU time."""
    path = data / "clips/dashcam-lanes.mp4"
    frame, detector, scorer = clip_frames(path, 1)[0], cpu_classifier(), cpu_classifier(None, True)
    thumbnail = thumbnail_of(frame, detector.size)[None]
    jobs = {
        "fingerprint": lambda _: detector.fingerprint(array_sampler(frame)),
        "detector": lambda _: detector.runner.scores(thumbnail),
        "scorer": lambda _: scorer.runner.scores(thumbnail),
    }
    for name, timing in race(jobs, 1).items():
        print_row(f"{name}, ms", timing.p50)
    evidence, spent = Classifier.evidence, []

    def timed(*arguments):
        start, found = time.thread_time(), evidence(*arguments)
        spent.append(time.thread_time() - start)
        return found

    with (
        ec.Pipeline("orange", image=False) as pipeline,
        patch.object(Classifier, "evidence", timed),
    ):
        start = time.process_time()
        for each in itertools.islice(itertools.chain.from_iterable([clip_source(path)] * 99), 9000):
            list(pipeline.process(each.pixels).blobs)
    share_of_all = sum(spent[1:]) / (time.process_time() - start)
    print_row("of 9,000 decoded frames, scored", len(spent), f"{share_of_all:.1%} after the first")


def model(data, path):
    runner = OnnxRunner(path)
    orders = SIX_ORDERS if runner.info.kind == "scorer" else TWO_ORDERS
    for name, pictures in photo_sets(data).items():
        thumbnails = [thumbnail_of(each, runner.info.size) for each in pictures]
        shares = accuracy(runner.scores, thumbnails, orders)
        print_row(path, name, *(f"{order} {value:.1%}" for order, value in shares.items()))


PARTS = {part.__name__: part for part in (photos, cameras, files, streams, near_gray, cost)}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for wanted in sys.argv[2:] or PARTS:
        PARTS[wanted](folder) if wanted in PARTS else model(folder, Path(wanted))

"""Targets beside ByteTrack and Norfair: python benchmarks/targets.py DATA [PART...]

The parts are table, generated (three minutes) and speed. The first two need
`pip install 'supervision<0.28' norfair`. Each scene is taught from three of its frames.
Every tracker gets the same regions. Ours runs with its defaults. Each peer gets the settings, and
the smallest blob area, that give it the best MOTA on the very scenes that it is scored on.
"""

import csv
import itertools
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import cv2
import moving_scenes
import numpy as np
from data import print_row

import edge_color as ec
from edge_color.targets.finder import TargetFinder

FPS = 30
TABLE_RADIUS = 12
CLUTTERED_ROOMS = (4, 6, 10, 14)  # workshops, among the red barrel's teaching pictures
SEED = 100  # the defaults were fitted on the same rooms with other seeds
MIN_AREAS = (5, 15, 40, 100)


class Scene(NamedTuple):
    results: list
    truth: list
    """For each frame, a list of (object, class, x, y)."""
    radius: float


def teach(frames, truth, radius, loose=False):
    """From three frames with every class in view: discs at the centres, and all that is clear.

    A `loose` palette takes the background to be rarer than it is, and so lets more clutter through.
    """
    names = sorted({name for centres in truth for _, name, _, _ in centres})
    full = [n for n, centres in enumerate(truth) if len({c[1] for c in centres}) == len(names)]
    samples = {name: [] for name in [*names, "background"]}
    for number in (full[len(full) * k // 4] for k in (1, 2, 3)):
        rows, columns = np.indices(frames[number].shape[:2])
        clear = np.ones(rows.shape, bool)
        for _, name, x, y in truth[number]:
            distance = np.hypot(columns - x, rows - y)
            samples[name].append(frames[number][distance < 0.7 * radius])
            clear &= distance > 2 * radius
        samples["background"].append(frames[number][clear])
    shares = dict.fromkeys(names, 1) | {"background": 30} if loose else None
    return ec.calibrate(
        {name: np.concatenate(each) for name, each in samples.items()}, shares=shares
    )


def filtered(frames, truth, radius, loose=False):
    palette = teach(frames, truth, radius, loose)
    with ec.Pipeline(palette.foreground, palette, "bgr", image=False) as pipeline:
        return Scene([pipeline.process(frame) for frame in frames], truth, radius)


def table_balls(folder):
    paths = sorted(folder.glob("*.jpg"))
    truth = {int(path.stem): [] for path in paths}
    with (folder / "truth.csv").open() as file:
        for row in csv.DictReader(file):
            if (name := row["object"].rstrip("0123456789")) in ("orange", "pink"):
                truth[int(row["frame"])].append((row["object"], name, int(row["x"]), int(row["y"])))
    return filtered([cv2.imread(str(path)) for path in paths], [*truth.values()], TABLE_RADIUS)


def generated(data, make, seed, loose):
    rng = np.random.default_rng(seed)
    photos = sorted((data / "scenes/red-barrel/teach/images").iterdir())
    for index in CLUTTERED_ROOMS:
        radius = rng.uniform(7, 16)
        yield filtered(*make(cv2.imread(str(photos[index])), radius, rng), radius, loose)


def ours(scene):
    """As every tracker here, gives a list of (id, class, x, y) for each frame."""
    finder = TargetFinder()
    for number, result in enumerate(scene.results):
        targets = finder.step(result.regions, result.names, *result.size[::-1], number / FPS)
        yield [(target.id, target.name, *target.center) for target in targets]


def by_class(scene, min_area, make_tracker):
    """Run a peer once for each class. Its tracker takes blobs, and gives (id, x, y) for each."""
    trackers = {name: make_tracker() for name in scene.results[0].names}
    for result in scene.results:
        blobs = [*itertools.takewhile(lambda blob: blob.area >= min_area, result.blobs)]
        yield [
            ((name, id), name, x, y)
            for name, track in trackers.items()
            for id, x, y in track([blob for blob in blobs if blob.name == name])
        ]


def bytetrack(grow, threshold, lost_frames):
    """Boxes are grown, since a fast ball's box does not overlap its last."""
    import supervision

    tracker = supervision.ByteTrack(0.25, lost_frames, threshold, FPS)

    def track(blobs):
        boxes = np.reshape([blob.xyxy for blob in blobs], (-1, 4)) + grow * np.r_[-1.0, -1, 1, 1]
        found = supervision.Detections(boxes, confidence=np.ones(len(boxes)))
        found.data["center"] = np.reshape([blob.center for blob in blobs], (-1, 2))
        found = tracker.update_with_detections(found)
        return [(id, *found.data["center"][k]) for k, id in enumerate(found.tracker_id)]

    return track


def norfair(distance, lost_frames, process_noise):
    import norfair

    factory = norfair.filter.OptimizedKalmanFilterFactory(Q=process_noise)
    tracker = norfair.Tracker("euclidean", distance, lost_frames, 0, filter_factory=factory)

    def track(blobs):
        found = [norfair.Detection(np.array([blob.center])) for blob in blobs]
        seen = (each for each in tracker.update(found) if each.last_detection in found)
        return [(each.id, *each.last_detection.points[0]) for each in seen]

    return track


PEERS = {
    bytetrack: [*itertools.product((15, 40, 80, 120), (0.8, 0.99), (3, 30))],
    norfair: [*itertools.product((50, 100, 160, 250), (3, 10, 30), (0.1, 10, 1000))],
}


def score(scene, tracked):
    """CLEAR MOT: a target within 1.5 radii finds an object, and last frame's pairs come first."""
    totals, last_id = Counter(), {}
    for centres, targets in zip(scene.truth, tracked, strict=True):
        pairs = sorted(
            (last_id.get(thing) != id, distance, thing, id)
            for thing, name, x, y in centres
            for id, target_name, *center in targets
            if name == target_name
            and (distance := np.hypot(center[0] - x, center[1] - y)) <= 1.5 * scene.radius
        )
        matched = {}
        for _, _, thing, id in pairs:
            if thing not in matched and id not in matched.values():
                totals["switches"] += last_id.get(thing, id) != id
                matched[thing] = last_id[thing] = id
        totals.update(
            frames=1, true=len(centres), found=len(matched), false=len(targets) - len(matched)
        )
    return totals


def mota(totals):
    return (totals["found"] - totals["false"] - totals["switches"]) / totals["true"]


def report(title, tracker, totals, settings=""):
    found, false = 100 * totals["found"] / totals["true"], totals["false"] / totals["frames"]
    print_row(title, tracker, found, false, totals["switches"], mota(totals), settings)


def compare(title, scenes, peers=PEERS):
    report(title, "edge-color", sum((score(each, ours(each)) for each in scenes), Counter()))
    for peer, grid in peers.items():
        tried = {}
        for area, settings in itertools.product(MIN_AREAS, grid):
            runs = (by_class(each, area, lambda s=settings, p=peer: p(*s)) for each in scenes)
            tried[area, settings] = sum(map(score, scenes, runs), Counter())
        best = max(tried, key=lambda key: mota(tried[key]))
        report(title, peer.__name__, tried[best], best)
        # Finding little is an easy way to switch little, so a rival must find 90% as much.
        rivals = [key for key in tried if tried[key]["found"] >= 0.9 * tried[best]["found"]]
        steady = min(rivals, key=lambda key: (tried[key]["switches"], -mota(tried[key])))
        report(title, f"{peer.__name__}, fewest switches", tried[steady], steady)


def count_belts(belts=8):
    true = wrong = 0
    line = ec.Line(name="gate", points=[(320, 0), (320, 480)])
    for seed in range(belts):
        rng = np.random.default_rng(seed)
        frames, truth = moving_scenes.belt(radius := rng.uniform(8, 24), rng)
        palette = teach(frames, truth, radius)
        with ec.Pipeline(palette.foreground, palette, "bgr", lines=[line]) as pipeline:
            counts = [pipeline.process(frame).counts for frame in frames][-1]["gate"]
        passed = {thing: name for row in truth for thing, name, x, _ in row if x > 320 + radius / 5}
        for name, count in Counter(passed.values()).items():
            true += count
            wrong += abs(counts[name]["right"] - count) + counts[name]["left"]
    print(f"\n{belts} belts: {true} objects crossed the line, and the counts were off by {wrong}.")


def speed(repeats=20):
    print("\n| frame | targets | ms to track | ms with Target objects |\n| --- | --- | --- | --- |")
    for height, width, count in ((480, 640, 10), (1080, 1920, 10), (1080, 1920, 200)):
        results, columns, radius = [], int(np.ceil(count**0.5)), height // 24 // (1 + count // 100)
        with ec.Pipeline("red", order="bgr", image=False) as pipeline:
            for number in range(30):
                frame = np.zeros((height, width, 3), np.uint8)
                for k in range(count):
                    place = (np.array(divmod(k, columns)) + 0.4) * (width, height) / columns
                    cv2.circle(frame, np.int32(place + number), radius, (30, 30, 220), cv2.FILLED)
                results.append(pipeline.process(frame))
        regions, finder, times = [each.regions for each in results], TargetFinder(), []
        for each in (regions + regions[::-1]) * repeats:
            start = time.perf_counter()
            targets = finder.step(each, ("red",), height, width)
            tracked = time.perf_counter()
            assert len(list(targets)) == count
            times.append((tracked - start, time.perf_counter() - start))
        print_row(f"{width}x{height}", count, *(1000 * np.median(times, axis=0)).tolist())


def main(data, *parts):
    parts = parts or ("table", "generated", "speed")
    print("| scenes | tracker | found, % | false a frame | switches | MOTA | settings |")
    print("| --- " * 7 + "|")
    if "table" in parts:
        compare("table-balls", [table_balls(Path(data) / "tracks/table-balls")])
    if "generated" in parts:
        for name, loose in (("juggling", True), ("bouncing", False), ("spilling", False)):
            compare(name, [*generated(Path(data), getattr(moving_scenes, name), SEED, loose)])
        count_belts()
    if "speed" in parts:
        speed()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Calibration beside its peers, on unseen pictures: python benchmarks/teaching.py DATA

Every method gets the same pixels and class shares. A score is the IoU over all test pixels.
The last column favours the SVM: its settings are those that do best on the test pictures.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from data import masked_pictures, pixels_of, print_row
from peers import back_projection, hsv_box, iou, rbf_svm, svm_candidates

import edge_color as ec
from edge_color.calibration.samples import Colours
from edge_color.calibration.strokes import PaintedFrame, palettes_from_strokes
from edge_color.calibration.tables import samples_from_table
from edge_color.studio.strokes import Stroke, painted_samples

SETS = ("red-barrel", "crop-rows", "clouds", "leaves", "skin-table")
PIXELS, FEW, REPEATS = 10_000, 30, 3


def classifier(palette):
    return lambda pixels: palette.classify(pixels) == palette.index("target")


def spheres(pixels, target, weights):
    samples = {"target": pixels[target], "background": pixels[~target]}
    shares = {"target": weights[target].sum(), "background": weights[~target].sum()}
    return classifier(ec.calibrate(samples, shares=shares))


METHODS = {
    "edge-color": spheres,
    "HSV box": hsv_box,
    "RBF SVM": rbf_svm,
    "back-projection": back_projection,
}


def skin_halves(folder):
    """Split by distinct colour, since most rows repeat another."""
    (table,) = (path for path in folder.iterdir() if path.stat().st_size > 10**6)
    classes = samples_from_table(table, "b,g,r,label")
    pixels = np.concatenate([c.rgb[:, ::-1].repeat(c.counts, axis=0) for c in classes.values()])
    target = np.concatenate([np.full(c.total, name == "1") for name, c in classes.items()])
    colour = np.unique(pixels @ (1, 256, 65536), return_inverse=True)[1]
    teach = (np.random.default_rng(0).random(colour.max() + 1) < 0.5)[colour]
    return (pixels[teach], target[teach]), (pixels[~teach], target[~teach])


def scorer(pixels, target, gain=1.0):
    lit = (pixels * np.float32(gain)).round().clip(0, 255).astype(np.uint8)
    inside, outside = Colours.of(lit[target]), Colours.of(lit[~target])
    colours = np.ascontiguousarray(np.r_[inside.rgb, outside.rgb][:, ::-1])
    truth, counts = (
        np.arange(len(colours)) < len(inside.counts),
        np.r_[inside.counts, outside.counts],
    )
    return lambda classify: iou(classify(colours), truth, counts)


def brush(mask, name, count, rng):
    """Strokes that wander within a region as a hand would, keeping clear of its edge."""
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius = float(np.clip(depth.max() / 3, 0.9, 5))
    room = np.argwhere(depth >= radius)[:, ::-1]
    for start in rng.choice(room, count):
        points, heading = [start], rng.uniform(0, 2 * np.pi)
        for _ in range(150):
            x, y = (
                (points[-1] + 3 * np.array([np.cos(heading), np.sin(heading)])).round().astype(int)
            )
            if 0 <= y < len(depth) and 0 <= x < depth.shape[1] and depth[y, x] >= radius:
                points.append(np.array([x, y]))
            else:
                heading = rng.uniform(0, 2 * np.pi)
        yield Stroke(frame="", name=name, radius=radius, points=np.array(points).tolist())


def from_strokes(pictures, count, rng):
    """One stroke on the target and two on the background, in each of `count` pictures."""
    usable = [(picture, mask) for picture, mask in pictures if 0.005 < mask.mean() < 0.9]
    chosen = [usable[index] for index in rng.choice(len(usable), count, replace=False)]
    frames = []
    for picture, mask in chosen:
        strokes = [*brush(mask, "target", 1, rng), *brush(~mask, "background", 2, rng)]
        frames.append(PaintedFrame(picture, painted_samples(picture, strokes)))
    pixels = np.concatenate(
        [
            Colours.merge(frame.samples[name] for frame in frames).draw(600, rng)[:, ::-1]
            for name in ("target", "background")
        ]
    )
    target, share = np.arange(1200) < 600, np.mean([mask.mean() for _, mask in chosen])
    # The peers are told the target's true share; edge-color has to estimate it from the frames.
    fitted = {
        name: fit(pixels, target, np.where(target, share, 1 - share))
        for name, fit in METHODS.items()
        if fit is not spheres
    }
    return {"edge-color": classifier([*palettes_from_strokes(frames)][-1]), **fitted}


def trials(folder):
    """Yields a condition and each method's IoU under it."""
    pictures = masked_pictures(folder / "teach") if (folder / "teach").exists() else None
    halves = (
        (pixels_of(pictures), pixels_of(masked_pictures(folder / "test")))
        if pictures
        else skin_halves(folder)
    )
    (pixels, target), test = halves
    tests = {
        "10,000 pixels": scorer(*test),
        "30% darker": scorer(*test, 0.7),
        "30% brighter": scorer(*test, 1.3),
    }
    for seed in range(REPEATS):
        rng = np.random.default_rng(seed)
        many = rng.choice(len(pixels), PIXELS, replace=False)
        fitted = [fit(pixels[many], target[many], np.ones(PIXELS)) for fit in METHODS.values()]
        svms = (fit(pixels[many], target[many], np.ones(PIXELS)) for fit in svm_candidates())
        some = rng.choice(len(test[0]), 30_000)
        fitted.append(max(svms, key=scorer(test[0][some], test[1][some])))
        for condition, score in tests.items():
            yield condition, [*map(score, fitted)]
        score = tests["10,000 pixels"]
        few = np.concatenate([rng.choice(np.flatnonzero(side), FEW) for side in (target, ~target)])
        weights = np.where(target[few], target.mean(), 1 - target.mean())
        yield (
            "30 a class",
            [score(fit(pixels[few], target[few], weights)) for fit in METHODS.values()],
        )
        for count in (1, 3) * 3 if pictures else ():
            yield f"strokes on {count}", [*map(score, from_strokes(pictures, count, rng).values())]


def main(data):
    scores = {}
    for name in SETS:
        for condition, row in trials(data / "scenes" / name):
            scores.setdefault(condition, {}).setdefault(name, []).append(row)
    print_row("teaching", "set", *METHODS, "SVM set in hindsight")
    for condition, sets in scores.items():
        means = {name: np.mean(rows, axis=0) for name, rows in sets.items()}
        for name, row in {**means, "mean": np.mean([*means.values()], axis=0)}.items():
            print_row(condition, name, *(f"{score:.3f}" for score in row))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

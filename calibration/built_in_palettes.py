"""Make the built-in palettes: python calibration/built_in_palettes.py edge_color/assets/palettes"""

import sys
from pathlib import Path

import cv2
import numpy as np

import edge_color as ec
from edge_color import mondrian
from edge_color.calibration.samples import Colours
from edge_color.palette import ColorClass

# Hue in degrees, saturation and value, as boxes. A colour takes the nearest box's name.
# The borders were set by looking at photographs. The first box of a name gives its swatch.
BASIC = {
    "red": [
        ((-14, 6), (0.64, 1), (0.45, 1)),
        ((-14, 6), (0.6, 1), (0.24, 0.45)),
        ((-14, 6), (0.66, 1), (0.13, 0.24)),
        ((-14, 0), (0.48, 0.64), (0.42, 0.8)),
    ],
    "orange": [
        ((17, 39), (0.64, 1), (0.72, 1)),
        ((12, 17), (0.8, 1), (0.7, 1)),
        ((20, 41), (0.86, 1), (0.48, 0.76)),
    ],
    "yellow": [
        ((46, 63), (0.62, 1), (0.62, 1)),
        ((47, 63), (0.38, 0.62), (0.72, 1)),
    ],
    "green": [
        ((76, 160), (0.55, 1), (0.45, 1)),
        ((76, 160), (0.27, 0.55), (0.45, 1)),
        ((76, 160), (0.33, 1), (0.2, 0.45)),
        ((58, 76), (0.35, 1), (0.25, 0.55)),
    ],
    "cyan": [
        ((171, 191), (0.55, 1), (0.4, 1)),
        ((171, 191), (0.27, 0.55), (0.4, 1)),
    ],
    "blue": [
        ((200, 248), (0.6, 1), (0.45, 1)),
        ((200, 248), (0.29, 0.6), (0.4, 1)),
        ((208, 245), (0.6, 1), (0.2, 0.45)),
    ],
    "purple": [
        ((262, 301), (0.55, 1), (0.3, 1)),
        ((262, 301), (0.25, 0.55), (0.3, 1)),
        ((295, 322), (0.35, 1), (0.28, 0.62)),
    ],
    "pink": [
        ((310, 336), (0.22, 0.55), (0.72, 1)),
        ((310, 336), (0.55, 0.95), (0.75, 1)),
        ((336, 361), (0.19, 0.44), (0.76, 1)),
    ],
    "brown": [
        ((15, 40), (0.38, 0.76), (0.36, 0.6)),
        ((15, 42), (0.42, 1), (0.19, 0.38)),
        ((15, 44), (0.24, 0.53), (0.6, 0.8)),  # tan
        ((18, 41), (0.26, 0.5), (0.8, 1)),
        ((2, 15), (0.33, 0.52), (0.2, 0.6)),
    ],
    "black": [((0, 360), (0, 0.45), (0, 0.15)), ((0, 360), (0, 1), (0, 0.07))],
    "gray": [
        ((0, 360), (0, 0.16), (0.45, 0.72)),
        ((0, 360), (0, 0.21), (0.22, 0.45)),
        ((20, 70), (0.1, 0.2), (0.5, 0.76)),
    ],
    "white": [((0, 360), (0, 0.12), (0.83, 1)), ((20, 70), (0.1, 0.21), (0.8, 1))],
}


def nearest_box(hsv, boxes):
    """30 degrees of hue count as 0.25 of saturation or value."""
    middles, halves = np.mean(boxes, axis=2), np.ptp(boxes, axis=2) / 2
    gaps = np.abs(hsv[:, None] - middles)
    gaps[..., 0] = np.abs((gaps[..., 0] + 180) % 360 - 180)
    return np.linalg.norm((gaps - halves).clip(0) * (1 / 120, 1, 1), axis=2).argmin(axis=1)


def basic(rng):
    """Each box is taught as a class of its own, which keeps the borders sharp."""
    boxes = {f"{name} {k}": box for name, own in BASIC.items() for k, box in enumerate(own)}
    # Cameras clip, so the draw goes past 1 and samples pile up there.
    hsv = np.float32(rng.uniform(0, (360, 1.05, 1.05), (300_000, 3)).clip(0, (360, 1, 1)))
    bgr = np.uint8((cv2.cvtColor(hsv[None], cv2.COLOR_HSV2BGR)[0] * 255).round())
    nearest = nearest_box(hsv, list(boxes.values()))
    samples = {part: bgr[nearest == index] for index, part in enumerate(boxes)}
    for name, pure in zip(("blue", "green", "red"), np.eye(3, dtype=np.uint8) * 255, strict=True):
        samples[f"{name} 0"][:200] = pure  # as on a screen or a test card
    parts, classes = ec.calibrate(samples, margin=0), []
    for name in BASIC:
        own = [each for each in parts.classes if each.name.split()[0] == name]
        spheres = [sphere for each in own for sphere in each.spheres]
        swatch = Colours.of(samples[f"{name} 0"]).swatch
        classes.append(ColorClass(name=name, swatch=swatch, spheres=spheres))
    return parts.replace(classes=classes)


def greens(rng):
    palette = ec.calibrate(mondrian.samples(1000, sigma=0.02, rng=rng))
    bare = [each.model_copy(update={"samples": {}}) for each in palette.classes]
    return palette.replace(classes=bare)


if __name__ == "__main__":
    for name, make in (("basic", basic), ("mondrian", greens)):
        make(np.random.default_rng(0)).save(Path(sys.argv[1]) / f"{name}.json")

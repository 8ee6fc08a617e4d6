"""What every backend must produce, written apart from the kernels and the membership rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_color.channels import Pixels, reorder
from edge_color.palette import STEPS, Palette


def reference_labels(palette: Palette, rgb: Pixels) -> Any:
    """From the palette's own numbers, in float64, which holds them all exactly."""
    points = np.floor(palette.space.levels[rgb] @ np.transpose(palette.space.matrix) * STEPS)
    x, y, z = np.moveaxis(points / STEPS, -1, 0).copy()
    labels, decided = np.full(x.shape, -1, np.int16), np.zeros(x.shape, bool)
    spheres = [(label, s) for label, each in enumerate(palette.classes) for s in each.spheres]
    for number in sorted({sphere.round for _, sphere in spheres}):
        holders: dict[int, Any] = {}
        for label, sphere in (pair for pair in spheres if pair[1].round == number):
            a, b, c = sphere.center
            inside = (x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 < sphere.radius**2
            holders[label] = holders.get(label, False) | inside
        claims = np.sum(list(holders.values()), axis=0, dtype=np.uint8)
        for label, inside in holders.items():
            labels[inside & (claims == 1) & ~decided] = label
        decided |= claims > 0
    return labels


def reference_median(mask: Pixels, size: int) -> Pixels:
    """With the border repeated, as in OpenCV's `medianBlur`."""
    padded, (height, width) = np.pad(mask > 0, size // 2, "edge"), mask.shape
    columns = np.sum([padded[top : top + height] for top in range(size)], axis=0)
    votes = np.sum([columns[:, left : left + width] for left in range(size)], axis=0)
    return (2 * votes > size * size).astype(np.uint8) * np.uint8(255)


def reference_result(
    frame: Pixels,
    palette: Palette,
    names: Sequence[str],
    order: str,
    paint: str = "white",
    median: int = 0,
) -> tuple[Pixels, Pixels]:
    """The BGR image and the mask."""
    labels = reference_labels(palette, reorder(frame, order, "rgb"))
    mask: Any = np.isin(labels, [palette.index(name) for name in names]).astype(np.uint8) * 255
    mask = reference_median(mask, median) if median else mask
    bgr, hit = reorder(frame, order, "bgr"), mask[..., None]
    images = {"white": bgr | hit, "keep": bgr & hit, "mask": hit.repeat(3, axis=2), "none": bgr}
    return images[paint], mask

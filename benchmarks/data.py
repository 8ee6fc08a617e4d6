"""Reading the data folder that the benchmarks take; docs/benchmarks.md gives its layout."""

import itertools

import cv2
import numpy as np

from edge_color.calibration.masks import labelled_pictures, pair_up
from edge_color.video.clips import clip_source


def clip_frames(path, count=None, step=1, size=None):
    frames = itertools.islice(clip_source(path), 0, count and count * step, step)
    return [cv2.resize(frame.to_array(), size) if size else frame.to_array() for frame in frames]


def masked_pictures(folder):
    """Pairs of a BGR picture and its mask of booleans."""
    pairs = pair_up(folder / "images", folder / "masks")
    return [(picture, mask == 1) for picture, mask in labelled_pictures(pairs, 1)]


def pixels_of(pictures):
    return (
        np.concatenate([picture.reshape(-1, 3) for picture, _ in pictures]),
        np.concatenate([mask.ravel() for _, mask in pictures]),
    )


def print_row(*cells):
    """A line of a Markdown table."""
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )

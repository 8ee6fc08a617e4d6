"""Compiling the usual kernels ahead of the first frame."""

import numpy as np

from edge_color.runtime.pipeline import Pipeline


def warm_up() -> None:
    """Compile and cache what a stream on the CPU needs."""
    with Pipeline("red", order="bgr", median=3, device="cpu") as pipeline:
        list(pipeline.process(np.zeros((8, 8, 3), np.uint8)).blobs)

"""Compiling the usual kernels ahead of the first frame."""

import numpy as np

from edge_color.formats import PixelFormat
from edge_color.light.views import view_of
from edge_color.palette import Palette
from edge_color.runtime.pipeline import Pipeline

# Of webcams, GStreamer, video files, hardware decoders and MJPEG cameras.
USUAL_FORMATS = ("bgr", "bgrx", "i420", "nv12", "yuv422p")
FRAMES = 16  # The order and light estimators have each run by then.


def warm_up() -> None:
    """Compile and cache what a stream on the CPU needs. Anything else compiles when first used."""
    random = np.random.default_rng(0)
    for format in USUAL_FORMATS:
        frame = random.integers(256, size=PixelFormat(format).shape(64, 64), dtype=np.uint8)
        for image in (True, False):
            with Pipeline("red", order="bgr", format=format, image=image, device="cpu") as pipeline:
                pipeline.process(frame)
    frames = random.integers(256, size=(FRAMES, 64, 64, 3), dtype=np.uint8)
    palette = Palette.load("basic").replace(views=[view_of(frames[0])])  # So it follows the light.
    with Pipeline(["red", "blue"], palette, median=3, paint="overlay", device="cpu") as pipeline:
        for frame in frames // 2:
            result = pipeline.process(frame)
        pipeline.configure(paint="white")
        _ = pipeline.process(frame).labels, result.mask

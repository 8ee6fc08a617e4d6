"""Raw frames from a pipe."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from edge_color.errors import InputError
from edge_color.formats import RGB, YUV, PixelFormat
from edge_color.video.frame import Frame, Recording
from edge_color.video.normalize import StatedYuv

NAME = "Standard input"


def raw_source(
    pipe: Any, size: tuple[int, int], format: str | None, fps: float, yuv: StatedYuv
) -> Recording:
    pixel_format = PixelFormat(format or "bgr")
    shape, packing = pixel_format.shape(*size[::-1]), pixel_format.packing
    if size[0] % (1 << packing.x_shift) or size[1] % (1 << packing.y_shift):
        raise InputError(f"A frame in {format} cannot be {size[0]}x{size[1]}; its size is even.")
    if packing.encoding == YUV:
        yuv.report_assumption(NAME, size)
    else:
        yuv.refuse(NAME)

    def read() -> Iterator[Frame]:
        for number in itertools.count():
            pixels = np.empty(shape, np.uint8)
            if (count := pipe.readinto(pixels.data.cast("B"))) < pixels.size:
                if count or not number:
                    raise InputError(
                        f"Standard input ended {count} bytes into frame {number}, which needs "
                        f"{pixels.size}; check --size and --format."
                    )
                return
            yield Frame(pixels, number / fps, index=number)

    return Recording("standard input", read, fps, has_fingerprint=packing.encoding == RGB)

"""Frames for the encoder, in 4:2:0 YUV: the decoder's own planes, or converted from BGR."""

from typing import TYPE_CHECKING, Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import Colorspace

from edge_color.channels import Pixels
from edge_color.libraries import load
from edge_color.video.normalize import MATRICES, RANGES

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

NEUTRAL_CHROMA = 128
# SWS_BILINEAR, ACCURATE_RND and FULL_CHR_H_INP. The default darkens by a level or two.
ROUNDING = 0x2 | 0x40000 | 0x4000


class Coding(NamedTuple):
    """A YUV matrix and range."""

    bt709: bool = False
    full: bool = False

    def tag(self, target: Any) -> Any:
        """A frame or an encoder. Without tags, players guess the matrix from the size."""
        target.colorspace = MATRICES["bt709" if self.bt709 else "bt601"]
        target.color_range = RANGES["full" if self.full else "limited"]
        return target


def coding_of(picture: Any) -> Coding:
    return Coding(picture.colorspace == MATRICES["bt709"], picture.color_range == RANGES["full"])


def can_paint_planes(pixels: Any, result: "Result") -> bool:
    """Whether `paint_planes` gives the result's picture. A changed order needs RGB."""
    return (
        isinstance(pixels, av.VideoFrame)
        and pixels.format.name in ("yuv420p", "yuvj420p")
        and not (pixels.width % 2 or pixels.height % 2)
        and result.order == "bgr"
        and result.paint in ("none", "white", "keep")
    )


def _array(plane: Any) -> Pixels:
    return np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))


def paint_planes(picture: Any, result: "Result") -> Any:
    """A painted copy of the decoder's frame, in which every other pixel keeps its exact value."""
    coding = coding_of(picture)
    painted = coding.tag(av.VideoFrame(picture.width, picture.height, "yuv420p"))
    black, white = (0, 255) if coding.full else (16, 235)
    luma = black if result.paint == "keep" else white
    for index, value in enumerate((luma, NEUTRAL_CHROMA, NEUTRAL_CHROMA)):
        source, target = _array(picture.planes[index]), _array(painted.planes[index])
        if result.paint == "none":
            target[:] = source
            continue
        mask = result.mask[::2, ::2] if index else result.mask
        # The mask is 0 or 255, so bits can choose between the two values; np.where is far slower.
        np.bitwise_xor(source, value, out=target)
        target &= mask
        target ^= value if result.paint == "keep" else source
    return painted


def from_bgr(bgr: Pixels, coding: Coding) -> Any:
    """An odd side gains one pixel."""
    height, width = bgr.shape[:2]
    if height % 2 or width % 2:
        bgr = np.pad(bgr, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    if coding == Coding():
        cv2 = load("cv2")  # it has only this coding, and is several times faster than FFmpeg
        planes: Any = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        return coding.tag(av.VideoFrame.from_numpy_buffer(planes, "yuv420p"))
    picture = av.VideoFrame.from_ndarray(bgr, "bgr24").reformat(
        format="yuv420p",
        dst_colorspace=Colorspace.ITU709 if coding.bt709 else Colorspace.ITU601,
        dst_color_range=RANGES["full" if coding.full else "limited"],
        interpolation=ROUNDING,
    )
    return coding.tag(picture)

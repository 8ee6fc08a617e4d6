"""Pixel formats, described in one table that every backend reads."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edge_color.channels import check_size
from edge_color.errors import InputError

RGB, YUV, RGB565 = range(3)


class Packing(NamedTuple):
    """Where a pixel's three samples lie, much as in FFmpeg's pixel format descriptors.

    Sample `k` of pixel `x` is byte `offsets[k] + steps[k] * x` in a row of plane `planes[k]`. For
    the second and third samples, `x` and the row are first shifted right by `x_shift` and
    `y_shift`. RGB565's samples are its low byte and, twice, its high byte.
    """

    encoding: int
    planes: tuple[int, int, int]
    offsets: tuple[int, int, int]
    steps: tuple[int, int, int]
    x_shift: int = 0
    y_shift: int = 0

    @property
    def plane_count(self) -> int:
        return max(self.planes) + 1

    def plane_shapes(self, height: int, width: int) -> list[tuple[int, int]]:
        """Each plane's rows, and the bytes in a row."""
        columns, rows = -(-width >> self.x_shift), -(-height >> self.y_shift)
        if self.plane_count == 1:
            return [(height, columns * self.steps[1])]
        return [(height, width)] + [(rows, columns * self.steps[1])] * (self.plane_count - 1)


PACKED3 = Packing(RGB, (0, 0, 0), (0, 1, 2), (3, 3, 3))
PACKED4 = Packing(RGB, (0, 0, 0), (0, 1, 2), (4, 4, 4))


class Format(NamedTuple):
    packing: Packing
    order: str = "bgr"
    """The order of its bytes, or for YUV and RGB565 the order to which it is decoded."""
    aliases: tuple[str, ...] = ()
    """Its names in FFmpeg, ROS and V4L2."""


FORMATS = {
    "bgr": Format(PACKED3, "bgr", ("bgr24", "bgr8")),
    "rgb": Format(PACKED3, "rgb", ("rgb24", "rgb8")),
    "bgra": Format(PACKED4, "bgr", ("bgra8",)),
    "bgrx": Format(PACKED4, "bgr", ("bgr0",)),
    "rgba": Format(PACKED4, "rgb", ("rgba8",)),
    "rgbx": Format(PACKED4, "rgb", ("rgb0",)),
    "i420": Format(
        Packing(YUV, (0, 1, 2), (0, 0, 0), (1, 1, 1), 1, 1),
        aliases=("yuv420p", "yuvj420p", "yuv420", "yu12"),
    ),
    "yv12": Format(Packing(YUV, (0, 2, 1), (0, 0, 0), (1, 1, 1), 1, 1), aliases=("yvu420",)),
    "nv12": Format(Packing(YUV, (0, 1, 1), (0, 0, 1), (1, 2, 2), 1, 1)),
    "nv21": Format(Packing(YUV, (0, 1, 1), (0, 1, 0), (1, 2, 2), 1, 1)),
    "yuyv": Format(
        Packing(YUV, (0, 0, 0), (0, 1, 3), (2, 4, 4), 1), aliases=("yuyv422", "yuy2", "yuv422_yuy2")
    ),
    "uyvy": Format(Packing(YUV, (0, 0, 0), (1, 0, 2), (2, 4, 4), 1), aliases=("uyvy422", "yuv422")),
    "yuv422p": Format(Packing(YUV, (0, 1, 2), (0, 0, 0), (1, 1, 1), 1), aliases=("yuvj422p",)),
    "yuv444p": Format(Packing(YUV, (0, 1, 2), (0, 0, 0), (1, 1, 1)), aliases=("yuvj444p",)),
    "rgb565le": Format(Packing(RGB565, (0, 0, 0), (0, 1, 1), (2, 2, 2)), aliases=("rgb565",)),
    "rgb565be": Format(Packing(RGB565, (0, 0, 0), (1, 0, 0), (2, 2, 2))),
}
FORMAT_OF_NAME = {name: each for key, each in FORMATS.items() for name in (key, *each.aliases)}

YUV_BITS = 20
# Black level, then the weights of Y, of U in blue and green, and of V in green and red.
# The first row is OpenCV's, so that both decode a frame to the same bytes.
YUV_WEIGHTS = {
    ("bt601", "limited"): (16, 1220542, 2116026, -409993, -852492, 1673527),
    ("bt601", "full"): (0, 1048576, 1858077, -360853, -748826, 1470104),
    ("bt709", "limited"): (16, 1220945, 2215014, -223607, -558796, 1879825),
    ("bt709", "full"): (0, 1048576, 1945738, -196424, -490864, 1651297),
}


class Layout(NamedTuple):
    """How to read one frame."""

    packing: Packing
    height: int
    width: int
    yuv: tuple[int, ...] = YUV_WEIGHTS["bt601", "limited"]


@dataclass(frozen=True)
class PixelFormat:
    """A named format, or with no name three or four bytes a pixel, as the array's shape says."""

    name: str | None = None
    yuv_matrix: str = "bt601"
    yuv_range: str = "limited"

    def __post_init__(self) -> None:
        if self.name is not None and str(self.name).lower() not in FORMAT_OF_NAME:
            raise InputError(
                f"format must be one of {', '.join(FORMATS)}, "
                f"or FFmpeg's or ROS's name for one, not {self.name!r}."
            )
        if (str(self.yuv_matrix), str(self.yuv_range)) not in YUV_WEIGHTS:
            raise InputError(
                "The YUV matrix must be bt601 or bt709 and the range limited or full, "
                f"not {self.yuv_matrix!r} and {self.yuv_range!r}."
            )

    @property
    def _key(self) -> str:
        return (self.name or "bgr").lower()

    @property
    def order(self) -> str:
        return FORMAT_OF_NAME[self._key].order

    @property
    def packing(self) -> Packing:
        return FORMAT_OF_NAME[self._key].packing

    @property
    def weights(self) -> tuple[int, ...]:
        full = self._key.startswith("yuvj")  # FFmpeg's names for JPEG's range
        return YUV_WEIGHTS[self.yuv_matrix, "full" if full else self.yuv_range]

    def shape(self, height: int, width: int) -> tuple[int, ...]:
        """Of the array that holds a frame. As in OpenCV, planes follow one another."""
        if self.packing.plane_count == 1:
            return height, width, self.packing.steps[0]
        return height * _quarter_planes(self.packing) // 4, width

    def layout(self, shape: tuple[int, ...], dtype: Any) -> Layout:
        """Check an array's shape and type against this format."""
        packing = PACKED4 if self.name is None and shape[2:] == (4,) else self.packing
        height, width = (*shape, 0, 0)[:2]
        if packing.plane_count == 1:
            fits = shape[2:] == packing.steps[:1]
        else:
            height = height * 4 // _quarter_planes(packing)
            fits = shape == self.shape(height, width) and height % (1 << packing.y_shift) == 0
        if not fits or width % (1 << packing.x_shift) or dtype != np.uint8:
            raise InputError(
                f"Expected a uint8 {self.name or 'colour'} frame of shape {_describe(packing)}, "
                f"got {dtype} of shape {shape}{_remedy(packing, shape, np.dtype(dtype))}."
            )
        check_size(height, width)
        return Layout(packing, height, width, self.weights)


def _quarter_planes(packing: Packing) -> int:
    """The size of all three planes, in quarters of the luma plane."""
    return 4 + (8 >> packing.x_shift + packing.y_shift)


def _describe(packing: Packing) -> str:
    even = ("", ", with even width", ", with even height and width")
    if packing.plane_count == 1:
        return f"(height, width, {packing.steps[0]}){even[packing.x_shift]}"
    rows = f"height * {_quarter_planes(packing) / 4:g}"
    return f"({rows}, width){even[packing.x_shift + packing.y_shift]}"


def _remedy(packing: Packing, shape: tuple[int, ...], dtype: np.dtype[Any]) -> str:
    """The line that turns a common kind of wrong array into a right one."""
    if packing.encoding != RGB or len(shape) != 3:
        if packing.encoding == RGB565 and len(shape) == 2 and dtype.itemsize == 2:
            return "; pass frame[..., None].view('uint8')"
        return ""
    line = "frame.transpose(1, 2, 0)" if shape[0] in (3, 4) and shape[2] > 4 else "frame"
    if dtype.kind == "f":
        return f"; for values from 0 to 1, pass ({line} * 255).round().astype('uint8')"
    if dtype == np.uint16:
        return f"; for 16-bit values, pass ({line} >> 8).astype('uint8')"
    if dtype != np.uint8:
        return f"; for values from 0 to 255, pass {line}.astype('uint8')"
    return "" if line == "frame" else f"; pass {line}"

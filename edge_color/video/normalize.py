"""Making a decoder's frames upright and sRGB. Most need nothing, and stay in their YUV planes."""

import logging
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from av.filter import Graph

from edge_color import hdr
from edge_color.errors import InputError

log = logging.getLogger(__name__)

# FFmpeg's numbers, which are those of ITU-T H.273.
MATRICES = {"bt601": 6, "bt709": 1}
RANGES = {"limited": 1, "full": 2}
UNSPECIFIED, BT470BG = 2, 5
HD_ROWS = 720
PLANAR_FORMATS = "yuv420p", "yuvj420p", "nv12", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"

Filter = tuple[str, str]
"""An FFmpeg filter's name and arguments."""

_BGR = "format", "bgr24"
_DEEP = "format", "gbrp16le"  # lut3d is twice as fast on this as on 8 or 10 bits

# By the signs of the display matrix's upper left four numbers.
_UPRIGHT: dict[tuple[int, ...], list[Filter]] = {
    (-1, 0, 0, 1): [("hflip", "")],
    (1, 0, 0, -1): [("vflip", ""), ("copy", "")],  # vflip alone leaves negative strides
    (-1, 0, 0, -1): [("vflip", ""), ("hflip", "")],
    (0, 1, -1, 0): [("transpose", "clock")],
    (0, -1, 1, 0): [("transpose", "cclock")],
    (0, 1, 1, 0): [("transpose", "cclock_flip")],
    (0, -1, -1, 0): [("transpose", "clock_flip")],
}


@dataclass(frozen=True)
class StatedYuv:
    """A matrix and range that the user stated, which overrule a stream's own tags."""

    matrix: str | None = None
    range: str | None = None

    def __post_init__(self) -> None:
        if self.matrix not in (None, *MATRICES):
            raise InputError(f"--yuv-matrix must be bt601 or bt709, not {self.matrix!r}.")
        if self.range not in (None, *RANGES):
            raise InputError(f"--yuv-range must be limited or full, not {self.range!r}.")

    def refuse(self, name: str) -> None:
        """For a source to which they cannot apply."""
        if self.matrix or self.range:
            raise InputError(f"{name} does not arrive as YUV; drop --yuv-matrix and --yuv-range.")

    def report_assumption(self, name: str, size: tuple[int, int]) -> None:
        """For an untagged source. Encoders of HD differ: cameras use BT.709, OpenCV BT.601."""
        if not self.matrix and min(size) >= HD_ROWS:
            log.info(
                "%s states no YUV matrix, so BT.601 is assumed; most HD cameras need "
                "--yuv-matrix bt709.",
                name,
            )

    def check(self, name: str, codec: Any) -> None:
        """Once for a stream, when it is opened."""
        if codec.format and (codec.format.is_rgb or codec.format.has_palette):
            self.refuse(name)
        elif codec.colorspace == UNSPECIFIED:
            self.report_assumption(name, (codec.width, codec.height))


def display_matrix(frame: Any) -> list[int] | None:
    """The nine numbers that tell a player to turn or mirror the frame."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return np.frombuffer(data, np.int32).tolist() if data else None


def _turns(frame: Any) -> list[Filter]:
    matrix = np.reshape(display_matrix(frame) or np.eye(3), (3, 3))[:2, :2].ravel()
    nearest = np.sign(matrix) * (abs(matrix) > 0.7 * abs(matrix).max())  # to a quarter turn
    return _UPRIGHT.get(tuple(nearest.astype(int).tolist()), [])


def _filter_graph(frame: Any, filters: list[Filter]) -> Any:
    graph = Graph()
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1:"
        f"colorspace={frame.colorspace}:range={frame.color_range}"
    )
    chain = [("buffer", source), *filters, ("buffersink", "")]
    graph.link_nodes(*(graph.add(name, arguments or None) for name, arguments in chain)).configure()
    return graph


class Normalizer:
    """Turns one stream's frames into what `Frame.pixels` holds."""

    def __init__(self, stream: Any, stated: StatedYuv) -> None:
        self._stated = stated
        self._stored_aspect = self.aspect = Fraction(1)
        if ratio := stream.sample_aspect_ratio:
            self._stored_aspect = Fraction(ratio.numerator, ratio.denominator)
        self._kind: tuple[Any, ...] = ()
        self._graph: Any = None

    def __call__(self, frame: Any) -> Any:
        if self._stated.matrix:
            frame.colorspace = MATRICES[self._stated.matrix]
        if self._stated.range:
            frame.color_range = RANGES[self._stated.range]
        kind = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_trc
        if kind != self._kind:
            self._kind = kind
            self._plan(frame)
        if self._graph is None:
            return frame
        self._graph.push(frame)
        frame = self._graph.pull()
        return frame.to_ndarray() if frame.format.name == "bgr24" else frame

    def _plan(self, frame: Any) -> None:
        filters = list(_turns(frame))
        sideways = any(name == "transpose" for name, _ in filters)
        self.aspect = 1 / self._stored_aspect if sideways else self._stored_aspect
        if hdr.needs_table(frame.color_trc, frame.color_primaries):
            with TemporaryDirectory() as folder:
                table = Path(folder, "sdr.cube")
                hdr.write_cube(table, frame.color_trc, frame.color_primaries)
                filters += [_DEEP, ("lut3d", f"file='{table}'"), _BGR]
                self._graph = _filter_graph(frame, filters)
            return
        usual_matrix = frame.colorspace in (*MATRICES.values(), UNSPECIFIED, BT470BG)
        if not (frame.format.name.startswith(("yuv", "nv")) and usual_matrix):
            filters.append(_BGR)
        elif filters or frame.format.name not in PLANAR_FORMATS:
            filters.append(("format", "|".join(PLANAR_FORMATS)))
        self._graph = _filter_graph(frame, filters) if filters else None

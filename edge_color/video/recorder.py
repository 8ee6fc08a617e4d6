"""Writing H.264 video that stays playable if the process is killed."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import av
import numpy as np

from edge_color.channels import Pixels, reorder
from edge_color.libraries import load
from edge_color.video.frame import Frame
from edge_color.video.planes import Coding, can_paint_planes, coding_of, from_bgr, paint_planes
from edge_color.video.sound import Soundtrack

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

# Fragments while it is written; an ordinary MP4 once it is closed.
_MP4 = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "1000000"}
CONTAINERS = {
    **dict.fromkeys((".mp4", ".m4v", ".mov"), _MP4),
    ".mkv": {"cluster_time_limit": "1000"},
    ".ts": {},
    ".avi": {},
}
X264 = {"preset": "veryfast", "tune": "zerolatency", "crf": "20"}
TICK = Fraction(1, 90_000)
MAX_LIVE_GAP = 2  # seconds; long enough to show that the camera was away
# FFmpeg's AVI writer fails at a gap of 60,000 frames or sound packets.
MAX_GAP, MAX_GAP_FRAMES = 600, 50_000


def fit_into(image: Pixels, height: int, width: int) -> Pixels:
    """For outputs of one size, when the source's changes: scaled, with black bars."""
    if image.shape[:2] == (height, width):
        return image
    cv2 = load("cv2")
    scale = min(height / image.shape[0], width / image.shape[1])
    rows, columns = (max(1, int(side * scale + 1e-6)) for side in image.shape[:2])
    canvas = np.zeros((height, width, 3), np.uint8)
    top, left = (height - rows) // 2, (width - columns) // 2
    scaled = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    canvas[top : top + rows, left : left + columns] = scaled
    return canvas


class Recorder:
    """The file is made at the first frame, so a source that fails leaves an old one alone.

    `sound` and `live` are the source's.
    """

    x264 = X264

    def __init__(
        self, path: Path, fps: float, sound: str | None = None, live: bool = False
    ) -> None:
        self._path, self._rate = path, Fraction(fps).limit_denominator(1001)
        self._tick = TICK
        if path.suffix.lower() == ".avi":
            # It stores every tick. A camera needs spare ones, as it may outrun its stated rate.
            self._tick = 1 / self._rate / (4 if live else 1)
        self._max_gap = max(MAX_LIVE_GAP if live else min(MAX_GAP, MAX_GAP_FRAMES / fps), 2 / fps)
        self._sound = sound
        self._closing = ExitStack()
        self._stream: Any = None
        self._soundtrack: Soundtrack | None = None
        self._stamp = -1

    def _open_container(self) -> Any:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        options = {**CONTAINERS[self._path.suffix.lower()], "flush_packets": "1"}
        return av.open(f"file:{self._path}", "w", container_options=options)

    def _open(self, picture: Any, time: float, aspect: Fraction) -> None:
        self._origin = self._latest = time
        self._container = self._closing.enter_context(self._open_container())
        self._stream = self._container.add_stream("libx264", self._rate, self.x264)
        codec = self._coding.tag(self._stream.codec_context)
        codec.height, codec.width, codec.pix_fmt = picture.height, picture.width, "yuv420p"
        codec.time_base = self._stream.time_base = self._tick
        codec.sample_aspect_ratio = aspect
        if self._sound:
            self._soundtrack = Soundtrack(self._sound, self._container, time)
            self._closing.callback(self._soundtrack.close)
        self._closing.callback(self._mux, None)

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        if can_paint_planes(frame.pixels, result) and self._takes(frame.size, frame.pixels):
            self._encode(paint_planes(frame.pixels, result), frame.time, frame.aspect)
        elif result.output == "bgr":
            self.add(result.image, frame.time, frame.aspect)
        else:
            self.add(reorder(result.image, result.output, "bgr"), frame.time, frame.aspect)

    def _takes(self, size: tuple[int, int], picture: Any) -> bool:
        """The first frame sets the file's size and coding."""
        if self._stream is None:
            self._size, self._coding = size, coding_of(picture)
        return (self._size, self._coding) == (size, coding_of(picture))

    def add(self, bgr: Pixels, time: float, aspect: Fraction = Fraction(1)) -> None:
        if self._stream is None:
            self._size, self._coding = (bgr.shape[1], bgr.shape[0]), Coding()
        width, height = self._size
        self._encode(from_bgr(fit_into(bgr, height, width), self._coding), time, aspect)

    def _encode(self, picture: Any, time: float, aspect: Fraction) -> None:
        if self._stream is None:
            self._open(picture, time, aspect)
        gap, self._latest = time - self._latest, time
        if not 0 <= gap <= self._max_gap:
            self._origin += gap - (self._max_gap if gap > 0 else float(1 / self._rate))
        self._stamp = max(round((time - self._origin) / self._tick), self._stamp + 1)
        picture.pts, picture.time_base = self._stamp, self._tick
        self._mux(picture)
        if self._soundtrack:
            self._soundtrack.copy_until(time + float(1 / self._rate), self._origin)

    def _mux(self, picture: Any) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = round(1 / self._rate / self._tick)
            self._container.mux(packet)

    def close(self) -> None:
        self._closing.close()

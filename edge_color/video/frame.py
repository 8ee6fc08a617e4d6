"""What sources give and sinks take."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from edge_color.channels import Pixels

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

DEFAULT_FPS = 30.0
PREVIEWS = 4  # each costs a seek and a run of the order model before the first frame


@dataclass(frozen=True)
class Frame:
    pixels: Any
    """What `Pipeline.process` takes: an array, or an upright `av.VideoFrame` in 8-bit YUV."""
    time: float
    """Seconds from the source's start. It steps back only when a `Player` starts again."""
    name: str | None = None
    """A picture's path within its folder."""
    index: int = 0
    """The frame's place in its clip or folder."""
    aspect: Fraction = Fraction(1)
    """A pixel's width over its height."""
    unix_time: float | None = None
    """When a live frame arrived, by the wall clock."""
    arrived: float = field(default_factory=perf_counter)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height. For raw YUV, those of the array."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels.shape[1], self.pixels.shape[0]
        return self.pixels.width, self.pixels.height

    @property
    def nbytes(self) -> int:
        if isinstance(self.pixels, np.ndarray):
            return self.pixels.nbytes
        return sum(plane.buffer_size for plane in self.pixels.planes)

    def to_array(self) -> Pixels:
        """The array itself, or a decoder's frame as BGR."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels
        return self.pixels.to_ndarray(format="bgr24", threads=1)


class Source(Protocol):
    name: str
    """Fit to show: it holds no password."""
    live: bool
    fps: float
    count: int | None
    files: Sequence[Path]
    state: str
    dropped: int
    has_fingerprint: bool
    """False if the source decodes lossy data itself, since its fingerprint is then our own."""
    sound: str | None
    """The address at which FFmpeg finds the sound, if there is any."""
    skipped: list[str]
    """A sentence for each fault that did not stop the source."""

    def __iter__(self) -> Iterator[Frame]: ...

    def previews(self) -> Iterable[Any]:
        """The pixels of a few frames from all over the source, if it can tell them in advance."""


@dataclass
class Recording:
    """A source that waits for its reader, and so loses no frame."""

    name: str
    read: Callable[..., Iterator[Frame]]
    """If the recording is `seekable`, this takes the index of the frame to begin at."""
    fps: float = DEFAULT_FPS
    count: int | None = None
    files: Sequence[Path] = ()
    preview: Callable[[], Iterable[Any]] = tuple
    seekable: bool = False
    has_fingerprint: bool = False
    sound: str | None = None
    skipped: list[str] = field(default_factory=list)
    live: bool = False
    state: str = "playing"
    dropped: int = 0

    def __iter__(self) -> Iterator[Frame]:
        return self.read()

    def previews(self) -> Iterable[Any]:
        return self.preview()


class Sink(Protocol):
    def write(self, number: int, frame: Frame, result: "Result") -> None: ...

    def close(self) -> None: ...

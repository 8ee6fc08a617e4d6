"""Pictures and streams of bytes as sinks."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_color.channels import Pixels, reorder
from edge_color.files import check_output
from edge_color.video.frame import Frame
from edge_color.video.recorder import fit_into

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

NUMBER = "{frame}"

Encoder = Callable[[int, Frame, "Result"], Any]
"""Gives the bytes for a frame's number, the frame and its result."""


def _bgr(result: "Result") -> Pixels:
    return result.image if result.output == "bgr" else reorder(result.image, result.output, "bgr")


class PictureSink:
    """`target` is a folder, or a picture's name in which `{frame}` stands for the number."""

    def __init__(self, target: Path, folder: bool, inputs: Sequence[Path], overwrite: bool) -> None:
        self._target, self._folder, self._overwrite = target, folder, overwrite
        self._inputs = {path.resolve() for path in inputs}
        self._stems = Counter(path.stem.lower() for path in inputs)

    def path_of(self, number: int, name: str | None) -> Path:
        if not self._folder:
            return Path(str(self._target).replace(NUMBER, f"{number:06d}"))
        if name and self._stems[Path(name).stem.lower()] == 1:
            return (self._target / name).with_suffix(".png")
        return self._target / f"{name or format(number, '06d')}.png"

    def check(self, path: Path) -> None:
        check_output(path, overwrite=self._overwrite, inputs=self._inputs & {path.resolve()})

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        from edge_color.pictures import write_picture

        self.check(path := self.path_of(number, frame.name))
        write_picture(path, _bgr(result))

    def close(self) -> None:
        """Each picture is complete when written."""


class ByteSink:
    """Sends what `encode` makes of each frame to a file, or with no path to standard output."""

    def __init__(self, path: Path | None, encode: Encoder) -> None:
        self._path, self._encode = path, encode
        self._file: Any = None

    def write(self, number: int, frame: Frame, result: "Result") -> None:
        # The file is unbuffered, so that each line is flushed and no lock is held at exit.
        if self._file is None:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = FileIO(self._path or sys.stdout.fileno(), "w", closefd=bool(self._path))
        rest = memoryview(self._encode(number, frame, result)).cast("B")
        while rest:
            rest = rest[self._file.write(rest) :]

    def close(self) -> None:
        if self._file:
            self._file.close()


def raw_frames() -> Encoder:
    """BGR bytes, all of the first frame's size, since the reader cannot be told of another."""
    size: list[int] = []

    def encode(number: int, frame: Frame, result: "Result") -> Any:
        size[:] = size or result.image.shape[:2]
        return fit_into(_bgr(result), *size)

    return encode

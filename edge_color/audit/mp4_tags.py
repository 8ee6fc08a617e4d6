"""Copying an MP4's or MOV's metadata boxes whole.

FFmpeg skips XMP and cameras' own boxes, and writes phones' tags where phones do not look for them.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

METADATA = (b"udta", b"meta", b"uuid")
HEADER = struct.Struct(">I4s")  # the size, which counts the header, and the kind
TO_THE_END, SIZE_FOLLOWS = 0, 1  # two special sizes


def _boxes(file: BinaryIO, kinds: tuple[bytes, ...] = ()) -> Iterator[tuple[bytes, int, bytes]]:
    """The kind, offset and body of each box of these kinds, or else of every box."""
    start, end = 0, file.seek(0, io.SEEK_END)
    while start + HEADER.size <= end:
        file.seek(start)
        size, kind = HEADER.unpack(file.read(HEADER.size))
        if size == SIZE_FOLLOWS:
            size = int.from_bytes(file.read(8), "big")
        stop = end if size == TO_THE_END else min(start + size, end)
        if stop < file.tell():
            return  # what follows is not a box, and players ignore it too
        if kind in kinds or not kinds:
            yield kind, start, file.read(stop - file.tell())
        start = stop


def _box(kind: bytes, body: bytes) -> bytes:
    return HEADER.pack(HEADER.size + len(body), kind) + body


def _movie(file: BinaryIO) -> tuple[int, list[tuple[bytes, bytes]]]:
    """Where the movie box starts, and the boxes in it."""
    _, start, body = next(_boxes(file, (b"moov",)))
    return start, [(kind, child) for kind, _, child in _boxes(io.BytesIO(body))]


def copy_metadata_boxes(source: Path, target: Path) -> None:
    """FFmpeg has written the target's movie box last, so it can grow without moving a frame."""
    with source.open("rb") as file:
        tags = [_box(kind, body) for kind, body in _movie(file)[1] if kind in METADATA]
        extensions = [_box(kind, body) for kind, _, body in _boxes(file, (b"uuid",))]
    with target.open("r+b") as file:
        start, children = _movie(file)
        tracks = [_box(kind, body) for kind, body in children if kind not in METADATA]
        file.truncate(file.seek(start))
        file.write(b"".join([_box(b"moov", b"".join(tracks + tags)), *extensions]))

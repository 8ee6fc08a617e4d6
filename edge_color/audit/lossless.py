"""Repairing the samples of PNG, GIF and PPM files, and leaving their other bytes alone.

No library rewrites these with their bit depth, frames and every chunk of metadata intact.
"""

import itertools
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np

from edge_color.audit.repair_jpeg import repair_thumbnails
from edge_color.audit.swaps import undo_rgb

Chunk = tuple[bytes, bytes]

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
TRUE_COLOUR = (2, 6)  # PNG's colour types for RGB and RGBA
NUMBERED = (b"fcTL", b"fdAT")  # an animation's chunks, which start with a sequence number


def _repair_triples(data: bytes, swap: str, dtype: str = "u1", white: int | None = None) -> bytes:
    return undo_rgb(np.frombuffer(data, dtype).reshape(-1, 3), swap, white).tobytes()


def repair_still(data: bytes, codec: str, swap: str, options: dict[str, str]) -> bytes:
    """Through one of FFmpeg's picture codecs, which keep the 16 bits that Pillow would cut to 8."""
    decoder: Any = av.CodecContext.create(codec, "r")
    (frame,) = decoder.decode(av.Packet(data)) + decoder.decode(None)
    encoder: Any = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
    encoder.options = options
    repaired = av.VideoFrame.from_ndarray(undo_rgb(frame.to_ndarray(), swap), frame.format.name)
    return b"".join(map(bytes, encoder.encode(repaired) + encoder.encode(None)))


def _chunks(png: bytes) -> Iterator[Chunk]:
    at, kind = len(PNG_SIGNATURE), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", png, at)
        yield kind, png[at + (12 if kind in NUMBERED else 8) : at + 8 + length]
        at += length + 12


def _png_of(chunks: Iterable[Chunk]) -> bytes:
    parts, numbers = [PNG_SIGNATURE], itertools.count()
    for kind, body in chunks:
        chunk = kind + (next(numbers).to_bytes(4, "big") if kind in NUMBERED else b"") + body
        parts += [(len(chunk) - 4).to_bytes(4, "big"), chunk, zlib.crc32(chunk).to_bytes(4, "big")]
    return b"".join(parts)


def _repair_frame(header: bytes, packed: bytes, swap: str) -> bytes:
    """The compressed pixels of one frame, repaired as a PNG of their own."""
    alone = _png_of([(b"IHDR", header), (b"IDAT", packed), (b"IEND", b"")])
    options = {"pred": "mixed", "flags": "+ildct" if header[12] else "-ildct"}  # interlaced or not
    repaired = repair_still(alone, "png", swap, options)
    return b"".join(body for kind, body in _chunks(repaired) if kind == b"IDAT")


def repair_png(png: bytes, swap: str) -> bytes:
    header = png[16:29]
    true_colour, white = header[9] in TRUE_COLOUR, 2 ** header[8] - 1
    chunks = []
    for kind, run in itertools.groupby(_chunks(png), lambda chunk: chunk[0]):
        bodies = [body for _, body in run]
        if kind == b"fcTL":
            header = bodies[0][:8] + header[8:]  # each frame has its own width and height
        elif kind in (b"IDAT", b"fdAT") and true_colour:
            bodies = [_repair_frame(header, b"".join(bodies), swap)]
        elif kind in (b"tRNS", b"bKGD") and true_colour:
            bodies = [_repair_triples(bodies[0], swap, ">u2", white)]
        elif kind == b"PLTE":
            bodies = [_repair_triples(bodies[0], swap)]
        elif kind == b"sBIT" and swap != "uv":  # counts of bits, which are not a colour to mix
            bodies = [_repair_triples(bodies[0][:3], swap) + bodies[0][3:]]
        elif kind == b"eXIf":
            bodies = [repair_thumbnails(bodies[0], swap)]
        chunks += [(kind, body) for body in bodies]
    trailer = png.rpartition(b"IEND")[2][4:]  # whatever follows the last chunk's checksum
    return _png_of(chunks) + trailer


def repair_gif(gif: bytes, swap: str) -> bytes:
    data = bytearray(gif)

    def past_palette(flags: int, at: int) -> int:
        end = at + (6 << (flags & 7) if flags & 0x80 else 0)
        data[at:end] = _repair_triples(gif[at:end], swap)
        return end

    at = past_palette(data[10], 13)
    while at < len(data) and data[at] != ord(";"):
        at = past_palette(data[at + 9], at + 10) + 1 if data[at] == ord(",") else at + 2
        while data[at]:
            at += data[at] + 1
        at += 1
    return bytes(data)


def repair_ppm(ppm: bytes, image: Any, swap: str) -> bytes:
    """`image` is the same file open in Pillow, which has parsed its header."""
    decoder, _, start, arguments = image.tile[0]
    white = 255 if decoder == "raw" else arguments[-1]
    if decoder == "ppm_plain":
        samples = undo_rgb(np.array(ppm[start:].split(), int).reshape(-1, 3), swap, white)
        return ppm[:start] + b"".join(b"%d %d %d\n" % tuple(pixel) for pixel in samples)
    dtype = "u1" if white < 256 else ">u2"
    end = start + 3 * image.width * image.height * np.dtype(dtype).itemsize
    if ppm[end:].strip():
        raise ValueError("it has other data after the picture")
    return ppm[:start] + _repair_triples(ppm[start:end], swap, dtype, white)

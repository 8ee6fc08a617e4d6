"""Repairing a JPEG with its own tables and metadata, and the thumbnails in that metadata."""

import re
import struct
from io import BytesIO
from typing import Any

import av
import numpy as np
from PIL import Image, JpegImagePlugin, UnidentifiedImageError

from edge_color.audit.swaps import undo_rgb

START, END = b"\xff\xd8\xff", b"\xff\xd9"
# APP0 and APP14 say how colours are coded, so the encoder writes its own.
KEPT_MARKERS = {f"APP{n}": 0xE0 + n for n in range(1, 16) if n != 14} | {"COM": 0xFE}
SMALLER_QUALITIES = (90, 75, 50, 25, 5)


def _exchange_planes(jpeg: bytes) -> Image.Image | None:
    """None if the file stores RGB. Pillow's decoder is not used, since it smooths the planes."""
    decoder: Any = av.CodecContext.create("mjpeg", "r")
    (frame,) = decoder.decode(av.Packet(jpeg))
    if frame.format.is_rgb:
        return None
    planes = []
    for plane in frame.planes:
        samples = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        # The encoder averages repeated samples back to the very same ones.
        samples = samples.repeat(round(frame.height / plane.height), axis=0)
        samples = samples.repeat(round(frame.width / plane.width), axis=1)
        planes.append(Image.fromarray(samples[: frame.height, : frame.width]))
    y, u, v = planes
    return Image.merge("YCbCr", (y, v, u))


def _encode(picture: Image.Image, **options: Any) -> bytes:
    picture.save(encoded := BytesIO(), "JPEG", optimize=True, **options)
    return encoded.getvalue()


def _repaired(image: Any, jpeg: bytes, swap: str) -> tuple[Image.Image, dict[str, Any]]:
    """The repaired pixels, and the options that encode them as the file was."""
    tables = [image.quantization[table] for *_, table in image.layer]
    if swap == "uv" and (picture := _exchange_planes(jpeg)):
        tables[1:] = tables[2], tables[1]
    else:
        picture = Image.fromarray(undo_rgb(np.asarray(image), swap))
    return picture, {
        "qtables": tables[:2] if tables[1] == tables[2] else tables,
        "subsampling": JpegImagePlugin.get_sampling(image),
        "progressive": "progressive" in image.info,
    }


def _repair_thumbnail(jpeg: bytes, swap: str) -> bytes:
    try:
        image = Image.open(BytesIO(jpeg), formats=["JPEG"])
    except UnidentifiedImageError:
        return jpeg  # the markers were there by chance
    if image.mode != "RGB":
        return jpeg
    picture, options = _repaired(image, jpeg, swap)
    for attempt in (options, *({"quality": quality} for quality in SMALLER_QUALITIES)):
        if len(encoded := _encode(picture, **attempt)) <= len(jpeg):
            return encoded.ljust(len(jpeg), b"\0")
    raise ValueError("its thumbnail would no longer fit")


def repair_thumbnails(metadata: bytes, swap: str) -> bytes:
    """Each keeps its length, since Exif tags and makers' notes point at what follows by offset."""
    embedded = re.compile(START + b".*?" + END, re.DOTALL)
    return embedded.sub(lambda found: _repair_thumbnail(found[0], swap), metadata)


def repair_jpeg(jpeg: bytes, image: Any, swap: str) -> bytes:
    """`image` is the same file, just opened in Pillow, which has read up to the first scan."""
    end = jpeg.index(END, image.fp.tell()) + len(END)
    trailer = jpeg[end:]
    if START in trailer or b"ftyp" in trailer:
        raise ValueError("it holds a second picture or a clip, such as an HDR gain map")
    segments = b"".join(
        struct.pack(">BBH", 0xFF, KEPT_MARKERS[name], len(body) + 2) + repair_thumbnails(body, swap)
        for name, body in image.applist
        if name in KEPT_MARKERS
    )
    picture, options = _repaired(image, jpeg, swap)
    return _encode(picture, **options, dpi=image.info.get("dpi", (0, 0)), extra=segments) + trailer

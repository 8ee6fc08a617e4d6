"""Repairing a picture file. What cannot be kept raises a ValueError that names it."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageSequence, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from edge_color.audit.lossless import repair_gif, repair_png, repair_ppm, repair_still
from edge_color.audit.repair_jpeg import repair_jpeg, repair_thumbnails
from edge_color.audit.swaps import undo_rgb
from edge_color.pictures import add_mark, open_picture

GRAY_MODES = {"1", "L", "LA", "I", "I;16", "I;16B", "F"}
KEPT_INFO = ("dpi", "exif", "icc_profile", "xmp", "loop", "background")
LOSSY_QUALITY = 95
AV1_HIGH_BIT_DEPTH = 0x40  # a flag in the third byte of an AVIF's av1C box
# TIFF tags that say how pixels are stored, which the writer sets for itself.
STORAGE_TAGS = {
    *(Tag.NewSubfileType, Tag.ImageWidth, Tag.ImageLength, Tag.BitsPerSample, Tag.Compression),
    *(Tag.PhotometricInterpretation, Tag.FillOrder, Tag.SamplesPerPixel, Tag.PlanarConfiguration),
    *(Tag.StripOffsets, Tag.RowsPerStrip, Tag.StripByteCounts, Tag.Predictor, Tag.ColorMap),
    *(Tag.TileWidth, Tag.TileLength, Tag.TileOffsets, Tag.TileByteCounts, Tag.ExtraSamples),
    *(Tag.SampleFormat, Tag.JPEGTables, Tag.YCbCrSubSampling, Tag.ReferenceBlackWhite),
}
DIRECTORY_TAGS = {Tag.SubIFDs, Tag.ExifOffset, Tag.GPSInfo}


def _repair_page(page: Any, swap: str) -> Image.Image:
    if page.mode != "P":
        return Image.fromarray(undo_rgb(np.asarray(page), swap))
    repaired = page.copy()
    colours = np.array(page.getpalette(), np.uint8).reshape(-1, 3)
    repaired.putpalette(undo_rgb(colours, swap).tobytes())
    return repaired


def _save(image: Any, swap: str, **options: Any) -> bytes:
    """Every frame, repaired and written by Pillow in the same format."""
    frames, durations = [], []
    for page in ImageSequence.Iterator(image):
        frames.append(_repair_page(page, swap))
        durations.append(page.info.get("duration", 0))
    if len(frames) > 1:
        options |= {"save_all": True, "append_images": frames[1:], "duration": durations}
    frames[0].save(encoded := BytesIO(), image.format, **options)
    return encoded.getvalue()


def _metadata(image: Any, swap: str) -> dict[str, Any]:
    kept = {key: image.info[key] for key in KEPT_INFO if image.info.get(key) is not None}
    return kept | {"exif": repair_thumbnails(kept.get("exif", b""), swap)}


def _repair_tiff(tiff: bytes, image: Any, swap: str) -> bytes:
    if DIRECTORY_TAGS & set(image.tag_v2) or image.n_frames > 1:
        raise ValueError("it is a TIFF with several pages or directories")
    if max(image.tag_v2.get(Tag.BitsPerSample, [1])) > 8:
        if set(image.tag_v2) - STORAGE_TAGS:
            raise ValueError("it is a 16-bit TIFF with metadata")
        return repair_still(tiff, "tiff", swap, {"compression_algo": "lzw", "flags": "+bitexact"})
    image.load()  # a TIFF turns upright here, and drops its orientation tag
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag in set(image.tag_v2) - STORAGE_TAGS:
        tags.tagtype[tag], tags[tag] = image.tag_v2.tagtype[tag], image.tag_v2[tag]
    return _save(image, swap, tiffinfo=tags, compression=image.info["compression"])


def _repair_heif(heif: bytes, swap: str) -> bytes:
    """Without Pillow, which would cut 10 bits to 8. Thumbnails are made anew from the repair."""
    import pillow_heif

    repaired = pillow_heif.HeifFile()
    for image in pillow_heif.open_heif(heif, convert_hdr_to_8bit=False):
        if image.info["depth_images"] or image.info.get("aux"):
            raise ValueError("it holds a depth map, matte or HDR gain map")
        pixels = undo_rgb(np.asarray(image)[:, : image.size[0]], swap)
        info = image.info | image.info.get("nclx_profile", {})
        pillow_heif.set_orientation(info)  # decoding has turned the pixels upright
        info["exif"] = info["exif"] and repair_thumbnails(info["exif"], swap)
        repaired.add_frombytes(image.mode, image.size, pixels.tobytes()).info = info
    repaired.save(encoded := BytesIO(), quality=LOSSY_QUALITY, chroma=image.info.get("chroma"))
    return encoded.getvalue()


def _repair(data: bytes, image: Any, swap: str) -> bytes:
    if image.mode not in ("RGB", "RGBA", "P"):
        raise ValueError(f"it is stored as {image.mode}, not as red, green and blue")
    match image.format:
        case "PNG":
            return repair_png(data, swap)
        case "GIF":
            return repair_gif(data, swap)
        case "PPM":
            return repair_ppm(data, image, swap)
        case "JPEG" | "MPO":
            return repair_jpeg(data, image, swap)
        case "TIFF":
            return _repair_tiff(data, image, swap)
        case "HEIF":
            return _repair_heif(data, swap)
        case "WEBP":
            options = {"lossless": b"VP8L" in data, "exact": True, "quality": LOSSY_QUALITY}
            return _save(image, swap, **options, **_metadata(image, swap))
        case "AVIF":
            if data[data.index(b"av1C") + 6] & AV1_HIGH_BIT_DEPTH or b"tmap" in data[:64]:
                raise ValueError("it is an AVIF with more than 8 bits or an HDR gain map")
            return _save(image, swap, quality=LOSSY_QUALITY, **_metadata(image, swap))
        case "BMP" | "PCX" | "QOI" | "TGA":
            return _save(image, swap, **_metadata(image, swap))
    raise ValueError(f"{image.format} files cannot be rewritten with all that they hold")


def _outline(path: Path) -> tuple[Any, ...]:
    with open_picture(path) as image:
        image.load()
        return image.size, image.mode, getattr(image, "n_frames", 1)


def is_gray_picture(path: Path) -> bool:
    with open_picture(path) as image:
        return image.mode in GRAY_MODES


def repair_picture(source: Path, target: Path, swap: str) -> None:
    before, data = _outline(source), source.read_bytes()
    with Image.open(BytesIO(data)) as image:
        target.write_bytes(_repair(data, image, swap))
    add_mark(target)
    if _outline(target) != before:
        raise ValueError("its size, alpha or frames would change")

"""Reading and writing still pictures."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFilter, PngImagePlugin, UnidentifiedImageError

from edge_color import hdr
from edge_color.channels import MAX_PIXELS, Pixels, check_size
from edge_color.errors import InputError
from edge_color.files import PathLike, atomic_path

# Pillow knows more, but those are data containers, or need a program such as Ghostscript.
FORMATS = (
    *("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "HEIF"),
    *("JPEG2000", "PCX", "QOI", "SGI", "SUN", "TGA"),
)
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
JPEG_QUALITY = 95
MARK = b"Channel order set by edge-color"
MARK_REACH = 128  # bytes from either end of a file within which the mark lies
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def _register_heif() -> None:
    if "HEIF" not in Image.OPEN:
        from pillow_heif import register_heif_opener

        register_heif_opener()


def _open(path: PathLike) -> Image.Image:
    _register_heif()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow's own size limit is below ours
        return Image.open(path, formats=FORMATS)


def is_picture(path: Path) -> bool:
    """By its suffix, so that a damaged picture gets reported, or else by its content."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return True
    with suppress(InputError, OSError):
        if path.is_file():  # opening a named pipe would wait for its writer
            with open_picture(path) as image:
                # Cameras' raw files are TIFFs in which Pillow sees only a preview.
                return image.format != "TIFF" or not path.suffix
    return False


def is_hidden(relative: Path) -> bool:
    """Such as `.git`, or the `._photo.jpg` that macOS leaves on a memory card."""
    return any(part.startswith(".") for part in relative.parts)


def _files_below(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    for path in folder.iterdir():
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:  # links are followed, but not round a loop
            yield from _files_below(path, above | {path.resolve()})


def find_files(folder: Path) -> list[Path]:
    """Every file below `folder`, with `frame2` before `frame10`."""
    return sorted(
        _files_below(folder, frozenset([folder.resolve()])),
        key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), path),
    )


def find_pictures(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name a folder of pictures.")
    found = [
        p for p in find_files(folder) if not is_hidden(p.relative_to(folder)) and is_picture(p)
    ]
    if not found:
        raise InputError(f"{folder} holds no pictures; name a folder that does.")
    return found


@contextmanager
def open_picture(path: PathLike) -> Iterator[Image.Image]:
    """Open with Pillow. A fault, also one met while decoding, becomes an error naming the file."""
    try:
        with _open(path) as image:
            check_size(image.height, image.width, str(path))
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over {MAX_PIXELS // 10**6} megapixels; shrink it.") from error
    except UnidentifiedImageError as error:
        reason = "it is empty" if not Path(path).stat().st_size else "its format is unknown"
        raise InputError(f"{path} cannot be read as a picture: {reason}.") from error
    except Exception as error:  # Pillow's parsers raise whatever a damaged field leads to
        reason = getattr(error, "strerror", None) or " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path} cannot be read as a picture: {reason}.") from error


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also writes the tags anew, and fails on any that is mistyped."""
    image.load()  # this turns a TIFF upright, and finds a PNG's tags
    turn = None
    # A picture whose tags cannot be parsed is shown as it is stored.
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


@lru_cache(maxsize=8)
def _srgb_transform(profile: bytes, mode: str) -> Any:
    """None if the profile is sRGB already, or is one that viewers would ignore as well."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":
        # The many sRGB profiles differ by a level, which would only blur the fingerprint.
        grid = np.mgrid[:256:51, :256:51, :256:51].T.reshape(1, -1, 3)
        converted = np.asarray(transform.apply(Image.fromarray(grid.astype(np.uint8))))
        if np.abs(converted - grid).max() <= 1:
            return None
    return transform


def _in_srgb(image: Image.Image, info: dict[Any, Any]) -> Image.Image:
    """By an ICC profile, or by the video-style tags that HEIC may have in its place."""
    if isinstance(profile := info.get("icc_profile"), bytes):
        transform = _srgb_transform(profile, image.mode)
        return transform.apply(image) if transform else image
    tags = info.get("nclx_profile") or {}
    coding = tags.get("transfer_characteristics", 0), tags.get("color_primaries", 0)
    if image.mode == "RGB" and hdr.needs_table(*coding):
        return image.filter(ImageFilter.Color3DLUT(hdr.TABLE_SIDE, hdr.table(*coding)))
    return image


def to_bgr(image: Image.Image, stored: bool = False) -> Pixels:
    """Pillow's current frame, upright, as H x W x 3 BGR. Alpha is dropped, as OpenCV does.

    Colours are converted to sRGB by the picture's profile, unless `stored` values are asked for.
    """
    image = _upright(image)
    info = image.info
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGBA").convert("RGB")
    if not stored:
        image = _in_srgb(image, info)
    if image.mode != "RGB":
        image = image.convert("RGB")
    packed = bytearray(image.tobytes("raw", "BGR"))
    return np.frombuffer(packed, np.uint8).reshape(image.height, image.width, 3)


def read_picture(path: PathLike, min_side: int | None = None, stored: bool = False) -> Pixels:
    """As `to_bgr`. With `min_side`, a large JPEG may be decoded smaller, which is faster."""
    with open_picture(path) as image:
        if min_side and image.format in ("JPEG", "MPO"):
            image.draft(None, (min_side, min_side))
        return to_bgr(image, stored)


def write_picture(path: PathLike, bgr: Pixels) -> None:
    _register_heif()
    image = Image.frombytes("RGB", bgr.shape[1::-1], bgr.tobytes(), "raw", "BGR")
    with atomic_path(path) as scratch:
        image.save(scratch, quality=JPEG_QUALITY, compress_level=1)
        add_mark(scratch)


def has_fingerprint(image: Image.Image) -> bool:
    """Whether an open file's values can still show the order in which a decoder wrote them.

    Lossy compression replaces that fingerprint with its own. A picture that edge-color has put
    right keeps the fingerprint of its wrong order, so those carry a mark.
    """
    if image.format not in ("PNG", "BMP", "PPM", "TIFF", "WEBP"):
        return False
    if image.info.get("compression") in ("jpeg", "tiff_jpeg", "webp"):
        return False
    with Path(image.filename).open("rb") as file:  # type: ignore[attr-defined]
        head = file.read(MARK_REACH + len(image.info.get("icc_profile") or b""))
        file.seek(max(0, file.seek(0, 2) - MARK_REACH))
        lossless = image.format != "WEBP" or b"VP8L" in head
        return lossless and MARK not in head + file.read()


def add_mark(path: Path) -> None:
    """Note in a file that was just written that its fingerprint no longer counts."""
    with open_picture(path) as image:
        if not has_fingerprint(image):
            return
    data = path.read_bytes()
    with path.open("r+b") as file:
        if image.format == "PNG":
            rest = data[file.seek(33) :]  # what follows the signature and the IHDR chunk
            PngImagePlugin.putchunk(file, b"tEXt", b"edge-color\0" + MARK)
            file.write(rest)
        elif image.format == "PPM":
            file.write(data[:2] + b"\n# " + MARK + b"\n" + data[3:])
        else:  # these formats state where their data ends, so readers ignore what follows
            file.write(data + MARK)

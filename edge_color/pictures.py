"""Reading and writing still pictures."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge_color.channels import MAX_PIXELS, Pixels, check_size
from edge_color.errors import InputError
from edge_color.files import PathLike, atomic_path

PICTURE_SUFFIXES = frozenset(
    f".{name}"
    for name in "avif bmp gif jfif jpeg jpg mpo png pgm ppm tif tiff webp".split()  # noqa: SIM905
)
JPEG_QUALITY = 95


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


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
        p for p in find_files(folder) if is_picture(p) and not is_hidden(p.relative_to(folder))
    ]
    if not found:
        raise InputError(f"{folder} holds no pictures; name a folder that does.")
    return found


@contextmanager
def open_picture(path: PathLike) -> Iterator[Image.Image]:
    """Open with Pillow. A fault, also one met while decoding, becomes an error naming the file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own size limit is below ours
            image = Image.open(path)
        with image:
            check_size(image.height, image.width, str(path))
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over {MAX_PIXELS // 10**6} megapixels; shrink it.") from error
    except UnidentifiedImageError as error:
        reason = "it is empty" if not Path(path).stat().st_size else "its format is unknown"
        raise InputError(f"{path} cannot be read as a picture: {reason}.") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"{path} cannot be read as a picture: {reason}.") from error


def to_bgr(image: Image.Image) -> Pixels:
    """Pillow's current frame, upright, as H x W x 3 BGR. Alpha is dropped, as OpenCV does."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.mode != "RGB":
        image = image.convert("RGBA").convert("RGB")
    packed = bytearray(image.tobytes("raw", "BGR"))
    return np.frombuffer(packed, np.uint8).reshape(image.height, image.width, 3)


def read_picture(path: PathLike, min_side: int | None = None) -> Pixels:
    """H x W x 3 BGR. With `min_side`, a large JPEG may be decoded smaller, which is faster."""
    with open_picture(path) as image:
        if min_side:
            image.draft(None, (min_side, min_side))
        return to_bgr(image)


def write_picture(path: PathLike, bgr: Pixels) -> None:
    image = Image.frombytes("RGB", bgr.shape[1::-1], bgr.tobytes(), "raw", "BGR")
    with atomic_path(path) as scratch:
        image.save(scratch, quality=JPEG_QUALITY, compress_level=1)

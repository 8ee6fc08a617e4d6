"""Labels from mask pictures, which hold either label numbers or colours."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from edge_color.calibration.colour_masks import JPEG_ERROR, LOSSY_FORMATS, Painting, find_legend
from edge_color.calibration.labelled import IGNORED, LabelledPictures, check_names
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.palette import BACKGROUND
from edge_color.pictures import find_pictures, open_picture, read_picture

MASK_ENDINGS = ("", "_mask", "-mask", "_label", "_gt")


def pair_up(images: Path, masks: Path) -> list[tuple[Path, Path]]:
    """Each picture with the mask of the same name, whatever its suffix."""
    by_name = defaultdict(list)
    for mask in find_pictures(masks):
        by_name[str(mask.relative_to(masks).with_suffix("")).lower()].append(mask)
    pairs = []
    for picture in find_pictures(images):
        if masks != images and masks in picture.parents:
            continue
        name = str(picture.relative_to(images).with_suffix("")).lower()
        found = [m for end in MASK_ENDINGS for m in by_name[name + end] if not m.samefile(picture)]
        pairs.append((picture, found))
    used = {mask for _, found in pairs for mask in found}
    pairs = [(picture, found) for picture, found in pairs if found or picture not in used]
    for picture, found in pairs:
        if not found:
            raise InputError(f"{picture} has no mask; add {picture.stem}.png to {masks}.")
        if len(found) > 1:
            raise InputError(f"{picture} has two masks, {found[0]} and {found[1]}; remove one.")
    return [(picture, found[0]) for picture, found in pairs]


def _is_gray(image: Image.Image, tolerance: int) -> bool:
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA"), np.int16), 2, 0)
    return (
        max(np.abs(red - green).max(), np.abs(green - blue).max()) <= tolerance
        and alpha.min() > 127
    )


def _is_on_white(image: Image.Image, tolerance: int) -> bool:
    """White around the label 1 is no ground, but pixels to leave out."""
    levels = np.asarray(image.convert("RGBA"))[..., 0]
    border = np.concatenate([levels[[0, -1]], levels[:, [0, -1]]], axis=None)
    return border.min() >= 255 - tolerance and levels.min() != 1


def _hold_numbers(paths: Sequence[Path], class_count: int) -> bool:
    """Whether the masks are gray on black, or indexed alike with an index for each class."""
    colour_of_index: dict[int, list[int]] = {}
    all_on_white = True
    for path in paths:
        with open_picture(path) as image:
            tolerance = JPEG_ERROR if image.format in LOSSY_FORMATS else 0
            if image.mode.startswith(("I", "F")):
                return True
            if image.mode == "P" and class_count > 1:
                for index in np.unique(np.asarray(image)).tolist():
                    colour = (image.getpalette() or [])[3 * index : 3 * index + 3]
                    is_label = index <= class_count or index == IGNORED
                    if not is_label or colour_of_index.setdefault(index, colour) != colour:
                        return False
            elif not _is_gray(image, tolerance):
                return False
            all_on_white = all_on_white and not colour_of_index and _is_on_white(image, tolerance)
    return not all_on_white


def read_mask(path: Path, class_count: int) -> Any:
    """A mask of numbers: 0 for background, 1 on for the classes, and IGNORED."""
    with open_picture(path) as opened:
        lossy, image = opened.format in LOSSY_FORMATS, ImageOps.exif_transpose(opened)
        as_stored = image.mode.startswith(("I", "F")) or (image.mode == "P" and class_count > 1)
        values = np.asarray(image if as_stored else image.convert("RGBA").convert("L"), np.int32)
    present = np.flatnonzero(np.bincount(values.ravel().clip(0, 1 << 16)))
    top = int(present[-1])
    if class_count > 1:
        if lossy or len(stray := present[(present > class_count) & (present != IGNORED)]):
            fault = "is lossily compressed" if lossy else f"holds the label {stray[0]}"
            raise InputError(
                f"{path} {fault}; a label mask is a PNG of 0 to {class_count}, one for "
                "each --name, or else each name gives its colour, as in --name 'ball=#808080'."
            )
        return values
    if present.tolist() in ([0, 1, IGNORED], [1, IGNORED]):
        return values
    between = np.count_nonzero((values > top / 8) & (values < top * 7 / 8))
    if len(present) > 2 and (top < 128 or (between > values.size / 4 or len(present) < 8)):
        raise InputError(
            f"{path} holds the values {', '.join(map(str, present[:6]))}, so it is not a binary "
            "mask; for a label mask give one --name for each label, in order."
        )
    if not lossy and present[0] > top // 2 and len(present) > 1:
        raise InputError(
            f"{path} has no black, so its background is not known; give the class's colour, "
            "as in --name 'ball=#808080'."
        )
    return (values > top // 2).astype(np.uint8)


def labelled_pictures(
    pairs: Sequence[tuple[Path, Path]], class_count: int, stated: Mapping[int, int] | None = None
) -> Iterator[tuple[Pixels, Any]]:
    """`stated` holds the labels of the mask colours that the user has named."""
    paths = [mask for _, mask in pairs]
    numbered = not stated and _hold_numbers(paths, class_count)
    legend = {} if numbered else find_legend(paths, class_count, stated or {})
    for picture_path, mask_path in pairs:
        picture = read_picture(picture_path)
        mask = (
            read_mask(mask_path, class_count)
            if numbered
            else Painting.read(mask_path).labels(legend)
        )
        if mask.shape != picture.shape[:2]:
            raise InputError(
                f"{mask_path} is {mask.shape[1]}x{mask.shape[0]} but {picture_path} is "
                f"{picture.shape[1]}x{picture.shape[0]}; make them the same size."
            )
        yield picture, mask


def from_masks(images: Path, masks: Path, options: Sequence[str]) -> LabelledPictures:
    """`options` are class names, each perhaps with its colour in the masks: `ball=#800000`."""
    coloured = [m for text in options if (m := re.fullmatch("(.*)=#([0-9a-fA-F]{6})", text))]
    plain = [text for text in options if text not in (match[0] for match in coloured)]
    with_colour = list(dict.fromkeys(match[1] for match in coloured if match[1] != BACKGROUND))
    if plain and with_colour:
        raise InputError(f"Give {plain[0]!r} its colour too, as in --name '{plain[0]}=#800000'.")
    if not (names := plain or with_colour):
        raise InputError("Masks do not name their classes; add --name, once for each.")
    check_names(names)
    stated = {int(match[2], 16): [BACKGROUND, *names].index(match[1]) for match in coloured}
    pairs = pair_up(images, masks)
    pictures = labelled_pictures(pairs, len(names), stated)
    return LabelledPictures(names, pictures, [picture for picture, _ in pairs])

"""Masks painted in colours: which colours they hold, and which class each one means."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import ImageOps

from edge_color.calibration.labelled import IGNORED
from edge_color.calibration.samples import pack, unpack
from edge_color.errors import InputError
from edge_color.pictures import open_picture

log = logging.getLogger(__name__)

LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "AVIF")
BLACK, WHITE, VOC_VOID, CLEAR = 0x000000, 0xFFFFFF, 0xE0E0C0, 1 << 24
MAX_COLOURS, FEW_COLOURS = 256, 8
JPEG_RIPPLE, JPEG_ERROR = 6, 48
"""In levels: within a flat area, and from the true colour near an edge, at quality 75."""
MIN_SOLID_SHARE, MIN_BORDER_SHARE = 0.2, 0.1
GROUND_SHARE = 0.6
"""A colour that has this much of both the area and the border is taken for the ground."""


def voc_colour(label: int) -> int:
    """PASCAL VOC deals a label's bits out to red, green and blue in turn, from the top bit down."""
    return sum((label >> bit & 1) << 23 - 8 * (bit % 3) - bit // 3 for bit in range(8))


class Painting(NamedTuple):
    colours: Any
    """0xRRGGBB or CLEAR for each pixel."""
    tolerance: int

    @classmethod
    def read(cls, path: Path) -> "Painting":
        with open_picture(path) as opened:
            tolerance = JPEG_ERROR if opened.format in LOSSY_FORMATS else 0
            image = ImageOps.exif_transpose(opened)
            rgba = np.asarray(image.convert("RGBA"))
            colours = pack(rgba[..., :3])
            # Labelling tools mark outlines with index 255, whatever colour they show it in.
            if image.mode == "P" and 2 < len(image.getcolors() or ()) <= FEW_COLOURS:
                colours[np.asarray(image) == IGNORED] = VOC_VOID
        if (clear := rgba[..., 3] < 128).any():
            if len(np.unique(colours[~clear])) > MAX_COLOURS:  # a cut-out of the picture itself
                colours[:] = WHITE
            colours[clear] = CLEAR
        return cls(colours, tolerance)

    def solid(self) -> Any:
        """The colours of its pixels, without the blends along edges."""
        if len(np.unique(self.colours)) <= FEW_COLOURS and not self.tolerance:
            return self.colours
        ripple = cv2.morphologyEx(
            unpack(self.colours), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
        )
        return self.colours[ripple.max(axis=2) <= (JPEG_RIPPLE if self.tolerance else 0)]

    def border(self) -> Any:
        return np.concatenate([self.colours[[0, -1]].ravel(), self.colours[:, [0, -1]].ravel()])

    def labels(self, legend: Mapping[int, int]) -> Any:
        """Blends, which are none of the legend's colours, are left out."""
        colours, where = np.unique(self.colours, return_inverse=True)
        labels = np.full(len(colours), IGNORED, np.uint8)
        for colour, label in legend.items():
            labels[_are_alike(colours, colour, self.tolerance)] = label
        return labels[where].reshape(self.colours.shape)


def _are_alike(colours: Any, colour: int, tolerance: int) -> Any:
    gaps = np.abs(unpack(colours).astype(int) - unpack(colour)).max(axis=-1)
    return (gaps <= tolerance) & ((colours == CLEAR) == (colour == CLEAR))


def _survey(paths: Sequence[Path], stated: Sequence[int]) -> tuple[Counter[int], Counter[int]]:
    """How many pixels each solid colour has, in all and along the masks' borders."""
    areas: Counter[int] = Counter()
    borders: Counter[int] = Counter()
    for path in paths:
        painting = Painting.read(path)
        colours, counts = np.unique(painting.solid(), return_counts=True)
        if counts.sum() < MIN_SOLID_SHARE * painting.colours.size or len(areas) > MAX_COLOURS:
            raise InputError(f"{path} has too many colours for a mask; is it a photograph?")
        usual = (*stated, BLACK, WHITE, VOC_VOID, *map(voc_colour, range(1, 21)), *areas)
        while len(colours) and len(areas) <= MAX_COLOURS:
            commonest = int(colours[counts.argmax()])
            known = _are_alike(np.array(usual), commonest, painting.tolerance // 3)
            colour = usual[known.argmax()] if known.any() else commonest
            same = _are_alike(colours, commonest, painting.tolerance)
            areas[colour] += int(counts[same].sum())
            borders[colour] += int(_are_alike(painting.border(), colour, painting.tolerance).sum())
            colours, counts = colours[~same], counts[~same]
    return areas, borders


def _grounds(areas: Counter[int], borders: Counter[int]) -> set[int]:
    """The colours that mean background. There are none if that cannot be told."""
    painted = set(areas) - {CLEAR, VOC_VOID}
    if CLEAR in areas:
        return {CLEAR} if painted == {BLACK} else {CLEAR, BLACK}
    on_border = {colour: borders[colour] / max(borders.total(), 1) for colour in painted}
    usual = painted & {BLACK, WHITE}
    if len(usual) == 1:
        return {colour for colour in usual if on_border[colour] > MIN_BORDER_SHARE}
    if painted == {BLACK, WHITE}:  # black shapes on white, or a white class with holes in it
        return {BLACK} if on_border[BLACK] else set()
    return {c for c in painted if min(areas[c] / areas.total(), on_border[c]) > GROUND_SHARE}


def find_legend(
    paths: Sequence[Path], class_count: int, stated: Mapping[int, int]
) -> dict[int, int]:
    """Each colour's label. `stated` holds those that the user gave."""
    areas, borders = _survey(paths, list(stated))
    legend = {colour: IGNORED if colour == VOC_VOID else 0 for colour in areas}
    if set(stated.values()) - {0}:
        if absent := [colour for colour in stated if colour not in areas]:
            raise InputError(f"No mask holds #{absent[0]:06x}; they hold {_listed(areas)}.")
        return {**legend, **stated}
    grounds = set(stated) or _grounds(areas, borders)
    classes = [colour for colour in areas if legend[colour] == 0 and colour not in grounds]
    in_voc_order = [voc_colour(label) for label in range(1, class_count + 1)]
    if grounds and class_count > 1 and set(classes) <= set(in_voc_order):
        classes = in_voc_order
    elif not grounds or len(classes) > 1 or class_count > 1:
        example = min(classes or areas, key=areas.__getitem__)
        raise InputError(
            f"The masks hold {_listed(areas)}; say which is which, as in "
            f"--name 'ball=#{example:06x}', and the others will be background."
        )
    log.info(
        "The masks' colours, in the order of the names: %s.",
        ", ".join(map("#{:06x}".format, classes)),
    )
    return {**legend, **{colour: label for label, colour in enumerate(classes, 1)}}


def _listed(areas: Counter[int]) -> str:
    shown = [(colour, area) for colour, area in areas.most_common(24) if colour != CLEAR]
    return ", ".join(f"#{colour:06x} ({area / areas.total():.1%})" for colour, area in shown)

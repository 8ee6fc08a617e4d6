"""Labels from boxes and crops, which hold an object and some of what is around it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edge_color.calibration.extent import core_of, is_near
from edge_color.calibration.labelled import IGNORED, LabelledPictures, check_names
from edge_color.calibration.margin_setting import nearest_distances
from edge_color.calibration.samples import Colours, pack, unpack
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.light.views import Floats, cells_of, features, on_grid
from edge_color.palette import BACKGROUND
from edge_color.pictures import find_pictures, read_picture

# These were chosen on the bounding boxes of the red-barrel set's teaching masks.
CELL = 0.1
SURROUND = 0.2
"""How far beyond a box its surroundings are sampled, as a share of its sides."""
MIN_CONTRAST = 2.0
"""An object's colour is this many times as common in the middle of its box as around it."""
MIN_OBJECT_SHARE, SAME_COLOUR = 0.15, 0.06
MAX_CROP_PIXELS, MIN_PLAIN_SHARE = 100_000, 0.7


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def window(self, grown: float = 0) -> tuple[slice, slice]:
        x, y = round(self.width * grown), round(self.height * grown)
        rows = slice(max(self.top - y, 0), max(self.top + self.height + y, 0))
        return rows, slice(max(self.left - x, 0), max(self.left + self.width + x, 0))


def _by_colour(picture: Pixels, value_of: Callable[[Floats], Any]) -> Any:
    """A value for each pixel from its features, worked out once for each distinct colour."""
    colours, where = np.unique(pack(picture, "bgr"), return_inverse=True)
    return value_of(features(unpack(colours)))[where].reshape(picture.shape[:2])


def object_in(picture: Pixels, box: Box) -> Any:
    """A mask of the pixels in the box whose colours are the object's, not its surroundings'."""
    found, window = np.zeros(picture.shape[:2], bool), box.window(SURROUND)
    y, x = np.arange(len(found))[window[0]] + 0.5, np.arange(len(found[0]))[window[1]] + 0.5
    across, down = 2 * (x - box.left) / box.width - 1, 2 * (y[:, None] - box.top) / box.height - 1
    middle = np.hypot(across, down) < 1
    if not middle.any():
        return found
    cells = _by_colour(picture[window], lambda points: cells_of(points, CELL)[0])
    inner, outer = (
        np.bincount(cells[part], minlength=cells.max() + 1) / max(part.sum(), 1)
        for part in (middle, ~middle)
    )
    own = (inner > MIN_CONTRAST * outer)[cells] & (np.abs(across) < 1) & (np.abs(down) < 1)
    # Where nothing stands out, the box lies within the object.
    found[window] = own if own[middle].mean() > MIN_OBJECT_SHARE else middle
    return found


def _parse(text: str, picture: Pixels) -> Box:
    try:
        box = Box(*map(int, text.replace(",", " ").split()))
    except (TypeError, ValueError):
        raise InputError(f"--box takes left,top,width,height in pixels, not {text!r}.") from None
    if min(box) < 0 or picture[box.window()].shape[:2] != (box.height, box.width) or 0 in box[2:]:
        raise InputError(
            f"The box {text} does not lie within the {picture.shape[1]}x{picture.shape[0]} "
            "picture; give left,top,width,height."
        )
    return box


def from_boxes(path: Path, texts: Sequence[str], names: Sequence[str]) -> LabelledPictures:
    """The rest of the picture is background, but for objects of the very same colours."""
    if len(names) not in (1, len(texts)):
        raise InputError("Give one --name for all the boxes, or one for each --box.")
    distinct = list(dict.fromkeys(names))
    check_names(distinct)
    picture = read_picture(path)
    boxes = [_parse(text, picture) for text in texts]
    objects = [object_in(picture, box) for box in boxes]
    rng = np.random.default_rng(0)
    usual = features(
        np.concatenate([core_of(Colours.of(picture[own]), 100, rng) for own in objects])
    )
    alike = _by_colour(picture, lambda points: nearest_distances(points, usual) < SAME_COLOUR)
    labels = alike * np.uint8(IGNORED)
    for box in boxes:
        labels[box.window()] = IGNORED
    for number, own in enumerate(objects):
        labels[own] = distinct.index(names[number % len(names)]) + 1
    return LabelledPictures(distinct, [(picture, labels)], [path])


def _crop_samples(path: Path) -> Colours:
    picture = read_picture(path)
    if picture.size > 3 * MAX_CROP_PIXELS:
        rgb = on_grid(picture)[16:-16, 16:-16].reshape(-1, 3)
        shades = np.median(rgb, axis=0) * np.array([[0.8], [1], [1.25]])
        if is_near(rgb, shades).mean() < MIN_PLAIN_SHARE:
            raise InputError(
                f"{path} looks like a whole scene, not a crop of one colour; add --masks or --box."
            )
        picture = on_grid(picture)[..., ::-1].astype(np.uint8)
    return Colours.of(picture[object_in(picture, Box(0, 0, *picture.shape[1::-1]))])


def samples_from_crops(folder: Path, names: Sequence[str]) -> dict[str, Colours]:
    """All the crops are of the one named class, or else each subfolder is a class."""
    if len(names) > 1:
        raise InputError("Crops take one --name; for several classes, make a subfolder for each.")
    parts: dict[str, list[Colours]] = {}
    for path in find_pictures(folder):
        if not names and path.parent == folder:
            raise InputError(
                f"Name the class of the crops in {folder} with --name, or add --masks."
            )
        name = names[0] if names else path.relative_to(folder).parts[0]
        whole = name.lower() == BACKGROUND
        own = Colours.of(read_picture(path)) if whole else _crop_samples(path)
        parts.setdefault(name, []).append(own)
    return {name: Colours.merge(own) for name, own in parts.items()}

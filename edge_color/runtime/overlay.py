"""Drawing regions, targets, zones and counts on a picture."""

import colorsys
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from edge_color.channels import Pixels
from edge_color.jit import compiled
from edge_color.runtime.labels import Box, Color, Labeller
from edge_color.targets.finder import Target
from edge_color.targets.settings import Line, Zone

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

MAX_LABELS = 50
HATCH_SPACING = 6
# All are light enough for black text.
COLORS = {
    "magenta": (255, 90, 230),
    "cyan": (40, 225, 235),
    "lime": (190, 245, 60),
    "orange": (255, 160, 50),
    "purple": (190, 140, 255),
    "yellow": (255, 235, 90),
    "green": (70, 220, 120),
    "blue": (110, 165, 255),
    "red": (255, 105, 95),
    "pink": (255, 180, 205),
    "brown": (200, 160, 115),
    "gray": (180, 180, 180),
}
WHITE, GRAY, BLACK = (255, 255, 255), (150, 150, 150), (0, 0, 0)
GOLDEN_TURN = 0.381966
ARROWS = {"left": "←", "up": "↑", "right": "→", "down": "↓"}


@lru_cache(maxsize=16)
def _colors_of(names: tuple[str, ...]) -> dict[str, Color]:
    hues = (colorsys.hsv_to_rgb(n * GOLDEN_TURN % 1, 0.65 - n % 3 / 6, 255) for n in range(999))
    spare = itertools.chain(COLORS.values(), (tuple(map(round, rgb)) for rgb in hues))
    colors: dict[str, Color] = {}
    for name in names:
        namesakes = (
            rgb for word, rgb in COLORS.items() if word in re.findall("[a-z]+", name.lower())
        )
        free = (rgb for rgb in itertools.chain(namesakes, spare) if rgb not in colors.values())
        colors[name] = next(free)
    return colors


def class_colors(names: Iterable[str]) -> dict[str, Color]:
    """An RGB colour for each name, which stays when names are appended. "red ball" gets red."""
    return dict(_colors_of(tuple(names)))


def _in_order(rgb: Color, order: str) -> Color:
    return tuple(rgb["rgb".index(channel)] for channel in order)


def _scale(image: Pixels) -> tuple[int, int]:
    """The thickness of lines and the height of text, in pixels."""
    side = np.sqrt(image.shape[0] * image.shape[1])
    return max(2, round(side / 320)), max(10, round(side / 42))


@compiled
def _tint(image: Any, runs: Any, colors: Any, thickness: int) -> None:
    """The white hatching shows a region even on an object of the tint's own colour."""
    period = HATCH_SPACING * thickness
    for run in runs:
        phase = (run.start + run.y) % period
        for x in range(run.start, run.end):
            for channel in range(3):
                tint = 255 if phase < thickness else colors[run.code - 1, channel]
                image[run.y, x, channel] = (np.int32(image[run.y, x, channel]) + tint) // 2
            phase = 0 if phase == period - 1 else phase + 1


def _draw_box(image: Pixels, xyxy: Box, thickness: int, color: Color) -> Box:
    """Draw just outside the object, with a black edge that shows on any colour. Gives its box."""
    left, top, right, bottom = xyxy
    for gap, ink in enumerate([color] * thickness + [BLACK], 1):
        cv2.rectangle(image, (left - gap, top - gap), (right + gap - 1, bottom + gap - 1), ink)
    return left - gap, top - gap, right + gap, bottom + gap


def draw_targets(
    image: Pixels, targets: Sequence[Target], colors: Mapping[str, Color], order: str = "bgr"
) -> Labeller:
    """Box each target, and label the largest with class and id, or the id alone in a crowd."""
    thickness, text_size = _scale(image)
    labeller, boxes = Labeller(image, text_size), []
    for target in targets:
        color = _in_order(colors[target.name], order)
        labeller.reserve(box := _draw_box(image, target.xyxy, thickness, color))
        boxes.append((target, box, color))
    for target, box, color in boxes[:MAX_LABELS]:
        if not labeller.beside(box, f"{target.name} {target.id}", color):
            labeller.beside(box, str(target.id), color)
    return labeller


def _draw_outline(image: Pixels, figure: Zone | Line, color: Color) -> list[Box]:
    """Returns its corners from the top down, as boxes for a label to stand against."""
    height, width = image.shape[:2]
    points = np.minimum(figure.outline(width, height), (width - 1, height - 1)).astype(np.int32)
    thickness = _scale(image)[0]
    cv2.polylines(image, [points], True, BLACK, thickness + 1, cv2.LINE_AA)
    cv2.polylines(image, [points], True, color, thickness, cv2.LINE_AA)
    return [(x, y, x, y) for y, x in sorted(points[:, ::-1].tolist())]


def _count_text(line: Line, result: "Result") -> str:
    totals: Counter[str] = Counter()
    for by_direction in result.counts[line.name].values():
        totals.update(by_direction)
    return "  ".join([line.name, *(f"{ARROWS[way]} {count}" for way, count in totals.items())])


def draw_overlay(result: "Result", zones: Sequence[Zone] = (), lines: Sequence[Line] = ()) -> None:
    """On `result.image`: tint every region, outline zones and lines, and box the targets."""
    image, order = result.image, result.output
    colors = class_colors(result.palette.names if result.palette else ())
    tints = np.array([_in_order(colors[name], order) for name in result.names], np.int32)
    _tint(image, result.regions.runs, tints.reshape(-1, 3), _scale(image)[0])
    captions: list[tuple[Zone | Line, str, Color]] = [
        *((line, _count_text(line, result), WHITE) for line in lines),
        *((zone, zone.name, GRAY if zone.ignore else WHITE) for zone in zones),
    ]
    corners = [_draw_outline(image, figure, color) for figure, _, color in captions]
    labeller = draw_targets(image, result.targets, colors, order)
    for places, (_, text, color) in zip(corners, captions, strict=True):
        any(labeller.beside(place, text, color) for place in places)

"""A picture's colours as a few hundred weighted points, with no trace of where they were."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_color.channels import Pixels, reorder
from edge_color.palette import MAX_VIEWS

Floats = NDArray[np.float64]

GRID = 96
"""Pixels are sampled on a grid of this side, which gives 46 of a target that fills 0.5%."""

# These were chosen on the tuning data that docs/light.md names, where nearby values do as well.
TOE = 32.0
BRIGHTNESS_WEIGHT = 0.7
CELL, MAX_COLOURS = 0.05, 256
COUNT_POWER = 0.4

OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])
OPPONENT[0] *= BRIGHTNESS_WEIGHT


def features(rgb: Any) -> Floats:
    """Log brightness and two log colour ratios, in which a distance is about a relative change."""
    return np.log(np.clip(rgb, 0, 255) + TOE) @ OPPONENT.T


def transform(rgb: Any, matrix: Floats) -> Floats:
    return rgb @ matrix[:, :3].T + matrix[:, 3]


def cells_of(points: Floats, side: float) -> tuple[Any, Any]:
    """The number of each point's cube in a lattice, and how many points each cube holds."""
    keys = np.floor(points / side) @ np.array([1.0, 1 << 10, 1 << 20])
    return np.unique(keys, return_inverse=True, return_counts=True)[1:]


def on_grid(rows: Pixels, order: str = "bgr") -> Floats:
    """GRID x GRID evenly spaced RGB pixels of a picture, or of GRID rows from one."""
    y, x = ((2 * np.arange(GRID) + 1) * side // (2 * GRID) for side in rows.shape[:2])
    return reorder(rows[np.ix_(y, x)], order, "rgb").astype(np.float64)


class View:
    """RGB colours, and how many pixels had each."""

    def __init__(self, rgb: Floats, counts: Any) -> None:
        self.rgb, self.shares = np.ascontiguousarray(rgb), counts / counts.sum()
        # A small object says as much about the light as a wall does, so size counts for little.
        self.weights = counts**COUNT_POWER / (counts**COUNT_POWER).sum()
        self._counts = counts

    @classmethod
    def of(cls, pixels: Floats, gains: Any = 1.0) -> "View":
        """The mean colour of each cell, in a lattice laid over the pixels times `gains`."""
        pixels = pixels.reshape(-1, 3)
        points, cell = features(pixels * gains), CELL
        while True:
            cells, counts = cells_of(points, cell)
            kept = counts >= min(2, counts.max())  # a lone pixel is noise, or an edge
            if (excess := kept.sum() / MAX_COLOURS) <= 1:
                break
            cell *= max(1.1, excess**0.5)
        sums = np.column_stack([np.bincount(cells, channel) for channel in pixels.T])
        return cls((sums / counts[:, None])[kept], counts[kept])

    @classmethod
    def from_hex(cls, counts: Mapping[str, int]) -> "View":
        rgb = np.array([list(bytes.fromhex(code[1:])) for code in counts], np.float64)
        return cls(rgb, np.array(list(counts.values())))

    def to_hex(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for colour, count in zip(self.rgb.round().astype(np.uint8), self._counts, strict=True):
            code = f"#{colour.tobytes().hex()}"
            counts[code] = counts.get(code, 0) + int(count)
        return dict(sorted(counts.items()))

    @cached_property
    def points(self) -> Floats:
        return features(self.rgb)

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.rgb + 1

    @cached_property
    def spread(self) -> Floats:
        return np.sqrt(self.weights @ (self.rgb - self.mean) ** 2) + 2

    @cached_property
    def highlight(self) -> Floats:
        """Each channel's fourth-power mean, which leans towards the brightest surfaces."""
        return (self.weights @ self.rgb**4) ** 0.25 + 1


def view_of(picture: Pixels, order: str = "bgr") -> dict[str, int]:
    """What a palette remembers of a picture."""
    return View.of(on_grid(picture, order)).to_hex()


def most_varied(views: Sequence[dict[str, int]]) -> tuple[dict[str, int], ...]:
    """As many as a palette holds, starting with the last and then the least like those taken."""
    if len(views) <= MAX_VIEWS:
        return tuple(views)
    parsed = map(View.from_hex, views)
    places = np.array([np.log([view.mean, view.highlight]).ravel() for view in parsed])
    taken, gaps = [len(views) - 1], np.full(len(views), np.inf)
    while len(taken) < MAX_VIEWS:
        gaps = np.minimum(gaps, np.linalg.norm(places - places[taken[-1]], axis=1))
        gaps[taken[-1]] = -1
        taken.append(int(gaps.argmax()))
    return tuple(views[index] for index in sorted(taken))

"""Which pixels the zones leave to search, and how much of them each class covers."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from edge_color.errors import InputError
from edge_color.targets.settings import Zone, check_figures


class Cover(NamedTuple):
    """Each class's share of the frame's pixels, and of each searched zone's."""

    frame: dict[str, float]
    zones: dict[str, dict[str, float]]


def _fill(outline: Any, height: int, width: int) -> Any:
    """The pixels whose centres lie in a polygon, by the even-odd rule."""
    flips = np.zeros((height, width + 1), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        rows = np.arange(*np.ceil(np.sort([y0, y1]) - 0.5).astype(int))
        if len(rows):
            crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
            flips[rows, np.ceil(crossings - 0.5).astype(int)] ^= True
    return np.logical_xor.accumulate(flips, axis=1)[:, :width]


class _Spans:
    """A zone's pixels as intervals along the frame's rows, laid end to end."""

    def __init__(self, inside: Any) -> None:
        self._width = inside.shape[1]
        self._edges = np.flatnonzero(np.diff(inside.ravel(), prepend=False, append=False))
        lengths = self._edges[1::2] - self._edges[::2]
        self._pixels_before = np.repeat(np.r_[0, lengths.cumsum()], 2)[1:-1]
        self.area = int(lengths.sum())

    def overlap(self, runs: Any) -> Any:
        """How many pixels of each run lie in the zone."""
        ends = runs["y"] * self._width + np.array([runs["start"], runs["end"]])
        before_start, before_end = np.interp(ends, self._edges, self._pixels_before)
        return before_end - before_start


@lru_cache(maxsize=4)
def _rasterize(zones: tuple[Zone, ...], height: int, width: int) -> tuple[Any, dict[str, _Spans]]:
    """The mask to search, and each searched zone. Ignored zones are cut out of both."""
    allowed = np.ones((height, width), bool)
    for zone in zones:
        if zone.ignore:
            allowed &= ~_fill(zone.outline(width, height), height, width)
    searched, by_name = np.zeros_like(allowed), {}
    for zone in zones:
        if not zone.ignore:
            inside = _fill(zone.outline(width, height), height, width) & allowed
            if not inside.any():
                raise InputError(f"Zone {zone.name!r} holds no pixel to search; make it larger.")
            searched |= inside
            by_name[zone.name] = _Spans(inside)
    return searched if by_name else allowed, by_name


class ZoneMap:
    """With no zone to search, the whole frame is searched, less the zones to ignore."""

    def __init__(self, zones: Iterable[Zone] = ()) -> None:
        self.zones = check_figures(zones, Zone)

    def mask(self, height: int, width: int) -> Any:
        """True for the pixels to search, or None where there are no zones."""
        return _rasterize(self.zones, height, width)[0] if self.zones else None

    def cover(self, runs: Any, names: Sequence[str], height: int, width: int) -> Cover:
        def shares(pixels: Any, total: int) -> dict[str, float]:
            sums = np.bincount(runs["code"], pixels, len(names) + 1)[1:]
            return dict(zip(names, (sums / total).tolist(), strict=True))

        searched = _rasterize(self.zones, height, width)[1] if self.zones else {}
        return Cover(
            shares(runs["end"] - runs["start"], height * width),
            {name: shares(zone.overlap(runs), zone.area) for name, zone in searched.items()},
        )

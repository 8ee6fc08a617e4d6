"""Samples as distinct colours with counts, which is all that a palette may keep of a picture."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge_color.channels import Pixels, check_order, check_pixels


def pack(pixels: Pixels, order: str = "rgb") -> NDArray[np.uint32]:
    """Each pixel as 0xRRGGBB."""
    packed = np.zeros(pixels.shape[:-1], np.uint32)
    for channel in "rgb":
        packed <<= 8
        packed |= pixels[..., order.index(channel)]
    return packed


def unpack(packed: Any) -> Pixels:
    return (np.asarray(packed, np.uint32)[..., None] >> np.array([16, 8, 0], np.uint32)).astype(
        np.uint8
    )


@dataclass(frozen=True, eq=False)
class Colours:
    packed: NDArray[np.uint32]
    """0xRRGGBB, sorted."""
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, pixels: Any, order: str = "bgr", what: str = "samples") -> "Colours":
        if not np.size(pixels):
            return NO_COLOURS
        packed = pack(check_pixels(pixels, what), check_order(order))
        return cls(*np.unique(packed, return_counts=True))

    @classmethod
    def merge(cls, parts: Iterable["Colours"]) -> "Colours":
        parts = [NO_COLOURS, *parts]
        packed, where = np.unique(np.concatenate([p.packed for p in parts]), return_inverse=True)
        counts = np.bincount(where, np.concatenate([p.counts for p in parts]))
        return cls(packed, counts.astype(np.int64))

    @classmethod
    def from_hex(cls, counts: Mapping[str, int]) -> "Colours":
        packed = np.array([int(name[1:], 16) for name in counts], np.uint32)
        return cls.merge([cls(packed, np.array(list(counts.values()), np.int64))])

    def to_hex(self) -> dict[str, int]:
        return dict(
            zip(map("#{:06x}".format, self.packed.tolist()), self.counts.tolist(), strict=True)
        )

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def rgb(self) -> Pixels:
        return unpack(self.packed)

    @property
    def swatch(self) -> str:
        """The sample nearest the mean, since the mean itself may be a colour the class lacks."""
        mean = np.average(self.rgb, axis=0, weights=self.counts)
        return f"#{self.packed[np.square(self.rgb - mean).sum(axis=1).argmin()]:06x}"

    def recounted(self, counts: NDArray[np.int64]) -> "Colours":
        return Colours(self.packed[counts > 0], counts[counts > 0])

    def mapped(self, rgb: Pixels) -> "Colours":
        """With each colour replaced by its row of `rgb`."""
        return Colours.merge([Colours(pack(rgb), self.counts)])

    def _tally(self, count: int, rng: Generator) -> NDArray[np.int64]:
        # Even steps through the sorted colours represent them better than a random draw.
        places = (np.arange(count) + rng.random()) * self.total / max(count, 1)
        drawn = np.searchsorted(self.counts.cumsum(), places, side="right")
        return np.bincount(drawn, minlength=len(self.counts))

    def draw(self, count: int, rng: Generator) -> Pixels:
        """`count` RGB pixels in proportion, shuffled."""
        return rng.permutation(np.repeat(self.rgb, self._tally(count, rng), axis=0))

    def thinned(self, limit: int, rng: Generator) -> "Colours":
        """At most `limit` distinct colours, with much the same proportions and total."""
        if len(self.packed) <= limit:
            return self
        return self.recounted(self._tally(limit, rng) * round(self.total / limit))

    def split(self, share: float, rng: Generator) -> tuple["Colours", "Colours"]:
        """Those kept, of which there is always one, and about `share` held out."""
        held = rng.binomial(self.counts, share)
        if (held == self.counts).all():
            held[0] -= 1
        return self.recounted(self.counts - held), self.recounted(held)


NO_COLOURS = Colours(np.zeros(0, np.uint32), np.zeros(0, np.int64))
Samples = Mapping[str, Colours]

"""How well a palette does on samples, and which classes colour cannot tell apart."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_color.calibration.samples import Colours, Samples
from edge_color.palette import Palette

HELD_OUT = 0.25
MAX_COLOURS = 50_000
CONFUSED = 0.4
"""Two classes that are the same confuse half or more of the smaller one's samples."""


class ClassScore(NamedTuple):
    name: str
    precision: float
    recall: float
    unclassified: float


@dataclass(frozen=True)
class Assessment:
    names: tuple[str, ...]
    counts: NDArray[np.float64]
    """Samples by true class and given class; the last column is the unclassified."""
    alike: NDArray[np.bool_]
    """For each pair of classes, whether their mean colours lie within the spread of both."""

    @classmethod
    def of(cls, palette: Palette, samples: Samples) -> "Assessment":
        side, rng = len(palette.names) + 1, np.random.default_rng(0)
        some = [samples[name].thinned(MAX_COLOURS, rng) for name in palette.names]
        rows = [np.bincount(palette.classify(c.rgb, "rgb") % side, c.counts, side) for c in some]
        drawn = np.array([c.draw(200, rng) if c.total else np.full((200, 3), np.nan) for c in some])
        means, spreads = drawn.mean(axis=1), np.linalg.norm(drawn.std(axis=1), axis=1)
        alike = np.linalg.norm(means[:, None] - means, axis=2) <= np.minimum.outer(spreads, spreads)
        return cls(palette.names, np.array(rows, np.float64), alike)

    @property
    def scores(self) -> list[ClassScore]:
        """A share is NaN where there was nothing to measure it on."""
        hits, totals = self.counts.diagonal(), self.counts.sum(axis=1)
        with np.errstate(invalid="ignore"):
            shares = hits / self.counts.sum(axis=0)[:-1], hits / totals, self.counts[:, -1] / totals
        shares[0][totals == totals.sum()] = np.nan  # no other class could have been mistaken for it
        return [ClassScore(*row) for row in zip(self.names, *shares, strict=True)]

    @property
    def unclassified(self) -> float:
        return float(self.counts[:, -1].sum() / max(self.counts.sum(), 1))

    @property
    def wrong(self) -> float:
        return float((self.counts[:, :-1].sum() - self.counts.trace()) / max(self.counts.sum(), 1))

    @property
    def warnings(self) -> list[str]:
        found = []
        for a, b in itertools.combinations(range(len(self.names)), 2):
            mixed = self.counts[a, b] + self.counts[b, a]
            if self.alike[a, b]:  # the paper's rule gives disputed colours to neither
                mixed += min(self.counts[a, -1], self.counts[b, -1])
            smaller = min(self.counts[a].sum(), self.counts[b].sum())
            if smaller and mixed > CONFUSED * max(smaller, 4):
                found.append(
                    f"{self.names[a]} and {self.names[b]} overlap: "
                    "some of their pixels cannot be told apart by colour."
                )
        return found


def overlap_warnings(palette: Palette) -> list[str]:
    """Judged on the samples that the palette keeps."""
    samples = {each.name: Colours.from_hex(each.samples) for each in palette.classes}
    return Assessment.of(palette, samples).warnings


def held_out_trial(
    teach: Callable[[Samples], Palette], samples: Samples
) -> tuple[Palette, Samples]:
    """A palette taught on most of the samples, and the rest, which it has not seen."""
    rng = np.random.default_rng(0)
    parts: dict[str, tuple[Colours, Colours]] = {
        n: c.split(HELD_OUT, rng) for n, c in samples.items()
    }
    trial = teach({name: kept for name, (kept, _) in parts.items()})
    return trial, {name: held for name, (_, held) in parts.items()}

"""Connected regions of the chosen classes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from edge_color.kernels.regions import STATS

BATCH = 1024


class Blob(NamedTuple):
    name: str
    area: int
    center: tuple[float, float]
    """x, y"""
    xyxy: tuple[int, int, int, int]
    """Left, top, right, bottom; the last two are exclusive."""


class Blobs(Sequence[Blob]):
    """Largest first. Each is made when read, so a mask of noise makes no million objects."""

    def __init__(self, stats: Any, names: Sequence[str], min_area: int = 1) -> None:
        self.names = names
        self.regions = stats
        if min_area > 1:
            self.regions = stats[: np.count_nonzero(stats["area"] >= min_area)]

    def _blobs(self, rows: Any) -> list[Blob]:
        # Plain rows and `tuple.__new__` each take half the time of the obvious way.
        names, new = self.names, tuple.__new__
        table = np.ascontiguousarray(rows).view(np.int64).reshape(-1, STATS.itemsize // 8)
        return [
            new(Blob, (names[code - 1], area, (x / area, y / area), (left, top, right, bottom)))
            for code, area, x, y, left, top, right, bottom in table.tolist()
        ]

    def __len__(self) -> int:
        return len(self.regions)

    @overload
    def __getitem__(self, index: int) -> Blob: ...
    @overload
    def __getitem__(self, index: slice) -> list[Blob]: ...
    def __getitem__(self, index: int | slice) -> Blob | list[Blob]:
        if isinstance(index, slice):
            return self._blobs(self.regions[index])
        return self._blobs(self.regions[[index]])[0]

    def __iter__(self) -> Iterator[Blob]:
        for start in range(0, len(self), BATCH):
            yield from self._blobs(self.regions[start : start + BATCH])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 20 else f"{self[:20]} and {len(self) - 20} more"

"""Which pixels of a frame the pass classifies."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from edge_color.kernels.matches import pack_bits


@dataclass(frozen=True, eq=False)
class SearchArea:
    bits: Any
    """One for each pixel, or a single row that serves for all."""

    @classmethod
    def of(cls, mask: Any) -> "SearchArea":
        return cls(pack_bits(mask))


@lru_cache(maxsize=64)
def whole_frame(width: int) -> SearchArea:
    return SearchArea.of(np.ones((1, width), bool))

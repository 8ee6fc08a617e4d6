"""Rows and thumbnails of a frame, for the order and light estimators."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edge_color.channels import Pixels
from edge_color.formats import YUV
from edge_color.jit import compiled
from edge_color.kernels.frame import Frame
from edge_color.kernels.pixels import tap

if TYPE_CHECKING:
    from edge_color.kernels.backend import Backend

ROW_TAPS, COLUMN_TAPS = 2, 4  # A thumbnail's pixel is the mean of a grid of this many.


class Sampler(NamedTuple):
    """A `FrameSampler` for a frame that this backend can read."""

    backend: "Backend"
    frame: Frame

    @property
    def is_yuv(self) -> bool:
        return self.frame.layout.packing.encoding == YUV

    def thumbnail(self, size: int) -> Callable[[], Pixels]:
        picked = self.backend.sample(self.frame, size * ROW_TAPS, size * COLUMN_TAPS)
        return partial(_shrink, picked, size)

    def rows(self, count: int) -> Pixels:
        return self.backend.sample(self.frame, count, self.frame.layout.width)


@compiled
def _shrink(rows: Any, size: int) -> Any:
    # Unsigned indices spare numba's check for negative ones.
    columns = np.empty((size, COLUMN_TAPS), np.uint32)
    for index in range(columns.size):
        column = tap(index, columns.size, rows.shape[1])
        columns[index // COLUMN_TAPS, index % COLUMN_TAPS] = column
    thumbnail, count = np.empty((size, size, 3), np.uint8), ROW_TAPS * COLUMN_TAPS
    for i in range(size):
        for j in range(size):
            a = b = c = count // 2
            for down in range(ROW_TAPS):
                for across in range(COLUMN_TAPS):
                    y, x = i * ROW_TAPS + down, columns[j, across]
                    a, b, c = a + rows[y, x, 0], b + rows[y, x, 1], c + rows[y, x, 2]
            thumbnail[i, j, 0] = a // count
            thumbnail[i, j, 1] = b // count
            thumbnail[i, j, 2] = c // count
    return thumbnail

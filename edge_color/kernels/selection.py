"""The chosen classes of a palette, with the tables by which the pass finds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge_color.channels import permutation
from edge_color.formats import YUV, Layout, Packing
from edge_color.kernels.bands import SINGLE_THREAD
from edge_color.kernels.bounds import RGB_MEASURES, YUV_MEASURES
from edge_color.kernels.frame import Frame
from edge_color.kernels.fused import PassOptions, fused_pass
from edge_color.kernels.search import whole_frame
from edge_color.kernels.table import TABLE_ORDER, Table, classify_all
from edge_color.palette import NO_CORRECTION, Palette


class Selection:
    """`correction` is the map that undoes a change of light before a colour is classified."""

    def __init__(
        self, palette: Palette, names: Sequence[str], correction: Any = NO_CORRECTION
    ) -> None:
        self.palette, self._correction = palette, correction.tobytes()
        labels = sorted({palette.index(name) for name in names})
        self.names = tuple(palette.names[label] for label in labels)
        code_of_label = np.zeros(len(palette.names) + 1, np.uint8)
        code_of_label[labels] = range(1, len(labels) + 1)
        self._bits, self._codes = classify_all(palette.geometry(), correction, code_of_label)
        self._tables: dict[tuple[str, tuple[int, ...] | None], Table] = {}
        self._relit: list[Selection] = []

    def table(self, order: str, yuv: tuple[int, ...] | None = None) -> Table:
        """For pixels in this order, or for YUV that these weights would decode to this order."""
        if (table := self._tables.get((order, yuv))) is None:
            if yuv:
                table = _index_by_yuv(self.table(order), yuv)
            else:
                places = permutation(TABLE_ORDER, order)
                table = Table.of(self._bits, self._codes, places, RGB_MEASURES)
            self._tables[order, yuv] = table
        return table

    def take_over_from(self, other: "Selection") -> None:
        """Prepare now the tables that `other` has needed, so that no frame waits for them."""
        for each in (other, *other._relit):
            for key in list(each._tables):
                self.table(*key)

    def under(self, correction: Any) -> "Selection":
        """The same classes under another correction.

        The last two are kept, so one can be in use while the next is built on another thread.
        """
        wanted = correction.tobytes()
        for each in (self, *self._relit):
            if each._correction == wanted:
                return each
        new = Selection(self.palette, self.names, correction)
        new.take_over_from(self)
        self._relit = [*self._relit[-1:], new]
        return new


def _index_by_yuv(table: Table, weights: tuple[int, ...]) -> Table:
    """Run the pass over a frame of every YUV colour: its result is the new table.

    The frame has a row for each U and V, along which Y rises and chroma stays.
    """
    levels, height = np.arange(256, dtype=np.uint8), 256 * 256
    planes = np.broadcast_to(levels, (height, 256)), np.tile(levels, 256), levels.repeat(256)
    layout = Layout(Packing(YUV, (0, 1, 2), (0, 0, 0), (1, 0, 0), x_shift=1), height, 256, weights)
    frame = Frame(layout, tuple(plane.reshape(height, -1) for plane in planes))
    # Only a pass that makes a picture decodes. All its rows are written to one place.
    unread = np.ndarray((height, 256, 3), np.uint8, np.empty(256 * 3, np.uint8), strides=(0, 3, 1))
    found = fused_pass(SINGLE_THREAD, frame, table, PassOptions(), whole_frame(256).bits, unread)
    return Table.of(found.bits.view(np.uint8).ravel(), found.codes.ravel(), (0, 1, 2), YUV_MEASURES)

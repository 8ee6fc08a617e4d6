"""What `Pipeline.process` returns."""

from typing import Any

import numpy as np

from edge_color.kernels.job import Planes, Selection
from edge_color.order.state import OrderEstimate, OrderState
from edge_color.runtime.blobs import Blobs


class Result:
    """One frame's outcome. Its arrays are its own, but for an image written to `out=`."""

    image: Any
    """H x W x 3, corrected and painted."""
    mask: Any
    """H x W uint8: 255 where a chosen class is and 0 elsewhere."""
    output: str
    """The order of `image`."""
    order: str
    """The order that the frame was taken to be in."""
    estimate: OrderEstimate | None
    """The order model's latest word, or None where the order was stated."""

    def __init__(
        self,
        planes: Planes,
        state: OrderState,
        selection: Selection | None,
        min_area: int,
        backend: Any,
    ) -> None:
        self.image, self.mask, self._codes = planes
        self.order, self.estimate, self.order_state = state.order, state.estimate, state
        self._selection, self._min_area, self._backend = selection, min_area, backend
        self._labels: Any = None
        self._blobs: Blobs | None = None

    @property
    def near_gray(self) -> bool:
        return self.order_state.near_gray

    @property
    def labels(self) -> Any:
        """H x W int16: an index into `palette.names` where the mask is set, and -1 elsewhere."""
        if self._labels is None:
            table = self._selection.label_of_code if self._selection else np.full(256, -1, np.int16)
            self._labels = self._backend.look_up(table, self._codes)
        return self._labels

    @property
    def blobs(self) -> Blobs:
        """The 8-connected regions of each chosen class, largest first."""
        if self._blobs is None:
            names = self._selection.names if self._selection else ()
            self._blobs = Blobs(self._backend.to_host(self._codes), names, self._min_area)
        return self._blobs

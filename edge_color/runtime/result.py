"""What `Pipeline.process` returns."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from edge_color.errors import InputError
from edge_color.kernels.matches import HostMatches, Matches
from edge_color.kernels.regions import Regions, find_regions
from edge_color.light.correction import Light
from edge_color.order.state import OrderEstimate, OrderState
from edge_color.palette import Palette
from edge_color.runtime.blobs import Blobs

if TYPE_CHECKING:
    from edge_color.targets.finder import Targets
    from edge_color.targets.lines import Counts
    from edge_color.targets.settings import Zone
    from edge_color.targets.zones import Cover


@dataclass(eq=False)
class Result:
    """One frame's outcome. Its arrays are its own, but for an image written to `out=`."""

    image: Any = field(repr=False)
    """H x W x 3, corrected and painted; None with `image=False`."""
    output: str
    """The order of `image`."""
    paint: str
    """The paint mode in force, which is "none" where there is nothing to paint."""
    size: tuple[int, int]
    """Width and height."""
    order_state: OrderState
    light: Light
    names: tuple[str, ...]
    """The chosen classes."""
    palette: Palette | None
    matches: Matches = field(repr=False)
    min_area: int = field(repr=False)
    zones: "tuple[Zone, ...]" = field(repr=False)
    tracked: "Targets | None" = field(default=None, repr=False)
    """The targets, or None where they were not asked for."""

    @property
    def order(self) -> str:
        """The order that the frame was taken to be in."""
        return self.order_state.order

    @property
    def estimate(self) -> OrderEstimate | None:
        """The latest estimate of the order, or None where the order was stated."""
        return self.order_state.estimate

    @property
    def near_gray(self) -> bool:
        return self.order_state.near_gray

    @cached_property
    def mask(self) -> Any:
        """H x W uint8: 255 where a chosen class is and 0 elsewhere."""
        return self.matches.mask()

    @cached_property
    def labels(self) -> Any:
        """H x W int16: an index into `palette.names` where the mask is set, and -1 elsewhere."""
        labels = [-1, *map(self.palette.index, self.names)] if self.palette else [-1]
        table = np.pad(np.array(labels, np.int16), (0, 256 - len(labels)), "edge")
        return self.matches.look_up(table)

    @cached_property
    def regions(self) -> Regions:
        """Every region and run, as arrays with named fields, whatever `min_area` is."""
        return find_regions(self.matches.runs())

    @cached_property
    def blobs(self) -> Blobs:
        """The 8-connected regions of each chosen class, largest first."""
        return Blobs(self.regions.stats, self.names, self.min_area)

    @property
    def found(self) -> bool:
        """Whether any pixel is in a chosen class."""
        return len(self.regions.runs) > 0

    @property
    def targets(self) -> "Targets":
        if self.tracked is None:
            raise InputError("Targets were not asked for; pass targets=True to Pipeline.")
        return self.tracked

    @property
    def counts(self) -> "Counts":
        """For each line, class and direction, the targets that have crossed so far."""
        return self.targets.counts

    @property
    def cover(self) -> dict[str, float]:
        """Each chosen class's share of the frame."""
        return self._cover.frame

    @property
    def zone_cover(self) -> dict[str, dict[str, float]]:
        """For each searched zone, each chosen class's share of it."""
        return self._cover.zones

    @cached_property
    def _cover(self) -> "Cover":
        from edge_color.targets.zones import ZoneMap

        return ZoneMap(self.zones).cover(self.regions.runs, self.names, *self.size[::-1])

    @property
    def nbytes(self) -> int:
        """The memory that it holds before any attribute is read."""
        return self.matches.nbytes + (0 if self.image is None else 3 * self.size[0] * self.size[1])

    def __getstate__(self) -> dict[str, Any]:
        """A GPU frame's result is copied to the host."""
        if isinstance(self.matches, HostMatches):
            return vars(self)
        from numba import cuda

        state = {each.name: getattr(self, each.name) for each in fields(self)}
        image = None if self.image is None else cuda.as_cuda_array(self.image).copy_to_host()
        return state | {"image": image, "matches": self.matches.on_host()}

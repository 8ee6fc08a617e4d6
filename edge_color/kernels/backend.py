"""What a backend provides, and the one sequence of pass, median and paint that all of them run."""

from functools import cache
from typing import Any, NamedTuple, Protocol

from edge_color.channels import Pixels, permutation
from edge_color.kernels.frame import Frame
from edge_color.kernels.fused import PassOptions
from edge_color.kernels.matches import Matches
from edge_color.kernels.search import SearchArea, whole_frame
from edge_color.kernels.selection import Selection
from edge_color.kernels.table import EMPTY_TABLE, Table

# Whether other pixels are kept, and whether chosen pixels are filled with white.
PAINTS = {
    "white": (-1, -1),
    "keep": (0, 0),
    "mask": (0, -1),
    "overlay": (-1, 0),  # It is drawn afterwards.
    "none": (-1, 0),
}


class Job(NamedTuple):
    """What to do with a frame."""

    selection: Selection | None = None
    order: str = "bgr"
    output: str = "bgr"
    image: bool = True
    paint: str = "white"
    median: int = 0
    search: SearchArea | None = None

    @property
    def table(self) -> Table:
        return self.selection.table(self.order) if self.selection else EMPTY_TABLE


class Backend(Protocol):
    """Between `load` and `deliver`, frames, images and matches are in the backend's own forms."""

    name: str

    def load(self, frame: Frame) -> Any: ...

    def classify(
        self, frame: Any, job: Job, options: PassOptions, search: SearchArea, out: Any
    ) -> tuple[Any, Any]:
        """The fused pass. It gives the image, or None if the job wants none, and the matches."""

    def median(self, matches: Any, size: int, search: SearchArea) -> Any: ...

    def paint(self, image: Any, matches: Any, paint: tuple[int, int]) -> None: ...

    def deliver(self, frame: Any, image: Any, matches: Any, out: Any) -> tuple[Any, Matches]:
        """The results, in the kind of memory that the frame came in."""

    def sample(self, frame: Frame, rows: int, columns: int) -> Pixels:
        """A host copy of evenly spread rows: whole, or just `columns` evenly spread pixels."""

    def synchronize(self) -> None:
        """Wait for all its work, so that it can be timed."""

    def close(self) -> None: ...


@cache
def _options(order: str, output: str, paint: str) -> PassOptions:
    return PassOptions(permutation(order, output), PAINTS[paint])


def run_job(backend: Backend, frame: Frame, job: Job, out: Any = None) -> tuple[Any, Matches]:
    """The image, which is `out` if that is given, and the matches."""
    search, loaded = job.search or whole_frame(frame.layout.width), backend.load(frame)
    # After a median, painting must wait for the cleaned mask.
    paints_at_once = job.selection is not None and not job.median
    options = _options(job.order, job.output, job.paint if paints_at_once else "none")
    image, matches = backend.classify(loaded, job, options, search, out)
    if job.selection and job.median:
        matches = backend.median(matches, job.median, search)
        if image is not None and PAINTS[job.paint] != PAINTS["none"]:
            backend.paint(image, matches, PAINTS[job.paint])
    return backend.deliver(loaded, image, matches, out)

"""Pipeline: order correction and the colour filter, a frame at a time."""

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from edge_color.channels import check_order
from edge_color.errors import InputError
from edge_color.files import PathLike
from edge_color.formats import PixelFormat
from edge_color.kernels.backend import Job
from edge_color.kernels.frame import Frame
from edge_color.light.correction import FIXED
from edge_color.palette import Palette
from edge_color.runtime.devices import Backends
from edge_color.runtime.frames import as_frame, can_write_directly, check_out
from edge_color.runtime.layout_check import LayoutCheck
from edge_color.runtime.result import Result
from edge_color.runtime.settings import Settings, check_count, check_median, check_model
from edge_color.runtime.stages import StageBuilder
from edge_color.threads import fork_safe_lock

if TYPE_CHECKING:
    from edge_color.targets.settings import Line, TargetSettings, Zone

Filter = str | Iterable[str] | None


class Pipeline:
    """Corrects a stream's channel order and finds the chosen colour classes in every pixel.

    Use one for each camera. Its methods may be called from any thread.

    Args:
        filter: A class name or `#rrggbb`, several, or None for order correction alone.
        palette: A Palette, a file or a built-in name. By default, the built-in one with `filter`.
        order: What arrives: "auto" (RGB or BGR), "any" (all six) or one of the six.
        assume: What holds until another order is sure. By default, what the frame's format says.
        output: The order that leaves.
        format: The layout of arrays, such as bgrx, i420, nv12 or yuyv. By default, BGR or BGRX.
        yuv_matrix: "bt601" or "bt709", for YUV frames that do not say.
        yuv_range: "limited" or "full", likewise.
        model: An ONNX file from `edge-color train`, in place of the shipped model.
        device: "auto", "cpu" or "cuda".
        paint: "white", "keep", "mask", "overlay" or "none".
        median: The odd side of a median filter on the mask, or 0 for none.
        min_area: The smallest blob or target reported, in pixels.
        threads: The most CPU threads that one frame may use.
        image: False makes no picture, which is faster where only masks or blobs are read.
        fingerprint: Whether the last decoder's fingerprint counts as evidence of the order.
        light: "follow" undoes changes of light, "each" judges every frame alone, or "fixed".
        targets: True or a TargetSettings, to join regions into objects and track them.
        zones: Areas to search or to ignore.
        lines: Lines at which targets are counted.
    """

    def __init__(
        self,
        filter: Filter = None,
        palette: Palette | PathLike | None = None,
        order: str = "auto",
        *,
        assume: str | None = None,
        output: str = "bgr",
        format: str | None = None,
        yuv_matrix: str = "bt601",
        yuv_range: str = "limited",
        model: PathLike | None = None,
        device: str = "auto",
        paint: str = "white",
        median: int | None = 0,
        min_area: int = 1,
        threads: int | None = None,
        image: bool = True,
        fingerprint: bool = True,
        light: str = "follow",
        targets: "TargetSettings | bool" = False,
        zones: "Iterable[Zone]" = (),
        lines: "Iterable[Line]" = (),
    ) -> None:
        self.format = PixelFormat(format, yuv_matrix, yuv_range)
        self.output = check_order(output, "output")
        self._assume = None if assume is None else check_order(assume, "assume")
        self._median = check_median(median)
        self._builder = StageBuilder(check_model(model), device, check_count(min_area, "min_area"))
        self._backends = Backends(
            device, None if threads is None else check_count(threads, "threads")
        )
        self._layout_check, self._light, self._closed = LayoutCheck(self.format), FIXED, False
        # One lock orders changes of settings; the other guards what lasts from frame to frame.
        self._configuring, self._stepping = fork_safe_lock(), fork_safe_lock()
        settings = Settings().changed(
            filter=filter,
            palette=palette,
            paint=paint,
            order=order,
            image=image,
            fingerprint=fingerprint,
            light=light,
            targets=targets,
            zones=zones,
            lines=lines,
        )
        self._stages = self._builder.build(settings, self._assume or self.format.order)

    @property
    def filter(self) -> tuple[str, ...]:
        selection = self._stages.selection
        return selection.names if selection else ()

    @filter.setter
    def filter(self, names: Filter) -> None:
        self.configure(filter=names)

    @property
    def palette(self) -> Palette | None:
        stages = self._stages
        return stages.selection.palette if stages.selection else stages.settings.palette

    @palette.setter
    def palette(self, palette: Palette | PathLike | None) -> None:
        self.configure(palette=palette)

    @property
    def paint(self) -> str:
        return self._stages.settings.paint

    @property
    def order(self) -> str:
        """As it was asked for, such as "auto". A result tells which order is in force."""
        return self._stages.settings.order

    @property
    def assume(self) -> str:
        return self._stages.assumed

    @property
    def light(self) -> str:
        return self._stages.settings.light

    @property
    def targets(self) -> "TargetSettings | None":
        finder = self._stages.finder
        return finder.settings if finder else None

    @property
    def zones(self) -> "tuple[Zone, ...]":
        return self._stages.settings.zones

    @property
    def lines(self) -> "tuple[Line, ...]":
        return self._stages.settings.lines

    def configure(self, **changes: Any) -> None:
        """Change settings while frames flow. A frame sees all of the change or none of it.

        It takes filter, palette, paint, order, image, fingerprint, light, targets, zones and lines.
        """
        with self._configuring:
            self._rebuild(self._stages.settings.changed(**changes), self.assume)

    def _rebuild(self, settings: Settings, assumed: str) -> None:
        self._check_open()
        old = self._stages
        new = self._builder.rebuild(old, settings, assumed)
        if new.follower is old.follower:
            new.selection_under(self._light)  # Its tables are built here, not in the next frame.
        with self._stepping:
            self._stages = new
        for before, after in (old.monitor, new.monitor), (old.follower, new.follower):
            if before is not after:
                before.close()

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("This pipeline is closed; make a new one.")

    def _accept(self, given: Any) -> Frame:
        """PIL images and video frames say their own order, which is then the one to assume."""
        self._check_open()
        frame, own_order = as_frame(given, self.format)
        if self._assume is None and own_order != self._stages.assumed:
            with self._configuring:
                self._rebuild(self._stages.settings, own_order)
        return frame

    def prime(self, frames: Iterable[Any]) -> None:
        """Settle the order before processing, from a few frames spread over a recording."""
        rest = iter(frames)
        first = [self._accept(each) for each in itertools.islice(rest, 1)]
        every = itertools.chain(first, (as_frame(each, self.format)[0] for each in rest))
        with self._stepping:
            self._stages.monitor.prime(map(self._backends.sampler, every))

    def process(self, frame: Any, out: Any = None, time: float | None = None) -> Result:
        """Correct and filter one frame.

        The image goes to `out`, which may be the frame itself. `time` is in seconds, for targets.
        """
        frame = self._accept(frame)
        sampler, (_, height, width, _) = self._backends.sampler(frame), frame.layout
        with self._stepping:
            stages = self._stages
            target = _target(stages.settings, frame, out)
            search = stages.search(height, width) if stages.search else None
            self._layout_check.step(frame)
            state = stages.monitor.step(sampler)
            light = self._light = stages.follower.step(sampler, state.order, stages.selection_under)
        settings, selection = stages.settings, stages.selection_under(light)
        paint = settings.paint if selection or settings.draws_overlay else "none"
        job = Job(selection, state.order, self.output, settings.image, paint, self._median, search)
        image, matches = self._backends.run(frame, job, target)
        result = Result(
            image=image,
            output=self.output,
            paint=paint,
            size=(width, height),
            order_state=state,
            light=light,
            names=selection.names if selection else (),
            palette=selection.palette if selection else None,
            matches=matches,
            min_area=self._builder.min_area,
            zones=settings.zones,
        )
        if stages.finder:
            regions = result.regions
            with self._stepping:
                result.tracked = stages.finder.step(regions, result.names, height, width, time)
        if settings.draws_overlay:
            from edge_color.runtime.overlay import draw_overlay  # Only this mode needs OpenCV.

            draw_overlay(result, settings.zones, settings.lines)
        if target is not out:
            out[...], result.image = result.image, out
        return result

    def convert(self, frame: Any, order: str | None = None) -> Any:
        """The frame unpainted in the output order, read as `order` or else as assumed."""
        self._check_open()
        frame, own_order = as_frame(frame, self.format)
        order = check_order(order or self._assume or own_order)
        return self._backends.run(frame, Job(None, order, self.output))[0]

    def reset_counts(self) -> None:
        """Set every line's counts to zero."""
        with self._stepping:
            if finder := self._stages.finder:
                finder.reset_counts()

    def close(self) -> None:
        with self._configuring, self._stepping:
            if not self._closed:
                self._closed = True
                self._stages.monitor.close()
                self._stages.follower.close()
                self._backends.close()

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _target(settings: Settings, frame: Frame, out: Any) -> Any:
    """Where the pass writes the image: `out`, or None if that needs a buffer of its own."""
    if frame.on_gpu and settings.draws_overlay:
        raise InputError('paint="overlay" draws on the host; choose another for GPU arrays.')
    if out is None:
        return None
    if not settings.image:
        raise InputError("With image=False there is no picture to write to out; leave one out.")
    check_out(out, frame)
    if settings.draws_overlay and not out.flags.c_contiguous:  # OpenCV cannot draw on it.
        return None
    return out if can_write_directly(out, frame) else None

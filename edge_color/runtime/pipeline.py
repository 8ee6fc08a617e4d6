"""Pipeline: order correction and the colour filter, a frame at a time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from edge_color.channels import (
    NV12,
    ORDERS,
    YUYV,
    Layout,
    PixelFormat,
    Pixels,
    check_order,
    permutation,
)
from edge_color.errors import InputError
from edge_color.files import PathLike
from edge_color.kernels.job import PAINTS, Job, Selection
from edge_color.kernels.pixels import MAX_MEDIAN
from edge_color.order.classifier import TWO_ORDERS
from edge_color.order.monitor import FixedOrder, OrderMonitor
from edge_color.palette import Palette
from edge_color.runtime.devices import Backends, open_classifier
from edge_color.runtime.frames import can_write_directly, check_out, is_on_gpu, layout_of
from edge_color.runtime.result import Result
from edge_color.threads import fork_safe_lock

Filter = str | Iterable[str] | None
_UNCHANGED: Any = object()


class _Sampler:
    def __init__(self, backend: Any, loaded: Any, layout: Layout) -> None:
        self._backend, self._loaded, self._layout = backend, loaded, layout
        self.is_yuv = layout.kind in (NV12, YUYV)

    def thumbnail(self, size: int) -> Callable[[], Pixels]:
        return self._backend.sample(self._loaded, self._layout, size)

    def rows(self, count: int) -> Pixels:
        planes = self._backend.run(self._loaded, self._layout, (0, 1, 2), Job(None), None)
        rows = (2 * np.arange(count) + 1) * self._layout.height // (2 * count)
        return self._backend.to_host(planes.image)[rows]


class Pipeline:
    """Corrects a stream's channel order and finds the chosen colour classes in every pixel.

    Use one for each camera. Its methods may be called from any thread.

    Args:
        filter: A class name, several, or None for order correction alone.
        palette: A Palette, a file or a built-in name. By default, the built-in one with `filter`.
        order: What arrives: "auto" (RGB or BGR), "any" (all six) or one of the six.
        assume: What holds until another order is sure. By default BGR, or what `format` says.
        output: The order that leaves.
        format: bgr, rgb, bgra, bgrx, rgba, rgbx, nv12 or yuyv. By default, as the shape says.
        model: An ONNX file from `edge-color train`, in place of the shipped model.
        device: "auto", "cpu" or "cuda".
        paint: "white", "keep", "mask", "overlay" or "none".
        median: The odd side of a median filter on the mask, or 0 for none.
        min_area: The smallest blob reported, in pixels.
        threads: The most CPU threads that one frame may use.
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
    ) -> None:
        self._image, self._fingerprint = image, fingerprint
        self._format = PixelFormat(format and format.lower(), yuv_matrix, yuv_range)
        self.assume = check_order(assume or self._format.order or "bgr", "assume")
        self.output = check_order(output, "output")
        median = median or 0
        if median not in (0, *range(1, MAX_MEDIAN + 1, 2)):
            raise InputError(f"median must be 0 or odd and at most {MAX_MEDIAN}, not {median!r}.")
        if not (isinstance(min_area, int | np.integer) and min_area >= 0):
            raise InputError(f"min_area must be a whole number of pixels, not {min_area!r}.")
        self._min_area, self._model, self._device = min_area, model, device
        self._shuffles = {order: permutation(order, self.output) for order in ORDERS}
        self._backends = Backends(device, threads)
        self._changing, self._watching = fork_safe_lock(), fork_safe_lock()
        self._closed = False
        self._job = Job(None, median=int(median) if median > 1 else 0)
        self._taught: Palette | None = None
        self._watch: OrderMonitor | FixedOrder = FixedOrder(self.assume)
        self._order = self.assume
        self.configure(filter=filter, palette=palette, paint=paint, order=order)

    @property
    def filter(self) -> tuple[str, ...]:
        return self._job.selection.names if self._job.selection else ()

    @filter.setter
    def filter(self, names: Filter) -> None:
        self.configure(filter=names)

    @property
    def palette(self) -> Palette | None:
        return self._job.selection.palette if self._job.selection else self._taught

    @palette.setter
    def palette(self, palette: Palette | PathLike | None) -> None:
        self.configure(palette=palette)

    @property
    def paint(self) -> str:
        return self._job.paint

    @property
    def order(self) -> str:
        """As it was asked for, such as "auto". A result tells which order is in force."""
        return self._order

    def configure(
        self,
        *,
        filter: Filter = _UNCHANGED,
        palette: Palette | PathLike | None = _UNCHANGED,
        paint: str = _UNCHANGED,
        order: str = _UNCHANGED,
    ) -> None:
        """Change settings while frames flow. A frame sees the old filter and palette or the new."""
        with self._changing:
            job, taught = self._job, self._taught
            if palette is not _UNCHANGED:
                ready = palette is None or isinstance(palette, Palette)
                taught = palette if ready else Palette.load(palette)  # type: ignore[assignment, arg-type]
            if filter is not _UNCHANGED or palette is not _UNCHANGED:
                names = self.filter if filter is _UNCHANGED else filter
                job = replace(job, selection=self._select(names, taught))
            if paint is not _UNCHANGED:
                if paint not in PAINTS:
                    raise InputError(f"paint must be one of {', '.join(PAINTS)}, not {paint!r}.")
                job = replace(job, paint=paint)
            if order is not _UNCHANGED and order != self._order:
                watch = self._open_watch(order)
                with self._watching:
                    watch, self._watch, self._order = self._watch, watch, order
                watch.close()
            self._job, self._taught = job, taught

    def _select(self, filter: Filter, palette: Palette | None) -> Selection | None:
        names = [filter] if isinstance(filter, str) else list(filter or ())
        if not names:
            return None
        return Selection(palette or Palette.built_in_with(names[0]), names, self.output)

    def _open_watch(self, order: str) -> OrderMonitor | FixedOrder:
        if order not in ("auto", "any"):
            return FixedOrder(check_order(order, 'order, if not "auto" or "any",'))
        if order == "auto" and self.assume not in TWO_ORDERS:
            raise InputError(
                f'order="auto" knows only rgb and bgr; use "any" to assume {self.assume}.'
            )
        return OrderMonitor(
            open_classifier(self._model, order == "any", self._device),
            self.assume,
            self._fingerprint,
        )

    def _load(self, frame: Any, job: Job) -> tuple[Any, Any, Layout]:
        if self._closed:
            raise InputError("This pipeline is closed; make a new one.")
        if hasattr(frame, "to_ndarray"):
            frame = frame.to_ndarray(format="bgr24")
        layout = layout_of(frame, self._format)
        if not is_on_gpu(frame):
            backend = self._backends.for_host_array(
                layout, lambda on: on.run(on.load(frame, layout), layout, (0, 1, 2), job, None)
            )
        elif job.paint == "overlay":
            raise InputError('paint="overlay" draws on the host; choose another for GPU arrays.')
        else:
            backend = self._backends.for_gpu_array()
        return backend, backend.load(frame, layout), layout

    def prime(self, frames: Iterable[Any]) -> None:
        """Settle the order before processing, from a few frames spread over a recording."""
        samplers = (_Sampler(*self._load(frame, self._job)) for frame in frames)
        with self._watching:
            self._watch.prime(samplers)

    def process(self, frame: Any, out: Any = None, time: float | None = None) -> Result:
        """Correct and filter one frame. The image goes to `out`, which may be the frame itself."""
        job = self._job
        backend, loaded, layout = self._load(frame, job)
        target = out
        if out is not None:
            check_out(out, frame, layout)
            if isinstance(out, np.ndarray) and not can_write_directly(out, frame, layout):
                target = None
        with self._watching:
            verdict = self._watch.step(_Sampler(backend, loaded, layout))
        planes = backend.run(loaded, layout, self._shuffles[verdict.order], job, target)
        result = Result(planes, verdict, job.selection, self._min_area, backend)
        result.output = self.output
        if not self._image:
            result.image = None
        elif job.paint == "overlay" and job.selection:
            from edge_color.runtime.overlay import draw_overlay  # only this mode needs OpenCV

            draw_overlay(result, self.output)
        if target is not out:
            out[...], result.image = result.image, out
        return result

    def convert(self, frame: Any, order: str | None = None) -> Any:
        """The frame unpainted in the output order, read as `order` or else as assumed."""
        backend, loaded, layout = self._load(frame, Job(None))
        shuffle = self._shuffles[check_order(order or self.assume)]
        return backend.run(loaded, layout, shuffle, Job(None), None).image

    def close(self) -> None:
        with self._watching:
            if not self._closed:
                self._closed = True
                self._watch.close()
                self._backends.close()

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

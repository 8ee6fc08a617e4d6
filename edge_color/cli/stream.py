import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_color.cli.options import DEMO_FRAMES, choose_source, class_names
from edge_color.cli.stream_options import TARGET_FILTERS, StreamOptions
from edge_color.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from edge_color.runtime.pipeline import Pipeline
    from edge_color.video.frame import Sink, Source
    from edge_color.video.loop import Meter
    from edge_color.video.outputs import Destination, Writer

log = logging.getLogger(__name__)

SEGMENT_SECONDS = 600
PALETTE, CONFIG = ".json", ".toml"


@wraps(StreamOptions, assigned=("__doc__", "__annotations__"), updated=())
def stream(**typed: Any) -> None:
    """Typer reads the options and the help from the fields and docstring of StreamOptions."""
    with ExitStack() as stack:
        with _no_garbage_collection():
            run = _prepare(_settle(StreamOptions(**typed)), stack)
        run()


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Start-up makes many lasting objects. Searching them would slow it, and later stall frames."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


@contextmanager
def _loading_order_model(options: StreamOptions) -> Iterator[None]:
    """It loads on another core during the block. The pipeline reports any fault in it later."""
    with ThreadPoolExecutor(1) as pool:
        if (order := options.order.lower()) in ("auto", "any"):
            from edge_color.inference.model import model_path
            from edge_color.inference.onnx_runner import shared_runner

            pool.submit(shared_runner, model_path(options.model, order == "any"))
        yield


def _prepare(options: StreamOptions, stack: ExitStack) -> Callable[[], None]:
    """Open the source, the pipeline and the outputs, and give the call that runs them."""
    with _loading_order_model(options):
        from edge_color.cli.running import run_in_terminal
        from edge_color.video.loop import Meter

        destinations, saved = _destinations(options)
        source = _open_source(options, destinations)
    writer, meter, frames = _writer(options, source), Meter(), options.frames
    if any(each.is_one_picture for each in destinations) and _is_picture(options.source):
        frames = 1  # of an animation, the first
    pipeline = stack.enter_context(_open_pipeline(options, source))
    sinks: list[Sink] = [*writer.open(destinations, frames)]
    viewers = _open_window(options, source, linger=not sinks and source.count == 1)
    if options.serve:
        from edge_color.video.player import playable

        if all(each.scheme for each in destinations):  # a file would grow for ever
            source = playable(source)
        viewers.append(_open_studio(options, source, pipeline, meter, writer, saved))
    pictures = [each for each in destinations if each.option == "output"]
    pipeline.configure(image=bool(pictures or viewers))
    # A recording runs as fast as it can, unless it is there to be watched.
    is_watched = options.serve or (viewers and not sinks) or any(each.scheme for each in pictures)
    paced = bool(is_watched) and options.source != "-"
    return partial(run_in_terminal, source, pipeline, meter, [*sinks, *viewers], frames, paced)


def _is_picture(text: str | None) -> bool:
    from edge_color.pictures import is_picture

    return bool(text) and is_picture(Path(str(text)))


def _settle(options: StreamOptions) -> StreamOptions:
    """Add the config file's options, and let none be ignored in silence."""
    from_file = {}
    if options.config:
        from edge_color.cli.config import config_options

        from_file = config_options(options.context, options.config)
        options = replace(options, **from_file)
    for name, need in options.unused():
        key = name.replace("_", "-")
        if name not in from_file:
            raise InputError(f"--{key} needs {need}.")
        # One config serves several kinds of run, so this is no mistake.
        log.warning("%s in %s is not used in this run: it needs %s.", key, options.config, need)
    return options


def _destinations(options: StreamOptions) -> "tuple[list[Destination], dict[str, Path]]":
    """Where frames and records go; and by suffix, the files that the studio saves."""
    from edge_color.video.outputs import Destination

    destinations, saved = [], {}
    for option in ("output", "blobs", "targets", "cover"):
        for text in getattr(options, option) or ():
            each = Destination.parse(option, text)
            if not (options.serve and option == "output" and each.suffix in (PALETTE, CONFIG)):
                destinations.append(each)
            elif each.suffix in saved:
                raise InputError(f"The studio saves one {each.suffix} file; drop {each.name}.")
            elif each.path:
                saved[each.suffix] = each.path
    return destinations, saved


def _open_source(options: StreamOptions, destinations: "Sequence[Destination]") -> "Source":
    return choose_source(
        options.source,
        options.camera,
        options.demo,
        options.size,
        options.fps,
        (options.exposure, options.gain, options.white_balance),
        options.format,
        options.frames or (None if options.serve else DEMO_FRAMES),
        (options.yuv_matrix, options.yuv_range),
        [path for each in destinations for path in each.earlier_pictures()],
    )


def _writer(options: StreamOptions, source: "Source") -> "Writer":
    from edge_color.video.outputs import Writer
    from edge_color.video.segments import parse_bytes

    segments = None
    if options.segment or options.keep:
        max_bytes = parse_bytes(options.keep) if options.keep else None
        segments = options.segment or SEGMENT_SECONDS, max_bytes
    settings = [Path(name) for name in (options.palette, options.model, options.config) if name]
    figures = [*(options.zone or ()), *(options.line or ())]
    return Writer(source, [*source.files, *settings], options.overwrite, segments, figures)


def _target_arguments(options: StreamOptions) -> dict[str, Any]:
    if not (options.tracks or options.zone or options.ignore):
        return {}
    from edge_color.targets.settings import Line, TargetSettings, Zone, parse_figures

    filters = {name: getattr(options, name) for name in (*TARGET_FILTERS, "min_area", "fov")}
    return {
        "targets": options.tracks and TargetSettings(**filters),
        "zones": parse_figures(options.zone, Zone)
        + parse_figures(options.ignore, Zone, ignore=True),
        "lines": parse_figures(options.line, Line),
    }


def _open_pipeline(options: StreamOptions, source: "Source") -> "Pipeline":
    from edge_color.runtime.pipeline import Pipeline

    is_stills = source.count == 1 or len(source.files) > 1  # the pictures may be unrelated
    return Pipeline(
        class_names(options.filter, options.palette),
        options.palette,
        options.order.lower(),
        assume=options.assume,
        format=options.format,
        yuv_matrix=options.yuv_matrix or "bt601",
        yuv_range=options.yuv_range or "limited",
        model=options.model,
        device=options.device,
        paint=options.paint,
        median=options.median,
        min_area=options.min_area,
        light="each" if is_stills and options.light == "follow" else options.light,
        fingerprint=source.has_fingerprint,
        **_target_arguments(options),
    )


def _open_window(options: StreamOptions, source: "Source", linger: bool) -> "list[Sink]":
    from edge_color.video.window import open_window

    is_wanted = not options.serve if options.window is None else options.window
    if is_wanted and (window := open_window(source.name, linger)):
        return [window]
    if options.window:
        raise UnavailableError("--window needs a display and Tk; watch with --serve 8000 instead.")
    if options.paint != "white" and not (options.output or options.serve):
        log.warning("With no window, nobody sees --paint; add --serve 8000 or -o FILE.")
    return []


def _open_studio(
    options: StreamOptions,
    source: "Source",
    pipeline: "Pipeline",
    meter: "Meter",
    writer: "Writer",
    saved: dict[str, Path],
) -> "Sink":
    from edge_color.studio.server import open_studio

    for path in saved.values():
        writer.check(path)
    of_this_run = ("config", "serve", "output", "overwrite", "frames")
    lasting = {key: value for key, value in options.stated().items() if key not in of_this_run}
    return open_studio(
        str(options.serve),
        source,
        pipeline,
        meter,
        saved.get(PALETTE),
        options.overwrite,
        options=lasting,
        config_path=saved.get(CONFIG, options.config),
    )

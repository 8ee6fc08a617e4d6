import itertools
import json as json_text
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from edge_color.cli import options
from edge_color.errors import InputError, require
from edge_color.libraries import load

if TYPE_CHECKING:
    from edge_color.diagnostics.bench import Row

HEADINGS = (
    "size",
    "backend",
    "stage",
    "p50 ms",
    "p95",
    "p99",
    "worst",
    "x OpenCV",
    "x copy",
    "missed",
    "peak MB",
)


def bench(
    source: options.SourceText = None,
    camera: options.Camera = None,
    filter: options.Filter = None,
    palette: options.PaletteName = None,
    size: Annotated[
        list[str] | None,
        Option(metavar="VGA|720p|1080p|4K|WxH", help="By default the four; repeatable."),
    ] = None,
    device: Annotated[
        str, Option(metavar="auto|cpu|cuda", help="auto is each one present.")
    ] = "auto",
    seconds: Annotated[
        float, Option(min=0.001, max=3600, help="For each stage; ten times this when paced.")
    ] = 0.4,
    paced: Annotated[
        float | None, Option(min=1, max=1000, metavar="FPS", help="Also feed frames at this rate.")
    ] = None,
    model: options.Model = None,
    json: Annotated[
        Path | None, Option(metavar="FILE", help="Write the figures; - to print them.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw them as .png, .svg or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure latency on this device, beside OpenCV. Needs no camera or data."""
    cv2 = load("cv2")

    from edge_color.cli.terminal import print_table, progress_bar
    from edge_color.diagnostics.bench import FRAMES, SIZES, backends_present, bench_size
    from edge_color.diagnostics.machine import describe_machine
    from edge_color.diagnostics.plot import plot_rows
    from edge_color.files import check_output, write_atomically
    from edge_color.kernels.selection import Selection
    from edge_color.palette import Palette
    from edge_color.runtime.devices import check_device
    from edge_color.video.frame import Frame

    named = {name.lower(): name for name in SIZES}
    sizes = {
        named.get(text.lower(), text): SIZES.get(named.get(text.lower(), ""))
        or options.parse_size(text)
        for text in size or SIZES
    }
    names = options.class_names(filter, palette) or ["color8"]
    chosen = Palette.load(palette) if palette else Palette.for_filter(names)
    selection = Selection(chosen, names)
    devices = backends_present() if check_device(device) == "auto" else [device]
    if plot:
        require("matplotlib", "--plot", "plot")
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot must name a .png, .svg or .pdf file, not {plot}.")
    opened = options.choose_source(source, camera, source is None and camera is None, None)
    for path in {json, plot} - {None, Path("-")}:
        check_output(
            Path(str(path)),
            overwrite=overwrite,
            inputs=[*opened.files, *map(Path, [palette] if palette else [])],
        )
    frames = [Frame(each, 0) for each in opened.previews()]
    pictures = [each.to_array() for each in frames or itertools.islice(opened, 0, 5 * FRAMES, 5)]
    rows: list[Row] = []
    with progress_bar() as bar:
        for name, backend in bar.track(
            list(itertools.product(sizes, devices)), description="Timing"
        ):
            scaled = [cv2.resize(picture, sizes[name]).astype("uint8") for picture in pictures]
            rows += bench_size(name, scaled, selection, backend, seconds, paced, model)
    machine = {**describe_machine(), "source": opened.name, "filter": ", ".join(selection.names)}
    records = [{**asdict(row), "timing": row.timing._asdict()} for row in rows]
    text = json_text.dumps({"machine": machine, "rows": records}, indent=2)
    if json == Path("-"):
        print(text)
    else:
        print("; ".join(f"{key}: {value}" for key, value in machine.items()), end="\n\n")
        print_table(HEADINGS, map(_cells, rows))
        if json:
            write_atomically(json, text.encode())
    if plot:
        plot_rows(rows, plot)


def _cells(row: "Row") -> list[str]:
    extras = (
        (row.times_opencv, ".1f"),
        (row.copies, ".2f"),
        (row.missed, ".1%"),
        (row.peak_mb, ".0f"),
    )
    times = (f"{each:.3f}" for each in row.timing[:4])
    return [
        row.size,
        row.backend,
        row.stage,
        *times,
        *("" if v is None else format(v, how) for v, how in extras),
    ]

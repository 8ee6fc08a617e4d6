import logging
import sys
import webbrowser
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from edge_color.cli import options
from edge_color.errors import InputError

if TYPE_CHECKING:
    from edge_color.calibration.samples import Samples
    from edge_color.channels import Pixels
    from edge_color.video.frame import Source

log = logging.getLogger(__name__)

REPORT_PICTURES = 4


def calibrate(
    source: options.SourceText = None,
    camera: options.Camera = None,
    demo: options.Demo = False,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="Pictures to teach from; with no --masks, crops.")
    ] = None,
    masks: Annotated[
        Path | None,
        Option(metavar="DIR|FILE", help="Their masks, named alike, or LabelMe or COCO JSON."),
    ] = None,
    box: Annotated[
        list[str] | None,
        Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="An object in one picture. Repeat for more."),
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(
            help="The class, or one for each label. With its colour in the masks: ball=#800000."
        ),
    ] = None,
    samples: Annotated[
        Path | None, Option(metavar="TABLE", help="Rows of colour and label, or a column a class.")
    ] = None,
    columns: Annotated[str | None, Option(help="For a table with no header: b,g,r,label.")] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = Path("palette.json"),
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    method: Annotated[str, Option(metavar="refined|paper")] = "refined",
    margin: Annotated[
        float | None, Option(help="Share taken off each radius, such as 0.25.")
    ] = None,
    rounds: Annotated[int | None, Option(help="For --method paper.")] = None,
    mutations: Annotated[int | None, Option(help="For --method paper.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    palette: Annotated[
        str | None, Option(metavar="P", help="Go on painting from this file or built-in palette.")
    ] = None,
    serve: Annotated[str, Option(metavar="[HOST:]PORT", help="Where to serve the page.")] = "8000",
    order: options.Order = "auto",
    size: options.Size = None,
    fps: options.Fps = None,
    exposure: options.Exposure = None,
    gain: options.Gain = None,
    white_balance: options.WhiteBalance = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Teach a palette from masks, crops, a box or a table, or by painting in a browser."""
    from edge_color.files import check_output

    if box and source and not images:
        images, source = Path(source), None
    painting = source is not None or camera is not None or demo
    if painting + bool(images or masks) + bool(samples) != 1:
        raise InputError(
            "Teach from one of: --images, with --masks or as crops; a picture with --box; "
            "--samples TABLE; or a source, --camera N or --demo to paint on."
        )
    settings = {"method": method, "margin": margin, "rounds": rounds, "mutations": mutations}
    if painting:
        tuned = method != "refined" or (margin, rounds, mutations) != (None, None, None)
        if name or box or report or columns or tuned:
            raise InputError(
                "When painting, names and the margin are set in the page; drop those options."
            )
        check_output(output, overwrite=overwrite, inputs=[Path(palette)] if palette else ())
        opened = options.choose_source(
            source, camera, demo, size, fps, (exposure, gain, white_balance)
        )
        return _paint(opened, palette, order.lower(), serve, output, overwrite)
    if palette or order != "auto":
        raise InputError("--palette and --order are for painting; files are read as they are.")
    if report and report.resolve() == output.resolve():
        raise InputError(f"The report and the palette would both be {output}; rename one.")
    inputs = [path for given in (samples, images, masks) if given for path in _inputs(given)]
    for path in filter(None, (output, report)):
        check_output(path, overwrite=overwrite, inputs=inputs)
    classes, small, paths = _read(images, masks, box or [], samples, columns, name or [])
    shown = paths[:: len(paths) // REPORT_PICTURES or 1][:REPORT_PICTURES]
    return _teach(classes, {**settings, "seed": seed, "pictures": small}, output, report, shown)


def _inputs(path: Path) -> list[Path]:
    from edge_color.calibration.annotations import annotation_files
    from edge_color.pictures import find_files, is_picture

    if not path.is_dir():
        return [path]
    return [*filter(is_picture, find_files(path)), *annotation_files(path)]


def _read(
    images: Path | None,
    masks: Path | None,
    boxes: list[str],
    table: Path | None,
    columns: str | None,
    names: list[str],
) -> tuple["Samples", list["Pixels"], Sequence[Path]]:
    """The samples, and the whole pictures that they came from: in small, and as files."""
    from edge_color.calibration.annotations import annotation_files, from_annotations
    from edge_color.calibration.boxes import from_boxes, samples_from_crops
    from edge_color.calibration.labelled import samples_of
    from edge_color.calibration.masks import from_masks
    from edge_color.calibration.tables import samples_from_table

    if boxes and (masks or table):
        raise InputError("--box marks an object in one picture; drop --masks and --samples.")
    if table:
        if len(names) > 1:
            raise InputError("A table takes one --name at most; its labels name the classes.")
        return samples_from_table(table, columns, names[0] if names else None), [], []
    if images is None:
        raise InputError("--masks needs the pictures that it labels; add --images DIR.")
    if boxes:
        labelled = from_boxes(images, boxes, names)
    elif files := annotation_files(masks or images):
        labelled = from_annotations(images, files, names)
    elif masks:
        labelled = from_masks(images, masks, names)
    else:
        return samples_from_crops(images, names), [], []
    return *samples_of(labelled), labelled.paths


def _teach(
    classes: "Samples",
    settings: dict[str, Any],
    output: Path,
    report: Path | None,
    pictures: Sequence[Path],
) -> None:
    from edge_color.calibration import teach
    from edge_color.calibration.assess import Assessment, held_out_trial
    from edge_color.calibration.report import percent, render_report
    from edge_color.cli.terminal import print_table
    from edge_color.files import write_atomically
    from edge_color.pictures import read_picture

    fit: Any = partial(teach.calibrate, **settings)
    palette = fit(classes)
    palette.save(output)
    trial, held = held_out_trial(fit, classes)
    assessment = Assessment.of(trial, held)
    rows = [
        (each.name, str(classes[each.name].total), str(len(each.spheres)), *map(percent, score[1:]))
        for each, score in zip(palette.classes, assessment.scores, strict=True)
    ]
    print_table(("class", "samples", "spheres", "precision", "recall", "unclassified"), rows)
    for warning in assessment.warnings:
        print(warning)
    if len(classes) == 1:
        print("There were no other colours to measure precision against.")
    if report:
        page = render_report(palette, trial, held, [read_picture(path) for path in pictures])
        write_atomically(report, page.encode())
    log.info("Saved %s. The figures are from a quarter of the samples, held out.", output)


def _paint(
    source: "Source", palette: str | None, order: str, address: str, output: Path, overwrite: bool
) -> None:
    from edge_color.cli.running import run_in_terminal
    from edge_color.runtime.pipeline import Pipeline
    from edge_color.studio.server import open_studio
    from edge_color.video.loop import Meter
    from edge_color.video.player import playable
    from edge_color.video.window import has_display

    source, meter = playable(source), Meter()
    light = "each" if source.count == 1 or len(source.files) > 1 else "follow"
    with Pipeline(None, palette, order, paint="overlay", light=light) as pipeline:
        if pipeline.palette:
            pipeline.filter = pipeline.palette.foreground
        studio = open_studio(
            address,
            source,
            pipeline,
            meter,
            output,
            overwrite,
            "#teach",
            options={"palette": palette} if palette else {},
        )
        if has_display() and sys.stdout.isatty():
            webbrowser.open(f"{studio.url}#teach")
        run_in_terminal(source, pipeline, meter, [studio], None, paced=True)

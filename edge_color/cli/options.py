"""Options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge_color.errors import InputError

if TYPE_CHECKING:
    from edge_color.video.frame import Source

DEMO_FRAMES = 150

SourceText = Annotated[
    str | None,
    Argument(
        metavar="[SOURCE]",
        help="A video, picture or folder; an rtsp:// or http:// URL; /dev/videoN; csi://N; "
        "a GStreamer pipeline; or - for raw frames on standard input.",
    ),
]
Paths = Annotated[
    list[Path], Argument(metavar="PATH...", help="Pictures, clips, folders.", readable=False)
]
Camera = Annotated[str | None, Option(metavar="N", help="A camera's index or device path.")]
Demo = Annotated[bool, Option("--demo", help="Use generated footage.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Of a camera, raw frames or the demo.")]
Fps = Annotated[
    float | None, Option(min=0.01, max=1000, help="Of a camera, or of a source that states none.")
]
Exposure = Annotated[float | None, Option(min=0, max=1e4, metavar="MS", help="Lock the exposure.")]
Gain = Annotated[float | None, Option(min=0, max=1e5, help="Lock the gain, in the camera's units.")]
WhiteBalance = Annotated[
    int | None, Option(min=1000, max=20000, metavar="KELVIN", help="Lock the white balance.")
]
Filter = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A class to find, or a colour such as '#c80a14'; repeat it, or use commas.",
    ),
]
PaletteName = Annotated[str | None, Option(metavar="P", help="A palette file or built-in name.")]
Order = Annotated[
    str, Option(metavar="O", help="What arrives: auto (RGB or BGR), any, or an order such as rgb.")
]
Model = Annotated[Path | None, Option(metavar="FILE", help="An ONNX order model from `train`.")]
AnyOrder = Annotated[bool, Option("--any-order", help="Consider all six orders.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace existing outputs.")]
Json = Annotated[bool, Option("--json", help="Print one JSON line a file.")]


def parse_size(text: str) -> tuple[int, int]:
    from edge_color.channels import check_size

    if not (match := re.fullmatch(r"(\d+)[xX\u00d7](\d+)", text.strip())):
        raise InputError(f"Give --size as width and height, such as 1280x720, not {text!r}.")
    check_size(int(match[2]), int(match[1]), "--size")
    return int(match[1]), int(match[2])


def class_names(given: list[str] | None, palette: str | None) -> list[str]:
    """Commas separate names, unless one holds a comma. With none given, all but the background."""
    from edge_color.palette import Palette

    if palette and not given:
        return list(Palette.load(palette).foreground)
    known = Palette.load(palette).names if palette and "," in "".join(given or ()) else ()
    parts = (
        [text] if text in known or "," not in text else text.split(",") for text in given or ()
    )
    return [name if name in known else name.strip() for part in parts for name in part]


def choose_source(
    source: str | None,
    camera: str | None,
    demo: bool,
    size: str | None,
    fps: float | None = None,
    locks: tuple[float | None, float | None, int | None] = (None, None, None),
    format: str | None = None,
    demo_frames: int | None = None,
    yuv: tuple[str | None, str | None] = (None, None),
    exclude: Sequence[Path] = (),
) -> "Source":
    from edge_color.video.capture import CameraSettings
    from edge_color.video.sources import PIPE, open_camera, open_source

    if (source is not None) + (camera is not None) + demo != 1:
        raise InputError("Give exactly one source: a file or URL, --camera N, or --demo.")
    settings = CameraSettings(parse_size(size) if size else None, fps, *locks)
    if format and source != PIPE:
        raise InputError("--format describes raw frames on standard input; give - as the source.")
    if source is not None:
        return open_source(source, settings, format, *yuv, exclude)
    if any(yuv):
        raise InputError("--yuv-matrix and --yuv-range describe a clip, a URL or raw frames.")
    if camera is not None:
        return open_camera(camera, settings)
    if settings.locks:
        raise InputError("--exposure, --gain and --white-balance need a USB or CSI camera.")
    from edge_color.video.demo import demo_source

    return demo_source(settings.size, fps, demo_frames)

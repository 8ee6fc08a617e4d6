"""The options of `stream`, and which of them need which others."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from edge_color.cli import options

Texts = list[str] | None

TARGET_FILTERS = (
    *("max_area", "min_aspect", "max_aspect", "min_fill", "max_fill", "min_roundness"),
    *("best", "join", "keep_specks"),
)
NEED_A_COLOUR = (
    *("blobs", "targets", "cover", "paint", "median", "light", "zone", "ignore", "line"),
    *("min_area", *TARGET_FILTERS),
)


def _records(what: str) -> Any:
    return Option(metavar="FILE", help=f"{what}: a JSON line a frame, a .csv, mqtt://... or -.")


def _share(help: str) -> Any:
    return Option(min=0, max=1, metavar="0..1", help=help)


def _is_video(name: str) -> bool:
    from edge_color.video.recorder import CONTAINERS

    return Path(name).suffix.lower() in CONTAINERS


@dataclass(frozen=True)
class StreamOptions:
    """Correct the channel order of video, find colours in it, and track and count targets."""

    context: Context
    source: options.SourceText = None
    camera: options.Camera = None
    demo: options.Demo = False
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Read options from TOML; those given here win.")
    ] = None

    filter: options.Filter = None
    palette: options.PaletteName = None
    light: Annotated[
        str,
        Option(metavar="follow|each|fixed", help="For a palette taught from whole pictures."),
    ] = "follow"
    order: options.Order = "auto"
    assume: Annotated[
        str | None, Option(metavar="O", help="Holds until another order is sure.")
    ] = None
    paint: Annotated[str, Option(metavar="white|keep|mask|overlay|none")] = "white"
    median: Annotated[int, Option(metavar="K", help="Clean the mask; the paper uses 5.")] = 0

    output: Annotated[
        Texts,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A video, picture or folder; rtsp://...; - for raw BGR frames; with --serve, a "
            ".json for the palette or a .toml for the config. May hold {time} and {frame}. Repeat "
            "it for several.",
        ),
    ] = None
    targets: Annotated[Texts, _records("Tracked objects and counts")] = None
    blobs: Annotated[Texts, _records("Connected regions")] = None
    cover: Annotated[Texts, _records("Each class's share of the frame and zones")] = None
    segment: Annotated[
        float | None, Option(min=0.1, metavar="SECONDS", help="Start a new video this often.")
    ] = None
    keep: Annotated[
        str | None, Option(metavar="SIZE", help="Delete the oldest segments beyond, say, 20G.")
    ] = None
    serve: Annotated[str | None, Option(metavar="[HOST:]PORT", help="Serve the studio.")] = None
    window: Annotated[
        bool | None, Option(help="Show a window. By default, if there is a display and no studio.")
    ] = None
    frames: Annotated[int | None, Option(min=1, metavar="N", help="Stop after N frames.")] = None
    overwrite: Annotated[bool, Option(help="Replace existing outputs.")] = False

    zone: Annotated[
        Texts, Option(metavar="NAME=X,Y,X,Y...", help="Search only this rectangle or polygon.")
    ] = None
    ignore: Annotated[Texts, Option(metavar="NAME=X,Y,X,Y...", help="Leave this one out.")] = None
    line: Annotated[
        Texts, Option(metavar="NAME=X,Y,X,Y", help="Count the targets that cross this line.")
    ] = None
    min_area: Annotated[int, Option(min=0, help="The smallest blob or target, in pixels.")] = 1
    max_area: Annotated[int | None, Option(min=1, help="The largest target.")] = None
    min_aspect: Annotated[float | None, Option(help="Of a target's width over its height.")] = None
    max_aspect: float | None = None
    min_fill: Annotated[float | None, _share("Of a target's area over its box's.")] = None
    max_fill: Annotated[float | None, _share("")] = None
    min_roundness: Annotated[float | None, _share("A disc has 1 and a square 0.64.")] = None
    best: Annotated[int | None, Option(min=1, metavar="N", help="Keep the N largest.")] = None
    join: Annotated[bool, Option(help="Join the fragments of an object.")] = True
    keep_specks: Annotated[bool, Option(help="Let even one pixel be a target.")] = False
    fov: Annotated[
        float | None,
        Option(metavar="DEGREES", help="The horizontal field of view; gives yaw and pitch."),
    ] = None

    size: options.Size = None
    fps: options.Fps = None
    exposure: options.Exposure = None
    gain: options.Gain = None
    white_balance: options.WhiteBalance = None
    format: Annotated[
        str | None, Option(help="Of raw frames: bgr, rgb, bgra, nv12, i420, yuyv...")
    ] = None
    yuv_matrix: Annotated[str | None, Option(metavar="bt601|bt709")] = None
    yuv_range: Annotated[str | None, Option(metavar="limited|full")] = None
    model: options.Model = None
    device: Annotated[str, Option(metavar="auto|cpu|cuda")] = "auto"

    def stated(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self)[1:])
        return {each.name: value for each, value in values if value not in (each.default, [], ())}

    @property
    def tracks(self) -> bool:
        return bool(self.targets or self.line or self.serve or self.paint == "overlay")

    def unused(self) -> Iterator[tuple[str, str]]:
        """Each option that would have no effect, with what it needs. Sources check their own."""
        has_colour = self.filter or self.palette or self.serve
        is_shown = self.output or self.serve or self.window is not False
        detects_order = self.order.lower() in ("auto", "any") or self.serve
        has_series = any("{time}" in text and _is_video(text) for text in self.output or ())
        needs = (
            (NEED_A_COLOUR, has_colour, "a colour to look for; add --filter NAME"),
            (TARGET_FILTERS, self.tracks, "targets; add --targets FILE or --paint overlay"),
            (["min_area"], self.tracks or self.blobs, "--blobs or --targets"),
            (["fov"], self.targets or self.serve, "--targets"),
            (["paint"], is_shown, "-o or a window"),
            (["assume", "model"], detects_order, "--order auto or any"),
            (["segment", "keep"], has_series, "a video to write, such as -o 'camera-{time}.mp4'"),
        )
        stated = self.stated()
        for names, is_met, need in needs:
            for name in names:
                if name in stated and not is_met:
                    del stated[name]
                    yield name, need

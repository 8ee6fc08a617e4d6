"""From what a user types to outputs. Everything is checked before anything is written."""

import glob
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from edge_color.errors import InputError
from edge_color.files import check_output
from edge_color.redaction import redact
from edge_color.video import csv_records, records
from edge_color.video.background import PIPE_PATIENCE, Background, Output
from edge_color.video.frame import Sink, Source
from edge_color.video.recorder import CONTAINERS, Recorder
from edge_color.video.segments import TIME, SegmentedRecorder, with_time
from edge_color.video.sinks import NUMBER, ByteSink, Encoder, PictureSink, raw_frames
from edge_color.video.sources import PIPE

SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
SCHEMES = {"output": ("rtsp",), **dict.fromkeys(("blobs", "targets", "cover"), ("mqtt", "mqtts"))}
FORMATS = {
    "blobs": (records.blob_line, csv_records.blob_table),
    "targets": (records.target_line, csv_records.target_table),
    "cover": (records.cover_line, csv_records.cover_table),
}
# A program that reads a live pipe, or a viewer, wants the newest frame. A file wants them all.
NEWEST_ONLY = 2


class Destination(NamedTuple):
    """A file or folder, a network address, or standard output."""

    option: str
    """What goes there: "output" for pictures, or "blobs", "targets" or "cover"."""
    text: str
    """As it was typed."""
    scheme: str | None = None
    path: Path | None = None

    @classmethod
    def parse(cls, option: str, text: str) -> "Destination":
        if not text:
            raise InputError(f"--{option} is empty; name a file, or - for standard output.")
        if not (match := SCHEME.match(text)):
            return cls(option, text, path=None if text == PIPE else Path(with_time(text)))
        if (scheme := match[1].lower()) not in SCHEMES[option]:
            raise InputError(
                f"--{option} cannot send to {scheme}://; "
                f"name a file or an {SCHEMES[option][0]}:// address."
            )
        return cls(option, text, scheme)

    @property
    def name(self) -> str:
        """Fit to show: it holds no password."""
        return "standard output" if self.text == PIPE else redact(str(self.path or self.text))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @property
    def is_one_picture(self) -> bool:
        return self.option == "output" and self.names_a_picture() and NUMBER not in self.text

    def earlier_pictures(self) -> list[Path]:
        """Where an earlier run put its pictures, which a folder source must not read."""
        if self.option != "output" or not self.path or self.is_one_picture:
            return []
        pattern = glob.escape(self.text).replace(NUMBER, "[0-9]" * 6).replace(TIME, "[0-9]*-[0-9]*")
        return [*map(Path, glob.glob(pattern))]  # noqa: PTH207 - it may be absolute

    def names_a_picture(self) -> bool:
        if not self.path or self.suffix in CONTAINERS or self.path.is_dir():
            return False
        from edge_color.pictures import is_picture  # other outputs need not wait for Pillow

        return is_picture(self.path)


@dataclass(frozen=True)
class Writer:
    """Opens the outputs of one run."""

    source: Source
    inputs: Sequence[Path]
    """Every file that the run reads, none of which may be written."""
    overwrite: bool = False
    segments: tuple[float, int | None] | None = None
    """For videos: the seconds in each file, and the most bytes in all."""
    names: Sequence[str] = ()
    """Of zones and lines."""

    def open(self, destinations: Sequence[Destination], frames: int | None = None) -> list[Output]:
        places = [each.path.resolve() if each.path else each.text for each in destinations]
        for index, each in enumerate(destinations):
            if places[index] in places[:index]:
                raise InputError(f"Two outputs would both write to {each.name}; give each its own.")
            if each.is_one_picture and 1 not in (frames, self.source.count):
                raise InputError(
                    f"{each.name} holds one frame; put {NUMBER} in its name, or pass --frames 1."
                )
        return [
            self._pictures(each) if each.option == "output" else self._records(each)
            for each in sorted(destinations, key=lambda each: bool(each.scheme))
        ]

    def check(self, path: Path) -> Path:
        check_output(path, overwrite=self.overwrite, inputs=self.inputs)
        return path

    def _pictures(self, destination: Destination) -> Output:
        name, lossless = destination.name, not self.source.live
        if destination.scheme:
            from edge_color.video.rtsp import RtspSink

            publisher = RtspSink(destination.text, self.source.fps)
            return Background(publisher, name, False, NEWEST_ONLY, PIPE_PATIENCE)
        if not (path := destination.path):
            if sys.stdout.isatty():
                raise InputError("Raw frames would garble the terminal; pipe them to a program.")
            raw = ByteSink(None, raw_frames())
            return Background(raw, name, lossless, NEWEST_ONLY, PIPE_PATIENCE)
        if destination.suffix in CONTAINERS:
            name = destination.text if self.segments else name
            return Background(self._recorder(path, destination.text), name, lossless)
        is_folder = path.is_dir() or destination.text.endswith(("/", os.sep)) or not path.suffix
        if not (is_folder or destination.names_a_picture()):
            raise InputError(
                f"Cannot tell what to write to {name}; name a video ({', '.join(CONTAINERS)}), "
                "a picture, a folder, an rtsp:// address, or - for raw frames."
            )
        return Background(self._picture_files(path, is_folder), name, lossless)

    def _recorder(self, path: Path, template: str) -> Sink:
        fps, sound, live = self.source.fps, self.source.sound, self.source.live
        if self.segments:
            return SegmentedRecorder(template, fps, *self.segments, sound, live, self.inputs)
        return Recorder(self.check(path), fps, sound, live)

    def _picture_files(self, path: Path, is_folder: bool) -> Sink:
        from edge_color.pictures import is_picture

        sink, root = (
            PictureSink(path, is_folder, self.inputs, self.overwrite),
            Path(self.source.name),
        )
        pictures = filter(is_picture, self.source.files)
        names = [each.name if each == root else str(each.relative_to(root)) for each in pictures]
        for number, name in enumerate(names) if len(names) == self.source.count else [(0, None)]:
            sink.check(sink.path_of(number, name))
        return sink

    def _records(self, destination: Destination) -> Output:
        encode: Encoder
        encode, table = FORMATS[destination.option]
        name, live = destination.name, self.source.live
        if destination.scheme:
            from edge_color.video.mqtt import MqttSink

            client = MqttSink(destination.text, f"edge-color/{destination.option}", encode, live)
            client.connect()
            return Output(client, name)
        if destination.suffix == ".csv":
            encode = csv_records.CsvEncoder(table, [*self.names, *map(str, self.source.files)])
        sink = ByteSink(destination.path and self.check(destination.path), encode)
        if not live:
            return Output(sink, name)
        if destination.path:
            return Background(sink, name, False)
        return Background(sink, name, False, NEWEST_ONLY, PIPE_PATIENCE)

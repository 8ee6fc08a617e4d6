"""What is reported of a frame, as CSV that a spreadsheet reads as it was meant."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from edge_color.video.blob_text import blob_rows
from edge_color.video.frame import Frame
from edge_color.video.records import cover_fields, place_of, target_fields

if TYPE_CHECKING:
    from edge_color.runtime.result import Result

PLACE = ("frame", "time", "file")
BLOB_COLUMNS = ("name", "area", "x", "y", "left", "top", "right", "bottom")
TARGET_COLUMNS = (
    *("id", "name", "x", "y", "left", "top", "right", "bottom", "area", "offset_x", "offset_y"),
    *("velocity_x", "velocity_y", "age", "yaw", "pitch", "aspect", "fill", "roundness", "crossed"),
)
LINE_END = "\r\n"
# What a spreadsheet would take for a formula, a number, a date or a truth value.
NOT_TEXT = re.compile(r"\s*([-=+@].*|[\d\s.,:/%$-]+(e[-+]?\d+)?|true|false)", re.I | re.S)

Table = Callable[[Sequence[Any], "Result"], tuple[Sequence[str], bytes]]
"""From a frame's first cells and its result, gives the further columns' names and the rows."""


def _rows(rows: Iterable[Iterable[Any]]) -> str:
    """A leading apostrophe marks a cell as text."""
    text = io.StringIO()
    csv.writer(text, lineterminator=LINE_END).writerows(
        [f"'{cell}" if isinstance(cell, str) and NOT_TEXT.fullmatch(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def _encoded(rows: Iterable[Iterable[Any]]) -> bytes:
    return _rows(rows).encode(errors="replace")


def blob_table(place: Sequence[Any], result: "Result") -> tuple[Sequence[str], bytes]:
    heads = [_rows([[*place, name, None]]).removesuffix(LINE_END) for name in result.names]
    return BLOB_COLUMNS, bytes(blob_rows(result.blobs.regions, heads, (*",,,,,,", LINE_END)))


def target_table(place: Sequence[Any], result: "Result") -> tuple[Sequence[str], bytes]:
    rows = []
    for target in result.targets:
        fields = target_fields(target)
        crossed = (f"{c.line} {c.direction}" for c in result.targets.crossings if c.id == target.id)
        rows.append(
            [
                *(*place, target.id, target.name, *fields["center"], *target.xyxy, target.area),
                *(*fields["offset"], *fields["velocity"]),
                *map(fields.get, ("age", "yaw", "pitch", "aspect", "fill", "roundness")),
                " and ".join(crossed),
            ]
        )
    return TARGET_COLUMNS, _encoded(rows)


def cover_table(place: Sequence[Any], result: "Result") -> tuple[Sequence[str], bytes]:
    fields = cover_fields(result)
    shares = [*fields["cover"].items()]
    for zone, cover in fields.get("zones", {}).items():
        shares += [(f"{name} in {zone}", share) for name, share in cover.items()]
    return [name for name, _ in shares], _encoded([[*place, *(share for _, share in shares)]])


class CsvEncoder:
    """Writes a header first, and again if the columns change.

    Excel reads UTF-8 only after a byte order mark, which trips some scripts. So there is one only
    if a class's name, or one of the other `names` that may appear, is not ASCII.
    """

    def __init__(self, table: Table, names: Iterable[str]) -> None:
        self._table, self._is_ascii = table, all(name.isascii() for name in names)
        self._columns: Sequence[str] | None = None

    def __call__(self, number: int, frame: Frame, result: "Result") -> bytes:
        columns, rows = self._table([*map(place_of(number, frame).get, PLACE)], result)
        if columns == self._columns:
            return rows
        needs_mark = self._columns is None and not (self._is_ascii and str(result.names).isascii())
        self._columns = columns
        return codecs.BOM_UTF8 * needs_mark + _encoded([[*PLACE, *columns]]) + rows

"""Samples from a table of pixel values."""

import csv
import itertools
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import numpy as np

from edge_color.calibration.samples import Colours
from edge_color.errors import InputError

log = logging.getLogger(__name__)

MAX_TABLE_BYTES = 1 << 30
FIELDS = ("r", "g", "b", "label")
HEADINGS = {
    **{word: word[0] for word in ("r", "red", "g", "green", "b", "blue")},
    **dict.fromkeys(("label", "class", "name", "classname", "category"), "label"),
}
DELIMITERS = ",;\t| "
HEAD_LINES = 30


def _field(heading: str) -> str | None:
    return HEADINGS.get(re.sub(r"\(.*\)|[\W_]", "", heading).lower())


def _split(lines: Iterable[str], delimiter: str) -> Iterable[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")


def _find_header(head: Sequence[str]) -> tuple[int, str, list[str | None]] | None:
    """The header's line number, the delimiter, and each column's field."""
    for (number, line), delimiter in itertools.product(enumerate(head, 1), DELIMITERS):
        fields = [_field(cell) for cell in next(iter(_split([line], delimiter)), [])]
        if {"r", "g", "b"} <= set(fields):
            return number, delimiter, fields
    return None


def _layout(
    path: Path, head: Sequence[str], columns: str | None
) -> tuple[int, str, list[str | None]]:
    header = _find_header(head)
    if columns is None:
        if header is None:
            raise InputError(
                f"{path} has no header naming red, green and blue, and their order is never "
                "guessed; add one, or state it, such as --columns b,g,r,label."
            )
        return header
    stated = [_field(word) for word in re.split(r"[,; ]+", columns.strip())]
    if not {"r", "g", "b"} <= set(stated):
        raise InputError(f"--columns must name r, g and b, as b,g,r,label does, not {columns!r}.")
    if header and any(header[2].index(field) != stated.index(field) for field in "rgb"):
        raise InputError(f"The header of {path} disagrees with --columns; drop or correct one.")
    if header:
        return header[0], header[1], stated
    full = {d: sum(len(row) >= len(stated) for row in _split(head, d)) for d in DELIMITERS}
    return 0, max(";\t|, ", key=full.__getitem__), stated


def _level(cell: str) -> int:
    """Spreadsheets and `numpy.savetxt` write whole numbers with decimals and exponents."""
    with suppress(ValueError):
        if (value := float(cell.replace(",", "."))) in range(256):
            return int(value)
    raise ValueError(f"{cell.strip()!r} is not a whole number from 0 to 255")


def _colour(cell: str, order: str) -> int:
    """A whole colour in one cell: `#8c5f0a`, `140,95,10`, `(140 95 10)` or `rgb(140, 95, 10)`."""
    if re.fullmatch("#[0-9a-fA-F]{6}", cell := cell.strip()):
        return int(cell[1:], 16)
    levels = re.split(r"[,;\s]+", cell.lower().removeprefix("rgb").strip("()[] "))
    if len(levels) != 3:
        raise ValueError(f"{cell!r} is not a colour such as 140,95,10 or #8c5f0a")
    red, green, blue = (_level(levels[order.index(channel)]) for channel in "rgb")
    return red << 16 | green << 8 | blue


def _is_colour(cell: str) -> bool:
    with suppress(ValueError):
        return _colour(cell, "rgb") >= 0
    return False


def _find_class_columns(head: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The line number, delimiter and cells of a header that has whole colours right below it."""
    found = []
    for delimiter in "\t;|,":
        rows = [(n, row) for n, row in enumerate(_split(head, delimiter), 1) if _filled(row)]
        first = next((k for k, (_, row) in enumerate(rows) if any(map(_is_colour, row))), 0)
        if first:
            (number, names), cells = rows[first - 1], _filled(rows[first][1])
            # A line such as `r,g,b` above `1,2,3` is no class, but a split at the wrong place.
            is_long = len(_filled(names)) == 1 and _find_header(_filled(names))
            if sum(map(_is_colour, cells)) >= min(len(cells), 2) and not is_long:
                found.append((number, delimiter, names))
    return min(found, key=lambda header: (header[0], -len(header[2])), default=None)


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _read_class_columns(
    path: Path, lines: Iterable[str], header: tuple[int, str, list[str]], columns: str | None
) -> dict[str, Counter[int]]:
    skipped, delimiter, headings = header
    order = "".join(_field(word) or "?" for word in re.split(r"[,; ]+", columns or "r,g,b"))
    if sorted(order) != sorted("rgb"):
        raise InputError(
            f"{path} has a column for each class, so give --columns as b,g,r or r,g,b."
        )
    rows = list(_split(itertools.islice(lines, skipped, None), delimiter))
    classes: dict[str, Counter[int]] = defaultdict(Counter)
    for heading, *cells in itertools.zip_longest(headings, *rows, fillvalue=""):
        if not any(map(_is_colour, cells)):
            continue  # a column of row numbers or notes
        for number, cell in enumerate(cells, skipped + 1):
            try:
                if cell.strip() and not heading.strip():
                    raise ValueError(f"{cell.strip()!r} has no class name above it")
                if cell.strip() and cell != heading:  # joined files repeat the header
                    classes[" ".join(heading.split())][_colour(cell, order)] += 1
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}.") from None
    log.info("Read %s as a column for each class, with colours as %s.", path, ",".join(order))
    return classes


def _read(path: Path, columns: str | None, name: str | None) -> dict[str, Counter[int]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(itertools.islice(file, HEAD_LINES))
        if not "".join(head).strip():
            raise InputError(f"{path} is empty; give a table of red, green, blue and label.")
        # Classes may be named red, green and blue, so this layout is looked for first.
        if not name and (header := _find_class_columns(head)):
            return _read_class_columns(path, itertools.chain(head, file), header, columns)
        skipped, delimiter, fields = _layout(path, head, columns)
        if repeated := [field for field in FIELDS if fields.count(field) > 1]:
            raise InputError(f"{path} has two {repeated[0]} columns; choose with --columns.")
        places = [fields.index(field) for field in FIELDS if field in fields]
        if len(places) == 3 and not name:
            raise InputError(
                f"{path} has no label column; add one, or name its one class with --name."
            )
        classes: dict[str, Counter[int]] = defaultdict(Counter)
        spellings: dict[str, str] = {}
        levels: dict[str, int] = {}
        rows = _split(itertools.chain(head[skipped:], file), delimiter)
        for number, row in enumerate(rows, skipped + 1):
            try:
                colour = 0
                for place in places[:3]:
                    if (cell := row[place]) not in levels:
                        levels[cell] = _level(cell)
                    colour = colour << 8 | levels[cell]
                label = " ".join(row[places[3]].split()) if len(places) > 3 else name
                if not label:
                    raise ValueError("the label is missing")
            except (ValueError, IndexError) as error:
                if not "".join(row).strip() or [_field(cell) for cell in row] == fields:
                    continue  # a blank row, or the header again where two files were joined
                fault = error if isinstance(error, ValueError) else f"it has only {len(row)} cells"
                raise InputError(f"{path}, line {number}: {fault}.") from None
            key = normalize("NFKC", label).casefold().rstrip(".")
            classes[spellings.setdefault(key, label)][colour] += 1
    return classes


def samples_from_table(
    path: Path, columns: str | None = None, name: str | None = None
) -> dict[str, Colours]:
    """Classes in order of first appearance. `name` is for a table with no label column."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over the {MAX_TABLE_BYTES >> 30} GiB limit for a table.")
        classes = _read(path, columns, name)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8".') from error
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    if not classes:
        raise InputError(f"{path} has no rows of samples.")
    return {
        label: Colours.merge(
            [Colours(np.array([*tally], np.uint32), np.array([*tally.values()], int))]
        )
        for label, tally in classes.items()
    }

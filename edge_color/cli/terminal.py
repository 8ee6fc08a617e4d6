"""Progress and tables for people. Rich is imported late, since a piped run needs none of it."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar() -> "Progress":
    """Shown only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False), TimeRemainingColumn()
    return Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
        disable=not console.is_terminal,
    )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Cells are shown as they are: a class's name is never read as markup."""
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400
    ).print(table)


def printable(text: str) -> str:
    """A file's name may hold control codes, or bytes that are not text."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)

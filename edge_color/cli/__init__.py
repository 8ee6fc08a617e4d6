"""The command line. Commands import their work when they run, so that `--help` is quick."""

import atexit
import gc
import importlib
import logging
import sys
from collections.abc import Sequence

import typer

from edge_color.errors import EdgeColorError
from edge_color.redaction import Redacting

COMMANDS = ("stream", "calibrate", "palette", "check", "fix", "train", "export", "bench", "doctor")


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Repair swapped colour channels and find taught colours in camera video.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # its tracebacks can show variables, passwords included
    )
    app.callback()(lambda: None)  # without a callback, Typer would take a lone command for the app
    for name in commands:
        app.command(name)(getattr(importlib.import_module(f"{__name__}.{name}"), name))
    return app


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or Python would search all of numba for garbage as it exits
    sys.stderr = Redacting(sys.stderr)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("edge_color").setLevel(logging.INFO)
    arguments = sys.argv[1:] if arguments is None else arguments
    named = [word for word in arguments[:1] if word in COMMANDS]
    try:
        build_app(named or COMMANDS)(arguments, prog_name="edge-color")
    except (EdgeColorError, OSError) as error:
        print(f"edge-color: {error}", file=sys.stderr)
        sys.exit(2)
    except ImportError as error:
        from edge_color.libraries import unavailable

        print(f"edge-color: {unavailable(error.name or 'a library', error)}", file=sys.stderr)
        sys.exit(2)

import json as json_text
import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from edge_color.cli import options

log = logging.getLogger(__name__)


def fix(
    paths: options.Paths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the copy goes.")
    ],
    swap: Annotated[
        str | None, typer.Option(metavar="rb|rg|gb|gbr|brg", help="Undo this swap in every file.")
    ] = None,
    json: options.Json = False,
    any_order: options.AnyOrder = False,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy files, repairing those that are surely swapped. Exits 2 if one could not be."""
    from edge_color.audit.fix import MANIFEST, fix_files, plan
    from edge_color.audit.swaps import check_swap
    from edge_color.cli.terminal import printable, progress_bar
    from edge_color.order.classifier import cpu_classifier

    classifier = check_swap(swap) if swap else cpu_classifier(model, any_order)
    tasks, counts = plan(paths, output, overwrite), Counter[str]()
    with progress_bar() as bar:
        for done in bar.track(
            fix_files(tasks, output, classifier), len(tasks), description="Fixing"
        ):
            counts[done.action] += 1
            if json:
                print(json_text.dumps(done._asdict(), default=str), flush=True)
            elif done.action == "repaired":
                print(f"repaired {done.swap}  {printable(str(done.path))}")
            if done.error:
                log.warning("%s", printable(done.error))
    log.info(
        "%d repaired, %d copied, %d left as they were after a fault; see %s.",
        *(counts[action] for action in ("repaired", "copied", "failed")),
        output / MANIFEST,
    )
    raise typer.Exit(2 if counts["failed"] else 0)

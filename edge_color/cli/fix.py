import logging
import signal
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edge_color.cli import options
from edge_color.errors import InputError

log = logging.getLogger(__name__)


def fix(
    paths: options.Paths,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the copy goes.")
    ],
    swap: Annotated[
        str | None,
        typer.Option(metavar="rb|uv|rg|gb|gbr|brg", help="Undo this swap in every file."),
    ] = None,
    confirmed: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Repair just the files listed here, a line each."),
    ] = None,
    json: options.Json = False,
    any_order: options.AnyOrder = False,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy files, repairing the surely swapped. Exits 1 on a half-repaired folder, 2 on faults."""
    from edge_color.audit.check import Finding, check_files
    from edge_color.audit.fix import fix_files, half_repaired, plan_copy, read_confirmed
    from edge_color.audit.manifest import MANIFEST
    from edge_color.audit.swaps import check_swap
    from edge_color.cli.terminal import printable, progress_bar
    from edge_color.order.classifier import cpu_classifier

    if (swap or confirmed) and (any_order or model):
        raise InputError("No model runs with --swap or --confirmed; drop --model and --any-order.")
    stated = check_swap(swap or "rb")
    plan, counts = plan_copy(paths, output, overwrite), Counter[str]()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    with progress_bar() as bar:
        if confirmed:
            findings = read_confirmed(confirmed, plan.media, stated)
        elif swap:
            findings = [Finding(path, "swapped", stated) for path in plan.media]
        else:
            track = partial(bar.track, description="Checking")
            findings = check_files(plan.media, cpu_classifier(model, any_order), track)
        with closing(fix_files(plan, findings)) as outcomes:
            for done in bar.track(outcomes, len(plan.targets), description="Fixing"):
                counts[done.action] += 1
                if json:
                    print(done.as_json(), flush=True)
                elif done.action == "repaired":
                    doubt = f" (if reds look orange, try --swap {done.leans})" * bool(done.leans)
                    print(f"repaired {done.swap}  {printable(str(done.path))}{doubt}")
                if done.error:
                    log.warning("%s", printable(done.error))
    doubts = half_repaired(findings)
    for folder, count in doubts.items():
        log.warning(
            "%s may be half repaired: %d more of its files lean towards a swap. "
            "Review them with `check --report`, then pass --confirmed, or state --swap.",
            printable(str(folder)),
            count,
        )
    log.info(
        "%d repaired, %d copied (%d leaning towards a swap), %d left as they were after a fault; "
        "see %s.",
        counts["repaired"],
        counts["copied"],
        sum(bool(each.likely_swap and not each.swap) for each in findings),
        counts["failed"],
        output / MANIFEST,
    )
    raise typer.Exit(2 if counts["failed"] else 1 if doubts else 0)

import json as json_text
import logging
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edge_color.cli import options

log = logging.getLogger(__name__)


def check(
    paths: options.Paths,
    json: options.Json = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An HTML page of likely swaps beside their repairs."),
    ] = None,
    any_order: options.AnyOrder = False,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find swapped and near-gray files. Exits 1 on swaps and 2 on errors."""
    from edge_color.audit.check import check_files
    from edge_color.audit.media import media_in
    from edge_color.cli.terminal import printable, progress_bar
    from edge_color.errors import InputError
    from edge_color.files import check_output
    from edge_color.order.classifier import cpu_classifier

    if overwrite and not report:
        raise InputError("--overwrite is for --report; `check` writes nothing else.")
    classifier, files = cpu_classifier(model, any_order), media_in(paths)
    if report:
        check_output(report, overwrite=overwrite, inputs=[*files, *filter(None, [model])])
    with progress_bar() as bar:
        findings = check_files(files, classifier, partial(bar.track, description="Checking"))
    if report:
        from edge_color.audit.report import write_report

        write_report(findings, report)
    if not json:
        print("verdict    swap      confidence  path")
    for found in findings:
        if json:
            fields = {k: v for k, v in found._asdict().items() if k != "error" or v}
            print(json_text.dumps(fields, default=str))
        else:
            swap = f"{found.swap} or" if found.swap else "leans"
            swap = f"{swap} {found.leans}" if found.leans else found.swap or ""
            confidence = "" if found.confidence is None else f"{found.confidence:.1%}"
            words = printable(found.error or str(found.path))
            print(f"{found.verdict:<9}  {swap:<9} {confidence:>10}  {words}")
    counts = Counter(found.verdict for found in findings)
    log.info("%s.", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    raise typer.Exit(2 if counts["error"] else 1 if counts["swapped"] else 0)

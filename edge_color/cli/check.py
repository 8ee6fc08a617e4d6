import json as json_text
import logging
from collections import Counter

import typer

from edge_color.cli import options

log = logging.getLogger(__name__)


def check(
    paths: options.Paths,
    json: options.Json = False,
    any_order: options.AnyOrder = False,
    model: options.Model = None,
) -> None:
    """Find swapped and near-gray files. Exits 1 on swaps and 2 on errors."""
    from edge_color.audit.check import check_files, media_in
    from edge_color.cli.terminal import printable, progress_bar
    from edge_color.order.classifier import cpu_classifier

    classifier, files, counts = cpu_classifier(model, any_order), media_in(paths), Counter[str]()
    if not json:
        print("verdict    swap  confidence  path")
    with progress_bar() as bar:
        for found in bar.track(check_files(files, classifier), len(files), description="Checking"):
            counts[found.verdict] += 1
            if json:
                fields = {k: v for k, v in found._asdict().items() if k != "error" or v}
                print(json_text.dumps(fields, default=str), flush=True)
            else:
                confidence = "" if found.confidence is None else f"{found.confidence:.1%}"
                words = printable(found.error or str(found.path))
                print(f"{found.verdict:<9}  {found.swap or '':<4}  {confidence:>10}  {words}")
    log.info("%s.", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    raise typer.Exit(2 if counts["error"] else 1 if counts["swapped"] else 0)

"""A verdict on each picture and clip, from its own evidence and that of files written like it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from edge_color.audit import uv
from edge_color.audit.media import Examined, examine
from edge_color.audit.swaps import swap_of
from edge_color.order import policy
from edge_color.order.classifier import Classifier
from edge_color.order.state import OrderEstimate
from edge_color.threads import Track, parallel_map, usable_cores

MAX_THREADS = 8
MIN_GROUP = 4
"""Fewer files of one size than this are no camera's series, so they join those of other sizes."""


class Finding(NamedTuple):
    path: Path
    verdict: str
    """ok, swapped, unsure, near-gray or error."""
    swap: str | None = None
    confidence: float | None = None
    leans: str | None = None
    """Where it is unsure: "ok", or the likeliest swap. A swap of "rb" may lean to "uv"."""
    error: str | None = None

    @property
    def likely_swap(self) -> str | None:
        return self.swap or (self.leans if self.leans != "ok" else None)


def _groups(files: Mapping[Path, Examined]) -> Iterable[list[Path]]:
    counts = Counter((each.writer, each.size) for each in files.values())
    groups = defaultdict(list)
    for path, each in files.items():
        is_series = counts[each.writer, each.size] >= MIN_GROUP
        groups[each.writer, each.size if is_series else None].append(path)
    return groups.values()


def _finding(path: Path, estimate: OrderEstimate, is_uv: bool) -> Finding:
    swap, confidence = swap_of(estimate.order), round(estimate.confidence, 4)
    hint = "uv" if swap == "rb" and is_uv and estimate.fingerprint != "rgb" else None
    if swap and estimate.sure and any(estimate.scores):  # pure gray has nothing to swap
        return Finding(path, "swapped", swap, confidence, leans=hint)
    if estimate.near_gray:
        return Finding(path, "near-gray", None, confidence)
    if estimate.sure:
        return Finding(path, "ok", None, confidence)
    return Finding(path, "unsure", None, confidence, leans=hint or swap or "ok")


def check_files(
    paths: Sequence[Path], classifier: Classifier, track: Track | None = None
) -> list[Finding]:
    """In the order given, and with only a few files in memory at once."""
    workers = min(usable_cores(), MAX_THREADS)
    results = parallel_map(partial(examine, classifier=classifier), paths, workers, track)
    files, findings = {}, {}
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, str):
            findings[path] = Finding(path, "error", error=result)
        else:
            files[path] = result
    for group in _groups(files):
        estimates = policy.estimate_group([files[path].evidence for path in group], classifier.sure)
        uv_odds = [files[path].uv_log_odds for path in group if files[path].uv_log_odds]
        is_uv = bool(uv_odds) and fmean(uv_odds) > uv.MIN_LOG_ODDS
        for path, estimate in zip(group, estimates, strict=True):
            findings[path] = _finding(path, estimate, is_uv)
    return [findings[path] for path in paths]

"""A verdict on each picture and clip."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from edge_color.audit.swaps import swap_of
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.kernels.bands import usable_cores
from edge_color.order.classifier import Classifier, OrderEstimate, thumbnail_of
from edge_color.pictures import find_files, is_hidden, is_picture, read_picture
from edge_color.video import clips

BATCH, MAX_THREADS = 4, 8


class Finding(NamedTuple):
    path: Path
    verdict: str
    swap: str | None = None
    confidence: float | None = None
    error: str | None = None


def is_media(path: Path, folder: Path) -> bool:
    return (is_picture(path) or clips.is_clip(path)) and not is_hidden(path.relative_to(folder))


def media_in(paths: Iterable[Path]) -> list[Path]:
    """Folders give their pictures and clips. Anything else is kept, so that it gets a verdict."""
    found = []
    for path in paths:
        inside = (
            [each for each in find_files(path) if is_media(each, path)] if path.is_dir() else []
        )
        found += inside or [path]
    return found


def _thumbnails(path: Path, size: int) -> list[Pixels]:
    if not path.is_file():
        fault = "holds no pictures or clips" if path.is_dir() else "does not exist as a file"
        raise InputError(f"{path} {fault}.")
    if not clips.is_clip(path):
        return [thumbnail_of(read_picture(path, min_side=4 * size), size)]
    clips.check_whole(path)
    if frames := clips.previews(path):
        return [thumbnail_of(frame, size) for frame in frames]
    raise InputError(f"{path} is damaged: none of its frames can be decoded.")


def _finding(path: Path, estimate: OrderEstimate) -> Finding:
    swap = swap_of(estimate.order) if estimate.sure else None
    doubt = "near-gray" if estimate.near_gray else "unsure"
    verdict = "swapped" if swap else "ok" if estimate.sure else doubt
    return Finding(path, verdict, swap, round(estimate.confidence, 4))


def _check_batch(classifier: Classifier, paths: Sequence[Path]) -> list[Finding]:
    seen: dict[Path, list[Pixels]] = {}
    findings = {}
    for path in paths:
        try:
            seen[path] = _thumbnails(path, classifier.size)
        except InputError as error:
            findings[path] = Finding(path, "error", error=str(error))
    estimates = iter(
        classifier.estimates([thumbnail for own in seen.values() for thumbnail in own])
    )
    for path, own in seen.items():
        findings[path] = _finding(path, classifier.consensus([next(estimates) for _ in own]))
    return [findings[path] for path in paths]


def check_files(paths: Sequence[Path], classifier: Classifier) -> Iterator[Finding]:
    """In the order given, and with only a few files in memory at once."""
    threads = min(usable_cores(), MAX_THREADS)
    batches = [paths[at : at + BATCH] for at in range(0, len(paths), BATCH)]
    with ThreadPoolExecutor(threads) as pool:
        for at in range(0, len(batches), 16 * threads):
            for findings in pool.map(
                partial(_check_batch, classifier), batches[at : at + 16 * threads]
            ):
                yield from findings

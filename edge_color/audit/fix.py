"""A repaired copy of pictures, clips and the folders they are in."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from edge_color.audit.check import Finding, check_files, is_media
from edge_color.audit.repair_clip import repair_clip
from edge_color.audit.repair_picture import NoColourError, repair_picture
from edge_color.audit.swaps import repair_of
from edge_color.errors import InputError
from edge_color.files import atomic_path, check_output
from edge_color.order.classifier import Classifier
from edge_color.pictures import find_files
from edge_color.video.clips import is_clip

MANIFEST = "edge-color-manifest.jsonl"


class Task(NamedTuple):
    source: Path
    target: Path
    examined: bool


class Outcome(NamedTuple):
    path: Path
    output: Path
    action: str
    """repaired, copied, or failed: copied as it is, if it could be read at all."""
    swap: str | None = None
    confidence: float | None = None
    error: str | None = None


def plan(paths: Sequence[Path], output: Path, overwrite: bool) -> list[Task]:
    """Where each file goes. Every clash is refused here, before anything is written."""
    tasks = []
    for path in dict.fromkeys(paths):
        if path.is_file():
            tasks.append(Task(path, output / path.name, True))
        elif not path.is_dir():
            raise InputError(f"There is no file or folder {path}; check the name.")
        elif output.resolve().is_relative_to(path.resolve()):
            raise InputError(f"The output {output} is within the input {path}; choose another.")
        else:
            tasks += [
                Task(p, output / p.relative_to(path), is_media(p, path)) for p in find_files(path)
            ]
    sources = {task.source.resolve() for task in tasks}
    taken: dict[Path, Path] = {}
    for source, target, _ in [Task(Path("the manifest"), output / MANIFEST, False), *tasks]:
        if target in taken:
            raise InputError(
                f"{taken[target]} and {source} would both become {target}; fix them separately."
            )
        taken[target] = source
        check_output(target, overwrite=overwrite, inputs=sources & {target.resolve()})
    for folder in {parent for target in taken for parent in target.parents}:
        if folder in taken or folder.is_file():
            raise InputError(f"{folder} would be both a file and a folder; choose another output.")
    return tasks


def _repair(task: Task, swap: str) -> bool:
    try:
        with atomic_path(task.target) as scratch:
            repair = repair_clip if is_clip(task.source) else repair_picture
            repair(task.source, scratch, repair_of(swap))
            shutil.copystat(task.source, scratch)
    except NoColourError:
        return False
    return True


def _carry_out(task: Task, finding: Finding) -> Outcome:
    _, _, swap, confidence, fault = finding
    try:
        if swap and _repair(task, swap):
            return Outcome(task.source, task.target, "repaired", swap, confidence)
    except InputError as error:
        fault = str(error)
    if not (task.source.is_file() and os.access(task.source, os.R_OK)):
        fault = f"{task.source} cannot be read, so it was not copied."
    else:
        with atomic_path(task.target) as scratch:
            shutil.copy2(task.source, scratch)
    return Outcome(
        task.source, task.target, "failed" if fault else "copied", swap, confidence, fault
    )


def fix_files(
    tasks: Sequence[Task], output: Path, classifier: Classifier | str
) -> Iterator[Outcome]:
    """`classifier` decides each file's swap, or is the swap of them all."""
    examined = [task.source for task in tasks if task.examined]
    stated = (Finding(path, "swapped", str(classifier)) for path in examined)
    findings = check_files(examined, classifier) if isinstance(classifier, Classifier) else stated
    output.mkdir(parents=True, exist_ok=True)
    with (output / MANIFEST).open("w", buffering=1) as manifest:
        for task in tasks:
            outcome = _carry_out(
                task, next(findings) if task.examined else Finding(task.source, "ok")
            )
            if outcome.action != "copied":
                print(json.dumps(outcome._asdict(), default=str), file=manifest)
            yield outcome

"""A repaired copy of pictures, clips and the folders they are in."""

import os
import shutil
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from edge_color.audit.check import Finding
from edge_color.audit.manifest import MANIFEST, Outcome, open_manifest
from edge_color.audit.media import name_left_out, split_media
from edge_color.audit.repair import repair_file
from edge_color.audit.swaps import check_swap
from edge_color.errors import InputError
from edge_color.files import atomic_path, check_output
from edge_color.pictures import find_files


class Plan(NamedTuple):
    output: Path
    targets: dict[Path, Path]
    """Where each file goes."""
    media: list[Path]
    folders: list[Path]
    """Those to make in the output, since an empty one would otherwise be lost."""


def _target_in(output: Path, relative: Path) -> Path:
    """The manifest of an earlier run makes way for this run's."""
    is_manifest = relative.name.endswith(MANIFEST) and len(relative.parts) == 1
    return output / (f"earlier-{relative}" if is_manifest else relative)


def _refuse_clashes(plan: Plan, overwrite: bool) -> None:
    sources = {source.resolve() for source in plan.targets}
    taken: dict[Path, Path] = {}
    for source, target in [(Path("the manifest"), plan.output / MANIFEST), *plan.targets.items()]:
        if target in taken:
            raise InputError(
                f"{taken[target]} and {source} would both become {target}; fix them separately."
            )
        taken[target] = source
        check_output(target, overwrite=overwrite, inputs=sources & {target.resolve()})
    for folder in {parent for target in taken for parent in target.parents}.union(plan.folders):
        if folder in taken or folder.is_file():
            raise InputError(f"{folder} would be both a file and a folder; choose another output.")


def plan_copy(paths: Sequence[Path], output: Path, overwrite: bool) -> Plan:
    """Every clash is refused here, before anything is written."""
    plan, others = Plan(output, {}, [], [output]), []
    for path in dict.fromkeys(paths):
        if path.is_file():
            files, folder = [path], path.parent
            plan.media.append(path)
        elif not path.is_dir():
            raise InputError(f"There is no file or folder {path}; check the name.")
        elif output.resolve().is_relative_to(path.resolve()):
            raise InputError(f"The output {output} is within the input {path}; choose another.")
        else:
            files, folder = find_files(path), path
            media, rest = split_media(files, folder)
            plan.media.extend(media)
            others += rest
            plan.folders.extend(output / p.relative_to(path) for p in path.rglob("*") if p.is_dir())
        for file in files:
            if file in plan.targets:
                raise InputError(f"{file} is named twice, once through {path}; name it once.")
            plan.targets[file] = _target_in(output, file.relative_to(folder))
    _refuse_clashes(plan, overwrite)
    name_left_out(others)
    return plan


def read_confirmed(listing: Path, media: Iterable[Path], swap: str) -> list[Finding]:
    """A line names a file, and may go on with a tab and a swap other than `swap`."""
    known = {path.resolve(): path for path in media}
    try:
        lines = listing.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise InputError(f"{listing} is not UTF-8 text; save it as that.") from error
    findings = []
    for number, line in enumerate(lines, 1):
        name, _, own = (part.strip().strip('"') for part in line.partition("\t"))
        if not name:
            continue
        if (path := known.get(Path(name).resolve())) is None:
            raise InputError(f"{listing}, line {number}: {name!r} is not among the files to fix.")
        findings.append(Finding(path, "swapped", check_swap(own or swap)))
    return findings


def _carry_out(finding: Finding, target: Path) -> Outcome:
    source, fault = finding.path, finding.error
    found = finding.swap, finding.confidence, finding.leans
    try:
        if finding.swap and repair_file(source, target, finding.swap):
            return Outcome(source, target, "repaired", *found)
    except InputError as error:
        fault = str(error)
    if not (source.is_file() and os.access(source, os.R_OK)):
        fault = f"{source} cannot be read, so it was not copied."
    else:
        with atomic_path(target) as scratch:
            shutil.copy2(source, scratch)
    return Outcome(source, target, "failed" if fault else "copied", *found, fault)


def fix_files(plan: Plan, findings: Iterable[Finding]) -> Generator[Outcome, None, None]:
    """Repair what the findings call swapped, and copy the rest."""
    by_path = {finding.path: finding for finding in findings}
    for folder in plan.folders:
        folder.mkdir(parents=True, exist_ok=True)
    with open_manifest(plan.output) as record:
        for source, target in plan.targets.items():
            record(outcome := _carry_out(by_path.get(source, Finding(source, "ok")), target))
            yield outcome


def half_repaired(findings: Sequence[Finding]) -> Counter[Path]:
    """For each folder with repairs, how many of its other files lean towards a swap too."""
    repaired = {each.path.parent for each in findings if each.swap}
    left = (each.path.parent for each in findings if each.likely_swap and not each.swap)
    return Counter(folder for folder in left if folder in repaired)

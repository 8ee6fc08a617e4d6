"""Pictures as a source."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import ImageSequence

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.pictures import (
    find_files,
    has_fingerprint,
    is_hidden,
    is_picture,
    open_picture,
    read_picture,
    to_bgr,
)
from edge_color.video.frame import DEFAULT_FPS, PREVIEWS, Frame, Recording

log = logging.getLogger(__name__)

MAX_NAMED = 10


def _listed(names: Sequence[str], separator: str) -> str:
    more = f"{separator}and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return separator.join(names[:MAX_NAMED]) + more


def _folder_frames(
    folder: Path, paths: Sequence[Path], fps: float, skipped: list[str], first: int = 0
) -> Iterator[Frame]:
    """An unreadable picture is skipped, and named in an error after the last."""
    for index in range(first, len(paths)):
        try:
            pixels = read_picture(paths[index])
        except InputError as error:
            if str(error) not in skipped:
                skipped.append(str(error))
        else:
            yield Frame(pixels, index / fps, str(paths[index].relative_to(folder)), index)
    if skipped:
        raise InputError(_listed(skipped, " "))


def _previews(paths: Sequence[Path]) -> Iterator[Pixels]:
    for path in paths[:: -(-len(paths) // PREVIEWS)]:
        try:
            yield read_picture(path)
        except InputError:
            continue  # it is reported when its turn comes


def _may_have_fingerprint(path: Path) -> bool:
    with suppress(InputError), open_picture(path) as image:
        return has_fingerprint(image)
    return True  # it gives no frame, so it cannot mislead


def _patterns_inside(folder: Path, outputs: Sequence[Path]) -> list[re.Pattern[str]]:
    """They match what the outputs write in the folder, whatever their `{frame}` or `{time}`."""
    root = folder.resolve()
    inside = (path.resolve() for path in outputs if root in path.resolve().parents)
    parts = (re.split(r"\{frame}|\{time}", path.relative_to(root).as_posix()) for path in inside)
    return [re.compile(r"\d[\d-]{5,}".join(map(re.escape, each)) + "(/|$)") for each in parts]


def folder_source(folder: Path, fps: float, outputs: Sequence[Path] = ()) -> Recording:
    """Leaves out what an earlier run wrote to `outputs`, if they lie inside the folder."""
    patterns = _patterns_inside(folder, outputs)
    paths: list[Path] = []
    others: list[str] = []
    for path in find_files(folder):
        relative = path.relative_to(folder)
        if is_hidden(relative) or any(each.match(relative.as_posix()) for each in patterns):
            continue
        if is_picture(path):
            paths.append(path)
        else:
            others.append(str(relative))
    if not paths:
        raise InputError(f"{folder} holds no pictures; name a folder that does.")
    if others:
        log.info("Left out, as they are not pictures: %s.", _listed(others, ", "))
    skipped: list[str] = []
    return Recording(
        str(folder),
        partial(_folder_frames, folder, paths, fps, skipped),
        fps,
        len(paths),
        paths,
        partial(_previews, paths),
        seekable=True,
        has_fingerprint=all(map(_may_have_fingerprint, paths)),
        skipped=skipped,
    )


def _picture_frames(path: Path, count: int, fps: float, first: int = 0) -> Iterator[Frame]:
    now = 0.0
    with open_picture(path) as image:
        for index, page in enumerate(itertools.islice(ImageSequence.Iterator(image), count)):
            page.load()  # a WebP tells its duration only then
            if index >= first:
                yield Frame(to_bgr(page), now, path.name if count == 1 else None, index)
            now += page.info.get("duration", 0) / 1000 or 1 / fps


def picture_source(path: Path, fps: float | None) -> Recording:
    """One frame, or all of an animation's. A camera's MPO holds only previews after its first."""
    with open_picture(path) as image:
        fingerprint = has_fingerprint(image)
        count = 1 if image.format in ("MPO", "HEIF") else getattr(image, "n_frames", 1)
        if count > 1:
            image.load()
        duration = count > 1 and image.info.get("duration")
    if fps and duration:
        raise InputError(f"{path} has its own frame rate; drop --fps.")
    rate = 1000 / duration if duration else fps or DEFAULT_FPS
    read = partial(_picture_frames, path, count, rate)
    return Recording(
        str(path), read, rate, count, [path], seekable=True, has_fingerprint=fingerprint
    )

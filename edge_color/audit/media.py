"""Finding pictures and clips, and gathering the evidence in each."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple

from edge_color.audit.uv import uv_log_odds
from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.kernels.cpu import array_sampler
from edge_color.order import policy
from edge_color.order.classifier import Classifier, thumbnail_of
from edge_color.order.evidence import Evidence
from edge_color.pictures import (
    find_files,
    has_fingerprint,
    is_hidden,
    is_picture,
    open_picture,
    to_bgr,
)
from edge_color.video import clips

log = logging.getLogger(__name__)

MAX_NAMED = 3


class Examined(NamedTuple):
    evidence: Evidence
    writer: Hashable
    """Equal for files in one folder with one format and one set of encoder tables."""
    size: tuple[int, ...]
    uv_log_odds: float
    """That a swap of red and blue, if there is one, is really an exchange of U and V."""


def split_media(files: Iterable[Path], folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's pictures and clips, and its other files. Hidden files are in neither."""
    media: list[Path] = []
    others: list[Path] = []
    for path in files:
        if not is_hidden(path.relative_to(folder)):
            (media if is_picture(path) or clips.is_clip(path) else others).append(path)
    return media, others


def name_left_out(paths: Iterable[Path]) -> None:
    """Log files that are neither pictures nor clips: by name, or if they are many by suffix."""
    by_suffix = defaultdict(list)
    for path in paths:
        by_suffix[path.suffix.lower()].append(repr(path.name))
    names = [
        ", ".join(group) if len(group) <= MAX_NAMED else f"{len(group)} files like {group[0]}"
        for group in by_suffix.values()
    ]
    if names:
        log.info("Not examined, as neither pictures nor clips: %s.", ", ".join(names))


def media_in(paths: Iterable[Path]) -> list[Path]:
    """Folders give their pictures and clips. Anything else is kept, so that it gets a verdict."""
    found, others = [], []
    for path in paths:
        media, rest = split_media(find_files(path) if path.is_dir() else (), path)
        found += media or [path]
        others += rest
    name_left_out(others)
    return list(dict.fromkeys(found))


def _uv_log_odds(evidence: Evidence, picture: Pixels, classifier: Classifier) -> float:
    if evidence.likeliest != "rgb" or evidence.fingerprint == "rgb":
        return 0.0
    return uv_log_odds(thumbnail_of(picture, classifier.size))


def _examine_picture(path: Path, classifier: Classifier) -> Examined:
    with open_picture(path) as image:
        size, is_lossless = tuple(sorted(image.size)), has_fingerprint(image)
        writer = path.parent, image.format, repr(getattr(image, "quantization", is_lossless))
        if image.format == "JPEG":
            image.draft(None, (4 * classifier.size,) * 2)
        pixels = to_bgr(image, stored=True)
    evidence = classifier.examine(array_sampler(pixels), is_lossless)
    return Examined(evidence, writer, size, _uv_log_odds(evidence, pixels, classifier))


def _examine_clip(path: Path, classifier: Classifier) -> Examined:
    clips.check_whole(path)
    if not (frames := clips.previews(path)):
        raise InputError(f"{path} is damaged: none of its frames can be decoded.")
    seen = [classifier.examine(array_sampler(frame), use_fingerprint=False) for frame in frames]
    if (evidence := policy.pool_clip(seen, classifier.sure)) is None:
        raise InputError(f"{path} changes its order part way; `stream` repairs such a clip.")
    # A clip's views are pooled already, so it forms no group with others.
    return Examined(evidence, path, (), _uv_log_odds(evidence, frames[0], classifier))


def examine(path: Path, classifier: Classifier) -> Examined | str:
    """The file's evidence, or a sentence that says why it has none."""
    try:
        if not path.is_file():
            fault = "holds no pictures or clips" if path.is_dir() else "does not exist as a file"
            return f"{path} {fault}."
        return (_examine_clip if clips.is_clip(path) else _examine_picture)(path, classifier)
    except InputError as error:
        return str(error)
    except Exception as error:  # decoders fail in many ways, and one file must not end a run
        return f"{path} cannot be read: {error}."

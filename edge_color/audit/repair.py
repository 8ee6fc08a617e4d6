"""Undoing a swap in one file. Whatever else the file holds is kept, or the file is refused."""

import shutil
from pathlib import Path

from edge_color.audit.repair_clip import is_gray_clip, repair_clip
from edge_color.audit.repair_picture import is_gray_picture, repair_picture
from edge_color.errors import InputError
from edge_color.files import atomic_path
from edge_color.video.clips import is_clip


def repair_file(source: Path, target: Path, swap: str) -> bool:
    """Write the whole repair to `target` or nothing. False for a gray file, which has no swap."""
    if is_clip(source):
        is_gray, repair, plain_format = is_gray_clip, repair_clip, "H.264 in MP4"
    else:
        is_gray, repair, plain_format = is_gray_picture, repair_picture, "PNG"
    if is_gray(source):
        return False
    with atomic_path(target) as scratch:
        try:
            repair(source, scratch, swap)
        except Exception as error:  # odd files fail in many ways, and one must not stop the rest
            if isinstance(error, OSError) and error.errno:
                raise  # a fault of the disk
            if isinstance(error, InputError) and scratch.name not in str(error):
                raise  # the source is damaged, and the message says how
            reason = "the result would be unreadable" if isinstance(error, InputError) else error
            raise InputError(
                f"{source} cannot be repaired whole: {reason}; convert it to {plain_format} first."
            ) from error
        shutil.copystat(source, scratch)
    return True

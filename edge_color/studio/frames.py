"""Frozen frames. They stay in memory, and are never written to a file."""

import secrets
from collections.abc import Collection, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.light.follower import estimate_light
from edge_color.palette import Palette
from edge_color.runtime.overlay import class_colors
from edge_color.runtime.pipeline import Pipeline

MAX_FRAMES, MAX_FRAME_BYTES = 100, 200 << 20
TINT_ALPHA = 150


class FrozenFrame(NamedTuple):
    picture: Pixels
    """BGR, in the corrected order."""
    name: str | None
    """A picture's path within its folder."""


def with_frame(
    frames: Mapping[str, FrozenFrame], new: FrozenFrame, painted: Collection[str]
) -> dict[str, FrozenFrame]:
    """`new` comes last. To make room for it, the oldest frames that nobody painted on go."""
    kept = dict(frames)
    spare = (key for key in frames if key not in painted)
    while kept and (
        len(kept) >= MAX_FRAMES
        or sum(each.picture.nbytes for each in (*kept.values(), new)) > MAX_FRAME_BYTES
    ):
        if (key := next(spare, None)) is None:
            raise InputError("Too many frames are painted; save, and go on from that palette.")
        del kept[key]
    # The key is random, so that a page left open cannot mistake it for a frame of an earlier run.
    return {**kept, secrets.token_hex(8): new}


def tint_png(picture: Pixels, palette: Palette, chosen: Collection[str], light: str) -> bytes:
    """A clear layer that shows where each chosen class lies, in the overlay's colour for it."""
    # The row after the last class is for the label -1, and stays clear.
    tints = np.zeros((len(palette.names) + 1, 4), np.uint8)
    tints[:-1] = [(*rgb[::-1], TINT_ALPHA) for rgb in class_colors(palette.names).values()]
    seen = picture if light == "fixed" else estimate_light(palette, picture).apply(picture)
    with Pipeline(chosen, palette, "bgr", device="cpu", image=False, light="fixed") as pipeline:
        layer = tints.take(pipeline.process(seen).labels, axis=0, mode="wrap")
    return cv2.imencode(".png", layer)[1].tobytes()

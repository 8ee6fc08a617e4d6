"""A folder of photos as training batches."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from edge_color.channels import Pixels, reorder
from edge_color.errors import InputError
from edge_color.pictures import read_picture
from edge_color.training import looks
from edge_color.training.networks import orders_of, ranks_of
from edge_color.training.settings import Settings

log = logging.getLogger(__name__)

TIE = [0.0, 0.0, 0.0]
ARBITRARY_SHARE = 0.02


def load_photos(paths: Iterable[Path], short_side: int) -> list[Pixels]:
    """Read and shrink the photos. One that cannot be read is named and left out."""
    photos = []
    for path in paths:
        try:
            photo = read_picture(path, min_side=2 * short_side)
        except InputError as error:
            log.warning("Left out: %s", error)
            continue
        scale = short_side / min(photo.shape[:2])
        if scale < 1:
            shrunk = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            photo = np.asarray(shrunk, np.uint8)
        photos.append(photo)
    return photos


def _example(
    photo: Pixels, photos: Sequence[Pixels], settings: Settings, size: int, rng: Generator
) -> tuple[Pixels, list[float]]:
    orders = orders_of(settings)
    if settings.camera_looks:
        orders += ("rgb", "bgr")  # the hardest pair, and the one that cameras mix up
    order = orders[rng.integers(len(orders))]
    if not settings.camera_looks:
        picture = reorder(looks.crop(photo, size, rng), "bgr", order)
        return picture, TIE if (picture == picture[..., :1]).all() else ranks_of(order)
    choice = rng.random()
    if choice < ARBITRARY_SHARE:
        picture, ranks = looks.graphic(size, rng), TIE
    elif choice < 2 * ARBITRARY_SHARE:
        picture, ranks = looks.monochrome(looks.crop(photo, size, rng), rng), TIE
    else:
        picture, ranks = looks.framing(photo, photos, size, rng), ranks_of(order)
    swapped = reorder(looks.degrade(picture, rng), "bgr", order)
    return looks.maybe_compress(swapped, rng), ranks


def batches(
    photos: Sequence[Pixels], settings: Settings, epoch: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """One epoch of pictures in random orders, with each channel's rank. Seeded by the epoch."""
    rng = np.random.default_rng([settings.seed, epoch])
    size = settings.size * 3 // 4 if epoch < settings.small_epochs else settings.size
    for chosen in np.array_split(rng.permutation(len(photos)), steps_per_epoch(photos, settings)):
        examples = [_example(photos[index], photos, settings, size, rng) for index in chosen]
        pictures, ranks = zip(*examples, strict=True)
        yield torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float(), torch.tensor(ranks)


def steps_per_epoch(photos: Sequence[Pixels], settings: Settings) -> int:
    return max(1, len(photos) // settings.batch)

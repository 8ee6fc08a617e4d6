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
from edge_color.training import augmentation
from edge_color.training.networks import orders_of, ranks_of
from edge_color.training.settings import Settings

log = logging.getLogger(__name__)

TIE = [0.0, 0.0, 0.0]


def load_photos(paths: Iterable[Path], short_side: int) -> dict[Path, Pixels]:
    """Read and shrink the photos. One that cannot be read is named and left out."""
    photos = {}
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
        photos[path] = photo
    return photos


class PhotoBatches:
    """Pictures in random orders, with each channel's rank. An epoch is seeded by its number."""

    def __init__(self, photos: Sequence[Pixels], settings: Settings) -> None:
        self._photos, self._settings = photos, settings
        self.steps = max(1, len(photos) // settings.batch)

    def _example(self, photo: Pixels, size: int, rng: Generator) -> tuple[Pixels, list[float]]:
        orders = orders_of(self._settings)
        if not self._settings.augment:
            order = orders[rng.integers(len(orders))]
            picture = reorder(augmentation.crop(photo, size, rng), "bgr", order)
            return picture, TIE if (picture == picture[..., :1]).all() else ranks_of(order)
        orders += ("rgb", "bgr")  # the hardest pair, and the one that cameras mix up
        order = orders[rng.integers(len(orders))]
        picture, has_order = augmentation.camera_view(photo, self._photos, size, rng)
        swapped = augmentation.maybe_compress(reorder(picture, "bgr", order), rng)
        return swapped, ranks_of(order) if has_order else TIE

    def epoch(self, number: int) -> Iterator[tuple[Tensor, Tensor]]:
        settings = self._settings
        rng = np.random.default_rng([settings.seed, number])
        size = settings.size * 3 // 4 if number < settings.small_epochs else settings.size
        for chosen in np.array_split(rng.permutation(len(self._photos)), self.steps):
            examples = [self._example(self._photos[index], size, rng) for index in chosen]
            pictures, ranks = zip(*examples, strict=True)
            images = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()
            yield images, torch.tensor(ranks)

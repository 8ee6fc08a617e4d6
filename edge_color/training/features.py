"""Photos as stored backbone features, from which a head learns in seconds."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edge_color.channels import Pixels, reorder
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS
from edge_color.threads import Track, parallel_map, usable_cores
from edge_color.training import augmentation
from edge_color.training.backbone import WIDTH
from edge_color.training.head import feature_extractor
from edge_color.training.settings import Settings

RARE_ORDERS = [order for order in SIX_ORDERS if order not in TWO_ORDERS]
DRAWS_OF_A_LONE_PHOTO = 40
RENDERED_EVERY = 8


def draws_of(paths: Sequence[Path], max_draws: int) -> list[int]:
    """Each photo's index, more often the smaller its folder, so that every camera counts."""
    sizes = Counter(path.parent for path in paths)
    counts = (math.ceil(DRAWS_OF_A_LONE_PHOTO / math.sqrt(sizes[path.parent])) for path in paths)
    return [index for index, count in enumerate(counts) for _ in range(min(count, max_draws))]


class FeatureBatches:
    """Each draw of a photo is seen as RGB, as BGR and, for a scorer, in one rarer order."""

    def __init__(
        self,
        photos: Mapping[Path, Pixels],
        settings: Settings,
        backbone: bytes,
        track: Track | None,
    ) -> None:
        self._settings, self._photos = settings, list(photos.values())
        self._extract = feature_extractor(backbone)
        draws, views = draws_of(list(photos), settings.max_draws), 2 + (settings.kind == "scorer")
        self._first_rendered = len(draws)
        draws += range(RENDERED_EVERY - 1, len(photos), RENDERED_EVERY)
        self.steps = max(1, len(draws) // settings.batch)
        self.features = torch.empty(len(draws), views, WIDTH, dtype=torch.float16)
        self.ranks = torch.zeros(len(draws), views)
        parallel_map(lambda n: self._draw(n, draws[n]), range(len(draws)), usable_cores(), track)

    def _draw(self, number: int, index: int) -> None:
        rng = np.random.default_rng([self._settings.seed, number])
        photo, size = self._photos[index], self._settings.size
        if number < self._first_rendered:
            picture, has_order = augmentation.camera_view(photo, self._photos, size, rng)
        else:
            picture, has_order = augmentation.rendered(photo, size, rng), True
        orders = ["rgb", "bgr", RARE_ORDERS[rng.integers(4)]][: self.features.shape[1]]
        # Compression in a wrong order too keeps its artefacts from giving the true one away.
        stored = orders[rng.integers(len(orders))][::-1]
        picture = augmentation.maybe_compress(reorder(picture, "bgr", stored), rng)
        views = np.stack([reorder(picture, stored, order) for order in orders])
        self.features[number] = torch.from_numpy(self._extract(views.astype(np.float32)))
        self.ranks[number, 0] = float(has_order)

    def statistics(self) -> dict[str, Tensor]:
        """What a new head standardises its inputs by."""
        some = self.features[:: 1 + len(self.features) // 5000].flatten(0, 1).float()
        return {"mean": some.mean(dim=0), "deviation": some.std(dim=0) + 1e-3}

    def epoch(self, number: int) -> Iterator[tuple[Tensor, Tensor]]:
        rng = np.random.default_rng([self._settings.seed, number])
        for chosen in np.array_split(rng.permutation(len(self.features)), self.steps):
            yield self.features[chosen].float(), self.ranks[chosen]

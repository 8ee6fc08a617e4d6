"""The shipped design: a small head that rates how natural each order makes a picture look."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_color.channels import permutation
from edge_color.training.backbone import WIDTH
from edge_color.training.graphs import FEATURES, PLACEHOLDER_DOMAIN, VIEWS
from edge_color.training.networks import OrderNetwork, PairLoss, spread

# In cross-validation over cameras, distraction of 0.5 to 1 helped and more dropout changed little.
# The width is not tuned.
HIDDEN, FEATURE_DROPOUT, DISTRACTION = 128, 0.2, 0.6


def feature_extractor(backbone: bytes) -> Callable[[Any], Any]:
    """Runs on one core, and may be called from several threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(backbone, options, ["CPUExecutionProvider"])
    return lambda views: session.run([FEATURES], {VIEWS: views})[0]


class _Frozen(torch.autograd.Function):
    """The backbone within Torch. Exported, it leaves a node for `insert_backbone` to replace."""

    @staticmethod
    def forward(context: Any, views: Tensor, extract: Callable[[Any], Any]) -> Tensor:
        return torch.from_numpy(extract(views.cpu().numpy())).to(views.device)

    @staticmethod
    def symbolic(graph: Any, views: Any, extract: Any) -> Any:
        node = graph.op(f"{PLACEHOLDER_DOMAIN}::Backbone", views)
        return node.setType(views.type().with_sizes([None, WIDTH]))


class HeadNetwork(OrderNetwork):
    """It learns from stored features, and runs the backbone only to score pictures."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, orders: tuple[str, ...], backbone: bytes) -> None:
        super().__init__()
        self.orders, self._backbone = orders, backbone
        self.register_buffer("mean", torch.zeros(WIDTH))
        self.register_buffer("deviation", torch.ones(WIDTH))
        self.rate = nn.Sequential(
            nn.Linear(WIDTH, HIDDEN), nn.GELU(), nn.Dropout(0.1), nn.Linear(HIDDEN, 1)
        )

    @cached_property
    def _extract(self) -> Callable[[Any], Any]:
        return feature_extractor(self._backbone)

    def _ratings_without(self, ratings: Tensor, colour: str) -> Tensor:
        """For each channel, the summed odds of the orders in which it is not `colour`."""
        others = [[k for k, o in enumerate(self.orders) if o[at] != colour] for at in range(3)]
        return ratings[:, torch.tensor(others)].logsumexp(dim=2)

    def forward(self, images: Tensor) -> Tensor:
        """A channel's score is the evidence that it is red, less the evidence that it is blue."""
        channels = torch.tensor([permutation(order, "rgb") for order in self.orders]).flatten()
        side = int(images.shape[-1])
        views = images[:, channels].reshape(-1, 3, side, side).permute(0, 2, 3, 1)
        features = (_Frozen.apply(views.contiguous(), self._extract) - self.mean) / self.deviation
        ratings = self.rate(features).reshape(-1, len(self.orders))
        if len(self.orders) == 2:
            return spread(ratings[:, 0] - ratings[:, 1])
        return self._ratings_without(ratings, "b") - self._ratings_without(ratings, "r")

    def loss(self, features: Tensor, ranks: Tensor, pair_loss: PairLoss) -> Tensor:
        """For N x views x `WIDTH` features. The true view comes first, and is ranked against each.

        All views of a picture lose the same features and gain some of another picture's, so that
        the head learns what the order changes rather than what the scene is.
        """
        features = (features - self.mean) / self.deviation
        another = features[:, :1].roll(1, dims=0)
        features = features + DISTRACTION * torch.randn_like(features[:, :1, :1]) * another
        kept = functional.dropout(torch.ones_like(another), FEATURE_DROPOUT)
        ratings = self.rate(features * kept)[..., 0].float()
        pairs = [[0, wrong] for wrong in range(1, ratings.shape[1])]
        return torch.stack([pair_loss(ratings[:, pair], ranks[:, pair]) for pair in pairs]).mean()

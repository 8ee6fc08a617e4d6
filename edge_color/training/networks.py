"""Networks that turn N x 3 x H x W pictures (0 to 255) into three scores, highest for red."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_color.channels import ORDERS, permutation
from edge_color.errors import require
from edge_color.training.settings import Settings

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTHS = (32, 64, 128, 256)

PairLoss = Callable[[Tensor, Tensor], Tensor]


def ranks_of(order: str) -> list[float]:
    """The partial order R > G > B, as 1, 0 and -1 for each channel in memory."""
    return [1.0 - "rgb".index(channel) for channel in order]


def orders_of(settings: Settings) -> tuple[str, ...]:
    return ORDERS if settings.kind == "scorer" else ("rgb", "bgr")


def _block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def spread(gap: Tensor) -> Tensor:
    """A detector's one number as three scores, with green halfway."""
    return torch.stack([gap / 2, gap * 0, -gap / 2], dim=1)


class UNet(nn.Module):
    """Encoders to 32, 64, 128 and 256 channels, decoders back, then the map's mean."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(map(_block, (inputs, *WIDTHS), WIDTHS))
        self.decoders = nn.ModuleList(_block(3 * width, width) for width in WIDTHS[-2::-1])
        self.last = nn.Conv2d(WIDTHS[0], outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        skips = [self.encoders[0](images / 127.5 - 1)]
        for encoder in list(self.encoders)[1:]:
            skips.append(encoder(functional.max_pool2d(skips[-1], 2)))
        features = skips.pop()
        for decoder in self.decoders:
            upsampled = functional.interpolate(features, scale_factor=2)
            features = decoder(torch.cat([upsampled, skips.pop()], dim=1))
        # Channels' scores differ by less than bfloat16 resolves, so the last layer stays in FP32.
        with torch.autocast(images.device.type, enabled=False):
            return self.last(features.float()).mean(dim=(2, 3))


class OrderNetwork(nn.Module):
    def loss(self, images: Tensor, ranks: Tensor, pair_loss: PairLoss) -> Tensor:
        return pair_loss(self(images), ranks)


class PaperScorer(OrderNetwork):
    """Scores each channel alone."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(1, 1)

    def forward(self, images: Tensor) -> Tensor:
        return self.unet(images.reshape(-1, 1, *images.shape[2:])).reshape(-1, 3)


class JointScorer(OrderNetwork):
    """The paper's network and loss, but seeing the channels together as its baseline does."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(3, 3)

    def forward(self, images: Tensor) -> Tensor:
        return self.unet(images)


class PaperDetector(OrderNetwork):
    """Scores channels 1 and 2 together against 1 and 3; s12 > s13 means RGB."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(2, 1)

    def pair_scores(self, images: Tensor) -> Tensor:
        return self.unet(torch.cat([images[:, :2], images[:, ::2]])).reshape(2, -1).T

    def forward(self, images: Tensor) -> Tensor:
        s12, s13 = self.pair_scores(images).unbind(dim=1)
        return spread(s12 - s13)

    def loss(self, images: Tensor, ranks: Tensor, pair_loss: PairLoss) -> Tensor:
        return pair_loss(self.pair_scores(images), ranks[:, 1:])


class SoftmaxBaseline(OrderNetwork):
    """The same U-Net as a classifier with one class an order."""

    ranks: Tensor

    def __init__(self, orders: tuple[str, ...]) -> None:
        super().__init__()
        self.unet = UNet(3, len(orders))
        self.register_buffer("ranks", torch.tensor([ranks_of(order) for order in orders]))

    def forward(self, images: Tensor) -> Tensor:
        best = self.unet(images).topk(2)
        return self.ranks[best.indices[:, 0]] * (best.values[:, :1] - best.values[:, 1:])

    def loss(self, images: Tensor, ranks: Tensor, pair_loss: PairLoss) -> Tensor:
        agreement = ranks @ self.ranks.T
        likely = (agreement == agreement.amax(dim=1, keepdim=True)).float()
        return functional.cross_entropy(self.unet(images), likely / likely.sum(1, keepdim=True))


class MobileNet(OrderNetwork):
    """A pretrained convolutional network, tuned whole, that sees the channels together.

    It learns from one arrangement at a time. At inference it scores every arrangement in
    `orders` and averages, so its scores permute with the channels.
    """

    def __init__(self, orders: tuple[str, ...], pretrained: bool) -> None:
        super().__init__()
        self.orders = orders
        self.backbone: Any = require("timm", "This network", "train").create_model(
            MOBILENET, pretrained=pretrained, num_classes=3, drop_rate=0.1, drop_path_rate=0.05
        )
        # The first layers cost a fifth of a step, and tuning them invites learning JPEG artefacts.
        self.frozen = [self.backbone.conv_stem, self.backbone.bn1, self.backbone.blocks[0]]
        for layer in self.frozen:
            layer.requires_grad_(False)
        nn.init.zeros_(self.backbone.classifier.weight)

    def train(self, mode: bool = True) -> "MobileNet":
        super().train(mode)
        for layer in self.frozen:
            layer.eval()
        return self

    @staticmethod
    def normalise(images: Tensor) -> Tensor:
        peak = images.amax(dim=(1, 2, 3), keepdim=True).clamp(min=32)
        return (images / peak - 0.45) / 0.225

    def forward(self, images: Tensor) -> Tensor:
        planes = self.normalise(images).split(1, dim=1)
        views = [torch.cat([planes[c] for c in permutation("rgb", o)], dim=1) for o in self.orders]
        seen = self.backbone(torch.cat(views)).reshape(len(views), -1, 3)
        returned = [seen[k][:, permutation(o, "rgb")] for k, o in enumerate(self.orders)]
        scores = torch.stack(returned).mean(dim=0)
        if len(self.orders) == 2:
            return spread(scores[:, 0] - scores[:, 2])
        return scores - scores.mean(dim=1, keepdim=True)

    def loss(self, images: Tensor, ranks: Tensor, pair_loss: PairLoss) -> Tensor:
        return pair_loss(self.backbone(self.normalise(images)), ranks)

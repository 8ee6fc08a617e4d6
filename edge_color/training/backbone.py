"""The frozen backbone of the shipped models: DINOv2, as an ONNX graph with 8-bit weights.

It turns V x size x size x 3 pictures (RGB, 0 to 255) into V x `WIDTH` features. A head
learns from the output of this very graph, so quantisation cannot surprise it later.
"""

import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from edge_color.errors import require
from edge_color.training.graphs import FEATURES, VIEWS, trace

PRETRAINED = "vit_small_patch14_dinov2.lvd142m"
PATCH, BLOCK_WIDTH = 14, 384
TAPS = (3, 6, 8, 10, 12)
"""The blocks after which tokens are read. Early ones keep more of the colour."""
WIDTH = 2 * len(TAPS) * BLOCK_WIDTH + 3


class Backbone(nn.Module):
    """The class token and the mean patch token after several blocks."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.side = size // PATCH
        self.vit: Any = require("timm", "Building the backbone", "train").create_model(
            PRETRAINED, pretrained=True, img_size=size
        )
        self.vit.blocks = self.vit.blocks[: max(TAPS)]
        self.mean, self.deviation = (
            torch.tensor(self.vit.pretrained_cfg[name]).view(3, 1, 1) for name in ("mean", "std")
        )

    def _attend(self, attention: Any, tokens: Tensor) -> Tensor:
        """Written out, because the fused operator is exported with costly shape arithmetic."""
        count, heads = self.side**2 + 1, attention.num_heads
        parts = attention.qkv(tokens).reshape(-1, count, 3 * heads, attention.head_dim)
        query, key, value = parts.transpose(1, 2).split(heads, dim=1)
        weights = (query @ key.transpose(2, 3) * attention.scale).softmax(dim=-1)
        return attention.proj((weights @ value).transpose(1, 2).reshape(-1, count, BLOCK_WIDTH))

    def _tint(self, images: Tensor) -> Tensor:
        """The mean tint. DINOv2 was taught to ignore much of that."""
        tint = images.mean(dim=(2, 3))
        return tint - tint.mean(dim=1, keepdim=True)

    def forward(self, views: Tensor) -> Tensor:
        images = views.permute(0, 3, 1, 2)
        images = images / images.amax(dim=(1, 2, 3), keepdim=True).clamp(min=32)
        tokens = self.vit._pos_embed(self.vit.patch_embed((images - self.mean) / self.deviation))
        features = []
        for depth, block in enumerate(self.vit.blocks, 1):
            tokens = tokens + block.ls1(self._attend(block.attn, block.norm1(tokens)))
            tokens = tokens + block.ls2(block.mlp(block.norm2(tokens)))
            if depth in TAPS:
                normal = functional.layer_norm(tokens, (BLOCK_WIDTH,))
                features += [normal[:, 0], normal[:, 1:].mean(dim=1)]
        return torch.cat([*features, self._tint(images)], dim=1)


@torch.no_grad()
def _smooth(backbone: Backbone, examples: Tensor) -> None:
    """Move the few very large input channels of each layer into its weights (SmoothQuant).

    ONNX Runtime gives all of a layer's inputs one 8-bit scale, which those channels would set.
    """
    pairs = [(block.norm1, block.attn.qkv) for block in backbone.vit.blocks]
    pairs += [(block.norm2, block.mlp.fc1) for block in backbone.vit.blocks]
    peaks: dict[nn.Module, Tensor] = {}

    def note(norm: nn.Module, inputs: Any, output: Tensor) -> None:
        peaks[norm] = output.abs().amax(dim=(0, 1))

    hooks = [norm.register_forward_hook(note) for norm, _ in pairs]
    backbone(examples)
    for hook in hooks:
        hook.remove()
    for norm, linear in pairs:
        factor = (peaks[norm] / linear.weight.abs().amax(dim=0)).sqrt().clamp(min=1e-3)
        norm.weight /= factor
        norm.bias /= factor
        linear.weight *= factor


def build_backbone(examples: Tensor) -> onnx.ModelProto:
    """From the published weights, which timm downloads. `examples` are a few typical views."""
    backbone = Backbone(examples.shape[1]).eval()
    _smooth(backbone, examples)
    with tempfile.TemporaryDirectory() as folder:
        # Full 8-bit weights would overflow the integer product on x86 without VNNI.
        quantize_dynamic(
            trace(backbone, examples[:2], VIEWS, FEATURES),
            path := Path(folder) / "backbone.onnx",
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        return onnx.load(path)

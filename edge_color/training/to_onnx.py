"""Torch to ONNX, in the form that `edge_color.inference.model` describes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from edge_color.channels import Pixels
from edge_color.files import atomic_path
from edge_color.inference.model import INPUT, METADATA_KEY, OUTPUT, ModelInfo
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.inference.probes import checked_difference, probe_thumbnails
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.graphs import insert_backbone, trace


class Deployed(nn.Module):
    """A network behind the runtime's interface: N x H x W x 3 bytes in."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, thumbnails: Tensor) -> Tensor:
        images = thumbnails.float().permute(0, 3, 1, 2)  # TensorRT cannot transpose bytes
        spread = images.amax(dim=1) - images.amin(dim=1)
        # Rounding must not break a gray picture's tie.
        return self.network(images) * spread.amax(dim=(1, 2)).clamp(max=1).unsqueeze(1)


def torch_scorer(checkpoint: Checkpoint, device: str = "cpu") -> Callable[[Pixels], Any]:
    network = Deployed(checkpoint.network()).eval().to(device)

    @torch.inference_mode()
    def scores(thumbnails: Pixels) -> Any:
        return network(torch.from_numpy(thumbnails).to(device)).cpu().numpy()

    return scores


def write_onnx(checkpoint: Checkpoint, path: Path) -> float:
    """Returns the largest difference of its scores from Torch's."""
    settings = checkpoint.settings
    example = torch.zeros(1, settings.size, settings.size, 3, dtype=torch.uint8)
    model = trace(Deployed(checkpoint.network()), example, INPUT, OUTPUT)
    if checkpoint.backbone:
        insert_backbone(model, checkpoint.backbone)
    info = ModelInfo(kind=settings.kind, size=settings.size, confidence=checkpoint.confidence)
    onnx.helper.set_model_props(model, {METADATA_KEY: info.model_dump_json()})
    probes = probe_thumbnails(settings.size, 8)
    with atomic_path(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
        return checked_difference(
            OnnxRunner(scratch).scores(probes), torch_scorer(checkpoint)(probes), path
        )

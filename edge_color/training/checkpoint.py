"""Checkpoints: safetensors files, which load without running code."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from edge_color.errors import InputError
from edge_color.files import write_atomically
from edge_color.inference.model import Confidences
from edge_color.training.head import HeadNetwork
from edge_color.training.networks import (
    JointScorer,
    MobileNet,
    OrderNetwork,
    PaperDetector,
    PaperScorer,
    SoftmaxBaseline,
    orders_of,
)
from edge_color.training.settings import Settings

FORMAT_1, FORMAT = "edge-color-checkpoint-1", "edge-color-checkpoint-2"


def build_network(
    settings: Settings, backbone: bytes = b"", pretrained: bool = False
) -> OrderNetwork:
    if settings.arch == "dinov2":
        return HeadNetwork(orders_of(settings), backbone)
    if settings.arch == "mobilenet":
        return MobileNet(orders_of(settings), pretrained)
    if settings.arch == "joint":
        return JointScorer()
    if settings.arch == "softmax":
        return SoftmaxBaseline(orders_of(settings))
    return PaperScorer() if settings.kind == "scorer" else PaperDetector()


def _settings_in(notes: dict[str, str]) -> Settings:
    if notes.get("format") not in (FORMAT_1, FORMAT):
        raise ValueError(f"its format is {notes.get('format')!r}, not {FORMAT!r}")
    stored = json.loads(notes["settings"])
    if notes["format"] == FORMAT_1:
        stored["augment"] = stored.pop("camera_looks")
        stored["arch"] = "mobilenet" if stored["arch"] == "shipped" else stored["arch"]
    return Settings.model_validate(stored)


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    epochs_done: int
    weights: dict[str, Tensor]
    optimiser: dict[str, Tensor] = field(default_factory=dict)
    confidence: Confidences = field(default_factory=Confidences)
    backbone: bytes = field(default=b"", repr=False)
    """The frozen ONNX graph on which a DINOv2 head was trained."""

    @classmethod
    def untrained(cls, settings: Settings, backbone: bytes = b"") -> "Checkpoint":
        """Random weights, or ImageNet's for a MobileNet."""
        torch.manual_seed(settings.seed)
        weights = build_network(settings, backbone, pretrained=True).state_dict()
        return cls(settings, 0, weights, backbone=backbone)

    def network(self) -> OrderNetwork:
        network = build_network(self.settings, self.backbone)
        network.load_state_dict(self.weights)
        return network.eval()

    def save(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": tensor.detach().cpu().contiguous()
            for part, named in (("weights", self.weights), ("optimiser", self.optimiser))
            for name, tensor in named.items()
        }
        if self.backbone:
            tensors["backbone/onnx"] = torch.frombuffer(bytearray(self.backbone), dtype=torch.uint8)
        notes = {
            "format": FORMAT,
            "settings": self.settings.model_dump_json(),
            "epochs_done": str(self.epochs_done),
            "confidence": self.confidence.model_dump_json(),
        }
        write_atomically(path, save(tensors, notes))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        parts: dict[str, dict[str, Tensor]] = {"weights": {}, "optimiser": {}, "backbone": {}}
        try:
            with safe_open(path, framework="pt") as file:
                notes = file.metadata() or {}
                settings = _settings_in(notes)
                for key in file.keys():  # noqa: SIM118 - not a dict
                    part, name = key.split("/", 1)
                    parts[part][name] = file.get_tensor(key)
            backbone = b"".join(each.numpy().tobytes() for each in parts["backbone"].values())
            confidence = Confidences.model_validate_json(notes["confidence"])
            return cls(
                settings,
                int(notes["epochs_done"]),
                parts["weights"],
                parts["optimiser"],
                confidence,
                backbone,
            )
        except (OSError, SafetensorError, ValueError, KeyError) as error:
            raise InputError(
                f"{path} is not a checkpoint from `edge-color train`: {str(error).splitlines()[0]}."
            ) from error

"""A whole training run: choosing photos, the starting point, and the finished model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from edge_color.channels import Pixels
from edge_color.errors import InputError, UnavailableError
from edge_color.inference.model import ASSETS, Confidences
from edge_color.order.classifier import SIX_ORDERS, TWO_ORDERS, thumbnail_of
from edge_color.runtime.devices import check_device
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.evaluation import accuracy, fit_confidence
from edge_color.training.fit import untrained
from edge_color.training.settings import Settings
from edge_color.training.to_onnx import torch_scorer

MIN_PHOTOS = 8
HELD_OUT, MAX_HELD_OUT = 0.1, 500


def choose_device(name: str) -> str:
    if check_device(name) == "cuda" and not torch.cuda.is_available():
        raise UnavailableError("Torch finds no usable GPU; use --device cpu.")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"


def split(
    paths: Sequence[Path], root: Path, hold_out: Sequence[str]
) -> tuple[list[Path], list[Path]]:
    """Training and validation photos: the named subfolders, or else the last tenth by name.

    Neighbours by name are often alike, so a random tenth would flatter the model.
    """
    for name in hold_out:
        if not any(path.is_relative_to(root / name) for path in paths):
            raise InputError(f"--hold-out names {root / name}, which holds no pictures.")
    held = {path for path in paths if any(path.is_relative_to(root / name) for name in hold_out)}
    held = held or set(paths[-min(max(2, int(len(paths) * HELD_OUT)), MAX_HELD_OUT) :])
    return [path for path in paths if path not in held], [path for path in paths if path in held]


def shipped_weights(kind: str) -> Path:
    return ASSETS / f"{kind}.safetensors"


def starting_point(settings: Settings, start: Path | None, from_imagenet: bool) -> Checkpoint:
    """A checkpoint's weights, the shipped model's, or fresh ones."""
    if start is None and (from_imagenet or settings.arch != "shipped"):
        return untrained(settings)
    earlier = Checkpoint.load(start or shipped_weights(settings.kind))
    same_network = earlier.settings.kind == settings.kind or settings.arch == "shipped"
    if earlier.settings.arch != settings.arch or not same_network:
        raise InputError(
            f"{start} is a {earlier.settings.arch} {earlier.settings.kind}; train the same."
        )
    return Checkpoint(settings, 0, earlier.weights)


def resumed(path: Path, changes: dict[str, object]) -> Checkpoint:
    """Only the number of epochs may differ from the run that is taken up."""
    checkpoint = Checkpoint.load(path)
    for name, value in changes.items():
        if name != "epochs" and value != (was := getattr(checkpoint.settings, name)):
            raise InputError(
                f"{path} was trained with {name} {was}, not {value}; keep that to resume."
            )
    return replace(checkpoint, settings=checkpoint.settings.model_copy(update=changes))


def finish(
    checkpoint: Checkpoint, photos: Sequence[Pixels], device: str = "cpu"
) -> tuple[Checkpoint, dict[str, float]]:
    """With its confidence fitted on the validation photos, and its accuracy on them."""
    settings, scorer = checkpoint.settings, torch_scorer(checkpoint, device)
    orders = SIX_ORDERS if settings.kind == "scorer" else TWO_ORDERS
    fitted = {
        each: fit_confidence(scorer, photos, settings.size, each) for each in {TWO_ORDERS, orders}
    }
    confidence = Confidences(two_orders=fitted[TWO_ORDERS], six_orders=fitted[orders])
    thumbnails = [thumbnail_of(photo, settings.size) for photo in photos]
    return replace(checkpoint, confidence=confidence), accuracy(scorer, thumbnails, orders)

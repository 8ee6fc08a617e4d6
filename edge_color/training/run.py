"""A whole training run: choosing photos, the starting point, and the finished model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch

from edge_color.channels import Pixels
from edge_color.errors import InputError, UnavailableError
from edge_color.inference.model import ASSETS, shipped_model
from edge_color.order.classifier import thumbnail_of
from edge_color.order.evidence import SIX_ORDERS, TWO_ORDERS
from edge_color.runtime.devices import check_device
from edge_color.threads import Track
from edge_color.training.backbone import build_backbone
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.evaluation import accuracy, fit_confidences
from edge_color.training.features import FeatureBatches
from edge_color.training.fit import Batches
from edge_color.training.graphs import backbone_in
from edge_color.training.photos import PhotoBatches
from edge_color.training.settings import settings_for
from edge_color.training.to_onnx import torch_scorer

MIN_PHOTOS = 8
HELD_OUT, MAX_HELD_OUT = 0.1, 500
MAX_ACCURACY_VIEWS = 400
SMOOTHING_PHOTOS = 32
SHIPPED_HEAD = "head.safetensors"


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


def shipped_checkpoint() -> Checkpoint:
    """The shipped head, on the backbone that the shipped models hold."""
    backbone = backbone_in(onnx.load(shipped_model("detector")))
    return replace(Checkpoint.load(ASSETS / SHIPPED_HEAD), backbone=backbone)


def starting_point(
    changes: dict[str, object], weights: Path | None, from_scratch: bool
) -> Checkpoint:
    """A checkpoint's weights, the shipped model's, or fresh ones. A fresh head has no backbone."""
    if weights and from_scratch:
        raise InputError("--from-scratch starts without --weights; drop one of them.")
    arch = changes.get("arch", "shipped")
    if weights is None and (from_scratch or arch not in ("shipped", "dinov2")):
        arch = "dinov2" if arch == "shipped" else arch
        return Checkpoint.untrained(settings_for(changes | {"arch": arch}))
    earlier = Checkpoint.load(weights) if weights else shipped_checkpoint()
    was = earlier.settings
    settings = settings_for({"size": was.size, **changes, "arch": was.arch}, fine_tuning=True)
    suits_both_kinds = was.arch in ("dinov2", "mobilenet")
    if arch not in ("shipped", was.arch) or not (suits_both_kinds or was.kind == settings.kind):
        raise InputError(f"{weights} is a {was.arch} {was.kind}; train the same.")
    if earlier.backbone and settings.size != was.size:
        raise InputError(f"That backbone takes {was.size} pixels; another needs --from-scratch.")
    return Checkpoint(settings, 0, earlier.weights, backbone=earlier.backbone)


def prepare(
    start: Checkpoint, photos: Mapping[Path, Pixels], track: Track | None = None
) -> tuple[Checkpoint, Batches]:
    """The checkpoint to train from, and its batches."""
    settings, pictures = start.settings, list(photos.values())
    if settings.arch != "dinov2":
        return start, PhotoBatches(pictures, settings)
    if start.backbone:
        return start, FeatureBatches(photos, settings, start.backbone, track)
    some = pictures[:: 1 + len(pictures) // SMOOTHING_PHOTOS]
    views = np.stack([thumbnail_of(each, settings.size)[..., ::-1] for each in some])
    backbone = build_backbone(torch.from_numpy(views).float()).SerializeToString()
    batches = FeatureBatches(photos, settings, backbone, track)
    return replace(start, weights=start.weights | batches.statistics(), backbone=backbone), batches


def resumed(path: Path, changes: dict[str, object]) -> Checkpoint:
    """Only the number of epochs may differ from the run that is taken up."""
    checkpoint = Checkpoint.load(path)
    changes = {name: value for name, value in changes.items() if value != "shipped"}
    for name, value in changes.items():
        if name != "epochs" and value != (was := getattr(checkpoint.settings, name)):
            raise InputError(
                f"{path} was trained with {name} {was}, not {value}; keep that to resume."
            )
    return replace(checkpoint, settings=checkpoint.settings.model_copy(update=changes))


def finish(
    checkpoint: Checkpoint, photos: Sequence[Pixels], device: str = "cpu"
) -> tuple[Checkpoint, dict[str, float]]:
    """With its confidence fitted on the validation photos, and its accuracy on some of them."""
    settings, scorer = checkpoint.settings, torch_scorer(checkpoint, device)
    orders = SIX_ORDERS if settings.kind == "scorer" else TWO_ORDERS
    photos = photos[:: math.ceil(len(photos) / MAX_HELD_OUT)]
    confidence = fit_confidences(scorer, photos, settings.size, settings.kind)
    some = photos[:: math.ceil(len(photos) * len(orders) / MAX_ACCURACY_VIEWS)]
    thumbnails = [thumbnail_of(photo, settings.size) for photo in some]
    return replace(checkpoint, confidence=confidence), accuracy(scorer, thumbnails, orders)

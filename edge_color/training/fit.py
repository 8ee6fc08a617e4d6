"""The training loop."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from edge_color.training.checkpoint import Checkpoint
from edge_color.training.ranking import ranking_loss
from edge_color.training.settings import Settings

log = logging.getLogger(__name__)

WARM_UP = 0.02


class Batches(Protocol):
    steps: int

    def epoch(self, number: int) -> Iterator[tuple[Tensor, Tensor]]:
        """`steps` batches of a network's inputs, with their ranks."""


def learning_rate(settings: Settings, epochs_done: float) -> float:
    if settings.schedule == "decay":
        return settings.learning_rate * settings.decay ** int(epochs_done)
    done = epochs_done / settings.epochs
    return settings.learning_rate * min(1, done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2


def _optimiser(network: torch.nn.Module, start: Checkpoint) -> torch.optim.Optimizer:
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [
        {"params": [w for w in trained if w.ndim > 1], "weight_decay": start.settings.weight_decay},
        {"params": [w for w in trained if w.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)  # Adam, where the weight decay is 0
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    saved: dict[str, Any] = optimiser.state_dict()
    for key, tensor in start.optimiser.items():
        index, name = key.split(".")
        # The fused step assumes that moments lie in memory as their weights do.
        moment = torch.empty_like(weights[int(index)]).copy_(tensor) if tensor.ndim else tensor
        saved["state"].setdefault(int(index), {})[name] = moment
    optimiser.load_state_dict(saved)
    return optimiser


def fit(
    start: Checkpoint,
    batches: Batches,
    path: Path,
    *,
    device: str = "cpu",
    on_step: Callable[[float, float], None] = lambda epochs_done, loss: None,
) -> Checkpoint:
    """Train from `start` to its last epoch, saving to `path` after each one."""
    settings, checkpoint = start.settings, start
    network = start.network().to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _optimiser(network, start)
    pair_loss = partial(ranking_loss, g=settings.g, temperature=settings.temperature)
    steps = batches.steps
    for epoch in range(start.epochs_done, settings.epochs):
        torch.manual_seed(settings.seed + epoch)
        total = 0.0
        for step, (inputs, ranks) in enumerate(batches.epoch(epoch)):
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(settings, epoch + (step + 0.5) / steps)
            with torch.autocast(device, torch.bfloat16, settings.bfloat16):
                loss = network.loss(inputs.to(device), ranks.to(device), pair_loss)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
            on_step(epoch + (step + 1) / steps, total / (step + 1))
        moments = {
            f"{index}.{name}": tensor
            for index, state in optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        checkpoint = replace(
            start, epochs_done=epoch + 1, weights=network.state_dict(), optimiser=moments
        )
        checkpoint.save(path)
        log.info("Epoch %d of %d: loss %.4f", epoch + 1, settings.epochs, total / steps)
    return checkpoint

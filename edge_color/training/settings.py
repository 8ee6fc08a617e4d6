"""What a training run is asked to do. The defaults are the paper's."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge_color.errors import InputError
from edge_color.inference.model import Kind

Arch = Literal["paper", "softmax", "joint", "mobilenet", "dinov2"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Kind = "scorer"
    arch: Arch = "paper"
    size: int = Field(128, ge=32, le=512)
    epochs: int = Field(100, ge=1)
    batch: int = Field(48, ge=2)
    learning_rate: float = Field(0.001, gt=0)
    schedule: Literal["decay", "cosine"] = "decay"
    decay: float = Field(0.98, gt=0, le=1)
    weight_decay: float = Field(0.0, ge=0)
    g: Literal["tanh", "identity"] = "tanh"
    temperature: float = Field(0.1, gt=0)
    augment: bool = Field(False, description="show photos as cameras might see them")
    max_draws: int = Field(8, ge=1, description="augmented copies of a photo, for DINOv2's head")
    small_epochs: int = Field(0, ge=0, description="first epochs, run at three quarters of `size`")
    bfloat16: bool = False
    seed: int = Field(0, ge=0)


SIZE_STEPS = {"dinov2": 14}
"""A thumbnail's side is a whole number of patches, or halves four times."""

_MOBILENET = Settings(
    arch="mobilenet",
    epochs=90,
    small_epochs=45,
    learning_rate=0.0007,
    schedule="cosine",
    weight_decay=0.05,
    g="identity",
    temperature=1.0,
    augment=True,
)
_DINOV2 = _MOBILENET.model_copy(
    update={"arch": "dinov2", "size": 168, "epochs": 6, "small_epochs": 0, "batch": 128}
)
_FROM_SCRATCH = {"mobilenet": _MOBILENET, "dinov2": _DINOV2}
_FINE_TUNING = {
    "mobilenet": {"epochs": 10, "small_epochs": 0, "learning_rate": 0.00005},
    "dinov2": {"epochs": 10, "batch": 32, "learning_rate": 0.0001},
}


def settings_for(changes: Mapping[str, object], fine_tuning: bool = False) -> Settings:
    """The schedule of the architecture that `changes` names, with those changes."""
    arch = str(changes["arch"])
    defaults = _FROM_SCRATCH.get(arch, Settings()).model_dump()
    defaults |= _FINE_TUNING.get(arch, {}) if fine_tuning else {}
    try:
        settings = Settings.model_validate({**defaults, **changes})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{fault['loc'][0]} is {fault['input']!r}: {fault['msg'].lower()}."
        ) from error
    if settings.size % (step := SIZE_STEPS.get(arch, 16)):
        raise InputError(f"size is {settings.size}; {arch} needs a multiple of {step}.")
    return settings

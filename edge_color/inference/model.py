"""What an order model's ONNX file promises.

Input `image` is N x size x size x 3 uint8 in memory order. Output `scores` is N x 3 float32,
highest for red and lowest for blue. The file's metadata has a `ModelInfo` at `METADATA_KEY`.
"""

from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from edge_color.files import PathLike

Kind = Literal["scorer", "detector"]

INPUT, OUTPUT = "image", "scores"
METADATA_KEY = "edge_color"
ASSETS = Path(__file__).parent.parent / "assets"


class Confidence(BaseModel):
    """How to read a model's scores. Fitted on validation photos."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    scale: float = Field(1.0, gt=0, description="log-odds per unit of score margin")
    sure: float = Field(6.0, ge=0, description="log-odds at which an estimate may be acted on")
    tau: float = Field(0.0, ge=0, description="the paper's near-gray limit on the largest gap")


class Confidences(BaseModel):
    """The same scores mean less between two orders than among six, so each has its own fit."""

    model_config = ConfigDict(frozen=True)

    two_orders: Confidence = Confidence()
    six_orders: Confidence = Confidence()


class ModelInfo(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    kind: Kind
    size: int = Field(ge=16, le=1024)
    confidence: Confidences = Confidences()
    halved_from: str | None = Field(None, description="SHA-256 of the FP32 file, in an FP16 one")


class Runner(Protocol):
    info: ModelInfo

    def scores(self, thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
        """N x 3 scores, which the caller owns, for N x size x size x 3 thumbnails."""

    def close(self) -> None: ...


def shipped_model(kind: Kind) -> Path:
    return ASSETS / f"{kind}.onnx"


def model_path(model: PathLike | None, any_order: bool) -> Path:
    return Path(model) if model else shipped_model("scorer" if any_order else "detector")

"""Repair swapped colour channels and find taught colours in camera video."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge_color.calibration.teach import calibrate
    from edge_color.errors import EdgeColorError, InputError, UnavailableError
    from edge_color.order.classifier import detect_order
    from edge_color.order.state import OrderEstimate
    from edge_color.palette import Palette
    from edge_color.runtime.blobs import Blob
    from edge_color.runtime.pipeline import Pipeline
    from edge_color.runtime.result import Result

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "Blob": "runtime.blobs",
    "EdgeColorError": "errors",
    "InputError": "errors",
    "OrderEstimate": "order.state",
    "Palette": "palette",
    "Pipeline": "runtime.pipeline",
    "Result": "runtime.result",
    "UnavailableError": "errors",
    "calibrate": "calibration.teach",
    "detect_order": "order.classifier",
}
__all__ = [
    "Blob",
    "EdgeColorError",
    "InputError",
    "OrderEstimate",
    "Palette",
    "Pipeline",
    "Result",
    "UnavailableError",
    "calibrate",
    "detect_order",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

"""Repair swapped colour channels and find taught colours in camera video."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge_color.calibration.teach import calibrate
    from edge_color.errors import EdgeColorError, InputError, UnavailableError
    from edge_color.light.correction import Light
    from edge_color.order.classifier import detect_order
    from edge_color.order.state import OrderEstimate
    from edge_color.palette import Palette
    from edge_color.runtime.blobs import Blob
    from edge_color.runtime.pipeline import Pipeline
    from edge_color.runtime.result import Result
    from edge_color.targets.finder import Target
    from edge_color.targets.settings import Line, TargetSettings, Zone

# Loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "Blob": "runtime.blobs",
    "EdgeColorError": "errors",
    "InputError": "errors",
    "Light": "light.correction",
    "Line": "targets.settings",
    "OrderEstimate": "order.state",
    "Palette": "palette",
    "Pipeline": "runtime.pipeline",
    "Result": "runtime.result",
    "Target": "targets.finder",
    "TargetSettings": "targets.settings",
    "UnavailableError": "errors",
    "Zone": "targets.settings",
    "calibrate": "calibration.teach",
    "detect_order": "order.classifier",
}
__all__ = [
    "Blob",
    "EdgeColorError",
    "InputError",
    "Light",
    "Line",
    "OrderEstimate",
    "Palette",
    "Pipeline",
    "Result",
    "Target",
    "TargetSettings",
    "UnavailableError",
    "Zone",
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

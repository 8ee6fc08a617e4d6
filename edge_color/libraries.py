"""Libraries that are imported only when needed, and what to do if one is missing or broken."""

import importlib
import platform
import sys
from types import ModuleType

from edge_color.errors import UnavailableError

REINSTALL = "run `pip install .` again in the edge-color checkout"


def _remedy(module: str) -> str:
    if module != "cv2":
        return REINSTALL
    if "tegra" not in platform.release():
        return "run `pip install --force-reinstall opencv-python-headless`"
    # pyproject.toml leaves out the wheel on a Jetson, since it would break CSI cameras.
    return (
        "run `sudo apt-get install nvidia-opencv`, and let this environment see it with "
        f"`python3 -m venv --system-site-packages {sys.prefix}`"
    )


def unavailable(module: str, error: Exception) -> UnavailableError:
    reason = " ".join(str(error).split()).rstrip(".")
    name = {"cv2": "OpenCV", "onnxruntime": "ONNX Runtime"}.get(module, module)
    return UnavailableError(
        f"This needs {name}, which does not load ({reason}); {_remedy(module)}."
    )


def load(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except Exception as error:  # one built for another NumPy fails in many ways
        raise unavailable(module, error) from error

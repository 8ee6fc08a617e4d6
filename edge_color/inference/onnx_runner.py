"""Run an order model with ONNX Runtime on one CPU core."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from edge_color.channels import Pixels
from edge_color.errors import InputError
from edge_color.inference.model import INPUT, METADATA_KEY, OUTPUT, ModelInfo
from edge_color.libraries import load


class OnnxRunner:
    """Safe to call from several threads."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no model at {path}; give an ONNX file from `train`.")
        onnxruntime = load("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to the frames
        options.enable_mem_pattern = False  # it reserves a second set of buffers, for no speed
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path} is not an ONNX model; give one from `train`.") from error
        notes = self._session.get_modelmeta().custom_metadata_map
        try:
            self.info = ModelInfo.model_validate_json(notes.get(METADATA_KEY, ""))
        except ValidationError as error:
            raise InputError(f"{path} is not an order model; give one from `train`.") from error

    def scores(self, thumbnails: Pixels) -> NDArray[np.float32]:
        return self._session.run([OUTPUT], {INPUT: thumbnails})[0]

    def close(self) -> None:
        """Nothing to release: the session goes with the runner."""


@lru_cache(maxsize=4)
def _runner_of_version(path: Path, modified: int) -> OnnxRunner:
    return OnnxRunner(path)


def shared_runner(path: Path) -> OnnxRunner:
    """Each model is loaded once, and again if its file changes."""
    return _runner_of_version(path.absolute(), path.stat().st_mtime_ns if path.exists() else 0)

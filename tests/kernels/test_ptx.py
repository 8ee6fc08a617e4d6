"""The simulator runs plain Python, so only the compiler shows that the kernels are valid CUDA."""

import importlib
from types import SimpleNamespace

import numpy as np
import pytest
from numba import cuda, typeof

from edge_color.formats import PACKED3, Layout
from edge_color.kernels.cuda import programs
from edge_color.kernels.cuda.backend import pass_constants
from edge_color.kernels.cuda.memory import as_rows
from edge_color.kernels.fused import PassOptions
from edge_color.kernels.table import EMPTY_TABLE

ROWS, WORDS = np.zeros((2, 12), np.uint8), np.zeros((2, 3), np.uint32)
PICTURE, COUNTS = np.zeros((2, 2, 3), np.uint8), np.zeros(2, np.int32)
FRAME = (ROWS,) * 3, tuple(Layout(tuple(PACKED3), 2, 4))
ARGUMENTS = {
    "fused_pass": (
        *FRAME,
        *((ROWS,) * 2, (WORDS,) * 3, (True, True), ROWS, (ROWS[0],) * 2),
        pass_constants(EMPTY_TABLE, PassOptions()),
    ),
    "median": (ROWS, 5, ROWS, ROWS),
    "paint": (ROWS, 0, 0, ROWS),
    "find_runs": (ROWS, True, COUNTS, COUNTS, np.zeros((2, 5), np.int32)),
    "sample": (*FRAME, PICTURE),
    "look_up": (np.zeros(256, np.int16), ROWS, ROWS.astype(np.int16)),
}


@pytest.mark.parametrize("capability", [(8, 7), (9, 0)])
@pytest.mark.parametrize("name", ARGUMENTS)
def test_kernels_compile(name, capability, monkeypatch, need):
    need("CUDA's NVVM", lambda _: importlib.import_module("numba.cuda.cudadrv.nvvm").is_available())
    device = SimpleNamespace(compute_capability=capability)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
    signature = tuple(map(typeof, ARGUMENTS[name]))
    ptx, _ = cuda.compile_ptx(getattr(programs, name).py_func, signature, cc=capability)
    assert ".target sm_{}{}".format(*capability) in ptx
    assert ".f64" not in ptx
    if name == "fused_pass":
        assert "st.global.u32" in ptx or "st.global.b32" in ptx


def test_padded_gpu_rows_are_taken_and_planar_ones_refused():
    assert as_rows({"shape": (4, 5, 3), "strides": (64, 3, 1)})["shape"] == (4, 64)
    with pytest.raises(ValueError, match="contiguous"):
        as_rows({"shape": (4, 5, 3), "strides": (5, 1, 20)})

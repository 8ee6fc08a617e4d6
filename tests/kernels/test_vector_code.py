"""The pass must stay in vector instructions: a scalar fallback would be exact, and slow."""

import platform
import re

import numba
import pytest

from edge_color.formats import FORMATS
from edge_color.kernels.fused import pass_kernel
from edge_color.kernels.steps import STEP

LANE_MOVES = {
    "x86_64": r"\bv?p(insr|extr)[bw]\b",
    "aarch64": r"\b(ld1|st1)\s+\{ ?v\d+\.[bh] ?\}\[|\b(ins|umov|mov)\s.*v\d+\.[bh]\[",
}


@pytest.mark.skipif(platform.machine() not in LANE_MOVES, reason="unknown instruction set")
@pytest.mark.parametrize(("format", "picture"), [("bgr", True), ("nv12", True), ("i420", False)])
def test_no_pixels_are_moved_a_lane_at_a_time(format, picture):
    cached = pass_kernel(FORMATS[format].packing, picture)
    fresh = numba.njit(cached.signatures)(cached.py_func)  # Cached code cannot be inspected.
    (code,) = fresh.inspect_asm().values()
    assert code and len(re.findall(LANE_MOVES[platform.machine()], code)) < STEP

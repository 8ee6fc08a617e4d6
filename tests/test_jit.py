"""These run in a package of their own, with `jit.py` copied into it, so that they can edit it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edge_color import jit

SOURCES = {
    "__init__": "",
    "unrelated": "",
    "constants": "STEP = 1",
    "rule": """
from numba.extending import register_jitable
from edge_color import (
    constants,
)
@register_jitable
def rule(x): return x + constants.STEP
""",
    "kernel": """
from edge_color.jit import compiled
from edge_color.rule import rule
@compiled
def kernel(x): return rule(x)
""",
}
PROGRAM = """
import logging, sys
logging.basicConfig(level="INFO")
from edge_color.kernel import kernel
print(kernel(10), "numba.np.arraymath" in sys.modules)
"""


@pytest.fixture
def package():
    (folder := Path("edge_color")).mkdir()
    shutil.copy(jit.__file__, folder)
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run():
    """The kernel's answer, whether the compiler was loaded, and how often it was announced."""
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    return *done.stdout.split(), done.stderr.count("Compiling")


def test_code_is_compiled_again_only_when_a_source_that_it_uses_changes(package):
    assert run() == ("11", "True", 1)
    (package / "unrelated.py").write_text("STEP = 3")
    assert run() == ("11", "False", 0)
    (package / "constants.py").write_text("STEP = 2")
    assert run() == ("12", "True", 1)


def test_code_is_cached_when_the_install_cannot_be_written(package):
    (package / "__pycache__").touch()  # A file in its place stops even root.
    run()
    assert list(Path(os.environ["XDG_CACHE_HOME"]).rglob("*kernel*.nbc"))

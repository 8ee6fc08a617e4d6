"""A plain environment on a Jetson has no OpenCV, and ONNX Runtime is large and can be broken."""

import os
from pathlib import Path

import pytest

from edge_color.pictures import write_picture
from tests.scenes import cli, landscape, refusal, write_clip


def without(*modules):
    """An environment in which importing these fails as it would if they were not installed."""
    Path("absent").mkdir()
    for name in modules:
        error = f"ModuleNotFoundError('No module named {name}', name='{name}')"
        Path("absent", f"{name}.py").write_text(f"raise {error}")
    paths = [str(Path("absent").resolve()), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


@pytest.fixture(autouse=True)
def media():
    write_clip(Path("c.mp4"), landscape(count=2))
    write_picture("p.png", landscape()[0])


@pytest.mark.parametrize(
    "command",
    [
        "stream c.mp4 --order bgr --filter red --targets - -o o.mp4",
        "fix p.png c.mp4 --swap rb -o out",
        "palette basic",
    ],
)
def test_a_stated_order_needs_neither(command):
    cli(*command.split(), env=without("cv2", "onnxruntime"))


def test_order_detection_needs_no_opencv():
    environment = without("cv2")
    assert cli("stream", "c.mp4", "--filter", "red", "--blobs", "-", env=environment).stdout
    assert b"p.png" in cli("check", "p.png", env=environment).stdout


@pytest.mark.parametrize(
    ("module", "command", "name"),
    [
        ("cv2", "stream --camera /dev/null", "OpenCV"),
        ("onnxruntime", "check p.png", "ONNX Runtime"),
    ],
)
def test_what_is_needed_and_absent_is_one_sentence(module, command, name):
    line = refusal(*command.split(), env=without(module))
    assert name in line and "install" in line

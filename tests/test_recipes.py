"""The recipe folders and the README, run as a user would."""

import importlib.util
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.pictures import read_picture, write_picture
from tests.scenes import cli, landscape, noise, read_clip, swapped, write_clip

ROOT = Path(__file__).parent.parent
SHIPPED = (ROOT / "export/shipped_models.sh").read_text()


def run(script, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [
        "sh" if script.endswith(".sh") else sys.executable,
        ROOT / script,
        *map(str, arguments),
    ]
    return subprocess.check_output(command, text=True, env=os.environ | {"PATH": path})


@pytest.fixture
def clip():
    return write_clip(Path("clip.mp4"), map(swapped, landscape(count=5)))


def test_embedding_examples(clip):
    assert run("runtime/opencv_loop.py", clip).count("red") == 5
    assert run("runtime/several_cameras.py", clip, clip).count("red in 5 frames") == 2
    assert run("runtime/pyav_transcode.py", clip, "out.mp4").count("red") == 5
    assert read_clip("out.mp4")[0][0][151, 220].min() > 230


def test_gstreamer_example(need):
    need("gi", importlib.util.find_spec)
    assert (
        run("runtime/gstreamer_appsink.py", "videotestsrc pattern=red num-buffers=3") == "red\n" * 3
    )


@pytest.mark.gpu
def test_gpu_example():
    write_picture("p.png", picture := landscape()[0])
    expected = np.count_nonzero(ec.Pipeline("red").process(picture).mask)
    assert run("runtime/gpu_tensor.py", "p.png") == f"red pixels: {expected}\n"


def test_the_recipe_makes_the_built_in_palettes():
    run("calibration/built_in_palettes.py", ".")
    for name in ("mondrian", "basic"):
        made, shipped = (
            ec.Palette.load(each).classify(noise(9999, 3)) for each in (f"{name}.json", name)
        )
        assert (
            np.mean(made == shipped) > 0.85
        )  # rounding differs between processors, and steers the fit


def test_teaching_example():
    area = int(re.search(r"name='ball', area=(\d+)", run("calibration/teach_from_regions.py"))[1])
    assert area == pytest.approx(np.pi * 45**2, rel=0.2)


def test_paper_experiments():
    write_picture("plane.png", landscape()[0])
    table = run("calibration/paper_experiments.py", "out", "--side", 64, "--airplane", "plane.png")
    assert table.count("Bayes limit") == 5
    assert all(
        read_picture(f"out/{name}.png").std() > 0 for name in ("errors", "mondrian", "airplane")
    )


def test_model_recipes(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")  # keeps the downloaded backbone between runs
    monkeypatch.setenv("SIMULATED", "64x48")
    held = re.findall(r"(photos|cameras)/([\w-]+)", re.search(r'held="(.*?)"', SHIPPED, re.S)[1])
    folders = held + [("photos", "siftflow")] * 8
    for number, (folder, photo) in enumerate(zip(folders, landscape((64, 48), 18), strict=True)):
        write_picture(Path("data", folder[0], "train", folder[1], f"{number}.jpg"), photo)
    run("export/shipped_models.sh", "data", "assets", "--epochs", 1, "--size", 42, "--max-draws", 1)
    made = sorted(path.name for path in Path("assets").iterdir())
    assert made == sorted(path.name for path in (ROOT / "edge_color/assets").glob("*.*"))
    table = run("export/paper_models.sh", "data/photos/train", "--epochs", 1, "--size", 32)
    assert table.count("total") == 3


def readme_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)


def test_the_readmes_python(clip):
    for block in readme_blocks("python"):
        assert b"red" in subprocess.check_output([sys.executable, "-c", block])


def test_the_readmes_commands(clip, need):
    """Generated footage stands in for the camera. The studio has tests of its own."""
    write_picture("photos/blue.jpg", swapped(landscape()[0]))
    lines = [line for block in readme_blocks("sh") for line in block.splitlines()]
    commands = [
        shlex.split(line.replace("--camera 0", "--demo --frames 2"), comments=True)
        for line in lines
    ]
    commands = [
        words[1:] for words in commands if words[0] == "edge-color" and words[1] != "calibrate"
    ]
    assert len(commands) >= 6
    need("tensorrt_rtx", importlib.util.find_spec)
    for words in commands:
        quick = ["--size", "vga", "--seconds", "0.01"] if words[0] == "bench" else []
        cli(*words, *quick, status=int(words[0] == "check"))


def test_a_wheel_holds_the_whole_product():
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", ROOT],
        check=True,
    )

    def files(root):
        return {p.relative_to(root) for p in root.rglob("*.*") if "__pycache__" not in p.parts}

    assert files(Path("site/edge_color")) == files(ROOT / "edge_color")

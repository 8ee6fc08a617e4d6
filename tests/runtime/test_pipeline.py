import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.diagnostics.reference import reference_result
from tests.scenes import landscape, noise, random_palette, swapped

PALETTE = random_palette(1)


@pytest.mark.parametrize(
    "frame",
    [
        np.zeros((8, 8, 3)),
        np.zeros((8, 8, 3), np.uint16),
        noise(8, 8),
        noise(3, 8, 8),
        noise(8, 8, 1),
    ],
)
def test_a_wrong_array_gets_both_shapes(frame):
    with pytest.raises(ec.InputError) as caught:
        ec.Pipeline(order="bgr").process(frame)
    assert "(height, width, 3)" in str(caught.value)
    assert f"{frame.dtype} of shape {frame.shape}" in str(caught.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"filter": "colr8"}, "did you mean color8"),
        ({"order": "xyz"}, "rgb"),
        ({"median": 4}, "odd"),
        ({"paint": "pink"}, "overlay"),
        ({"format": "p010"}, "nv12"),
        ({"device": "tpu"}, "cuda"),
        ({"model": "none.onnx"}, "none.onnx"),
        ({"palette": "none.json"}, "none.json"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ec.InputError, match=words):
        ec.Pipeline(**options)


def test_bad_frames_and_buffers_are_refused():
    pipeline, frame = ec.Pipeline(order="bgr"), noise(8, 8, 3)
    for arguments, words in [
        ((None,), "failed capture"),
        ((frame[:0],), "8x0"),
        ((np.broadcast_to(frame[0, 0], (20000, 20000, 3)),), "16384"),
        ((frame, noise(8, 7, 3)), r"\(8, 8, 3\)"),
        ((frame, np.broadcast_to(frame, frame.shape)), "read-only"),
    ]:
        with pytest.raises(ec.InputError, match=words):
            pipeline.process(*arguments)


@pytest.mark.parametrize("place", [np.s_[1:], np.s_[:-1], np.s_[:0:-1]])
def test_out_may_overlap_the_frame(place):
    memory = noise(41, 70, 3)
    expected = reference_result(memory[1:], PALETTE, ["c0"], "rgb")[0]
    out = memory[place]
    assert ec.Pipeline("c0", PALETTE, "rgb").process(memory[1:], out=out).image is out
    assert np.array_equal(out, expected)


def test_a_result_keeps_its_own_frame():
    pipeline, frame = ec.Pipeline(["c0", "c1"], PALETTE, "rgb"), noise(20, 40, 3)
    truth = PALETTE.classify(frame, "rgb")
    first = pipeline.process(frame, out=frame)
    frame[:] = 0
    pipeline.process(frame, out=frame)
    assert np.array_equal(first.labels, np.where(truth < 2, truth, -1))
    assert not first.near_gray


def test_formats_state_their_order_and_output_is_honoured():
    frame = noise(4, 40, 4)
    assert np.array_equal(ec.Pipeline(format="rgba").process(frame).image, frame[..., 2::-1])
    assert np.array_equal(
        ec.Pipeline(order="bgr", output="rgb").process(frame).image, frame[..., 2::-1]
    )


def test_overlay_draws_only_near_blobs():
    (frame,) = landscape()
    result = ec.Pipeline("red", order="bgr", paint="overlay").process(frame)
    changed = (result.image != frame).any(axis=2)
    assert changed[result.mask > 0].all()
    assert changed.mean() < 0.1


def test_settings_change_whole_while_frames_flow():
    frame, other = noise(16, 64, 3), random_palette(5)
    masks = [
        reference_result(frame, p, [n], "bgr")[1].tobytes()
        for p, n in ((PALETTE, "c0"), (other, "c1"))
    ]
    pipeline = ec.Pipeline("c0", PALETTE, "bgr")

    def switch():
        for palette, name in [(PALETTE, "c0"), (other, "c1")] * 5:
            pipeline.configure(palette=palette, filter=name)

    (switcher := threading.Thread(target=switch)).start()
    while switcher.is_alive():
        assert pipeline.process(frame).mask.tobytes() in masks
    with pytest.raises(ec.InputError):
        pipeline.filter = "absent"
    assert pipeline.process(frame).mask.tobytes() == masks[1]


def test_closing_ends_its_threads():
    before = set(threading.enumerate())
    with ec.Pipeline("red") as pipeline:
        pipeline.process(swapped(landscape((1280, 720))[0]))
    assert set(threading.enumerate()) <= before


def test_a_camera_thread_may_outlive_the_main_thread():
    program = """
import threading, numpy as np, edge_color as ec
pipeline = ec.Pipeline("red", threads=2)
def camera():
    threading.main_thread().join()
    frames = np.random.default_rng(0).integers(256, size=(14, 900, 900, 3), dtype=np.uint8)
    print(len([pipeline.process(frame) for frame in frames]))
threading.Thread(target=camera).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"14\n"


def test_importing_has_no_side_effects():
    program = """
import logging, os, sys, threading, cv2
from numba import config
def state():
    logs = logging.root.handlers[:], logging.root.level
    return threading.active_count(), cv2.getNumThreads(), logs, {**os.environ}, config.CACHE_DIR
before = state()
import edge_color as ec
ec.Pipeline, ec.calibrate, ec.Palette, ec.detect_order
assert state() == before and "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_code_is_cached_when_the_install_cannot_be_written():
    ignored = shutil.ignore_patterns("__pycache__", "*.onnx", "*.safetensors")
    shutil.copytree(Path(ec.__file__).parent, "edge_color", ignore=ignored)
    Path("edge_color/__pycache__").touch()  # a file in its place stops even root
    program = "import edge_color as ec; ec.Palette.load('basic').classify([0, 0, 0])"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert list(Path(os.environ["XDG_CACHE_HOME"]).rglob("*_classify*.nbc"))

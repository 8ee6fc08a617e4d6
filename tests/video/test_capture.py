"""Cameras, through the real OpenCV and a pretend device. No physical camera is involved."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from edge_color.video.capture import CameraSettings, csi_pipeline

PRELUDE = """
import logging, pathlib, sys, threading
from edge_color.diagnostics.doctor import run_check
from edge_color.video import capture, v4l2
logging.basicConfig(level="INFO")
v4l2.DEVICES = pathlib.Path("dev")
"""
BAYER = "10-bit Bayer RGRG/GBGB"


@pytest.fixture(scope="module")
def device_library(tmp_path_factory, need):
    library = tmp_path_factory.mktemp("v4l2") / "camera.so"
    source = Path(__file__).with_name("v4l2_camera.c")
    subprocess.run([need("cc"), "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture
def run(device_library):
    Path("dev").mkdir()
    Path("dev/video0").symlink_to("/dev/zero")

    def with_camera(program, **variables):
        environment = os.environ | {"LD_PRELOAD": str(device_library)} | variables
        command = [sys.executable, "-c", PRELUDE + program]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return with_camera


def changes(log):
    return [
        (name, int(v), int(at))
        for name, v, at in re.findall(r"set (\w+) (\d+) at frame (\d+)", log)
    ]


def test_the_report_gives_what_was_granted_and_closing_restores_it(run):
    log = run(
        "settings = capture.CameraSettings(exposure=8, gain=50, white_balance=4500)\n"
        "pictures = capture.camera('0', settings)[1]().pictures\n"
        "assert next(pictures).shape == (48, 64, 3)\n"
        "pictures.close()\n"
        "print('closed', file=sys.stderr)"
    ).stderr
    assert "64x48 at 30 fps in YUYV, exposure 8, gain 20 (not the 50 asked for)" in log
    assert "white balance NOT locked" in log
    locked = [("auto_exposure", 1), ("exposure", 80), ("gain", 20), ("auto_white", 0)]
    restored = [("auto_white", 1), ("gain", 4), ("exposure", 156), ("auto_exposure", 3)]
    assert [change[:2] for change in changes(log.partition("closed")[0])] == locked + restored
    assert not changes(log.partition("closed")[2])


@pytest.mark.parametrize("lock", ["exposure=8", "gain=8"])
def test_one_lock_waits_for_the_other_to_settle_and_ends_with_the_process(run, lock):
    log = run(
        f"pictures = capture.camera('0', capture.CameraSettings({lock}))[1]().pictures\n"
        "stuck = lambda held: threading.Event().wait()\n"
        "threading.Thread(target=stuck, args=[pictures], daemon=True).start()"
    ).stderr
    first, *_, last = changes(log)
    assert first[:2] == ("auto_exposure", 1) and first[2] >= 30
    assert last[:2] == ("auto_exposure", 3)


@pytest.mark.parametrize(("formats", "name"), [(BAYER, "csi://0"), ("UYVY 4:2:2", "dev/video0")])
def test_only_a_bare_sensor_is_read_through_argus(run, formats, name):
    program = "name, connect = capture.camera('0', capture.CameraSettings()); print(name, connect)"
    shown, connect = run(program, SENSOR=formats).stdout.split(maxsplit=1)
    assert shown == name
    assert ("nvarguscamerasrc sensor-id=0" in connect) == (formats == BAYER)


def test_doctor_fails_a_sensor_that_cannot_be_read(run):
    program = "capture.has_gstreamer = lambda: {}; print(*run_check('cameras')[1:])"
    assert run(program.format(False)).stdout == "ok dev/video0 (Webcam)\n"
    assert run(program.format(False), SENSOR=BAYER).stdout.startswith("failed dev/video0 is csi")
    assert "through Argus as csi://0" in run(program.format(True), SENSOR=BAYER).stdout


def test_what_an_element_prints_stays_out_of_the_data(run):
    done = run(
        "import contextlib, ctypes\n"
        "capture.has_gstreamer = lambda: True\n"
        "with contextlib.suppress(RuntimeError): capture.connect_gstreamer('absent ! appsink')\n"
        "ctypes.CDLL(None).printf(b'GST_ARGUS: Starting')\n"
        "print('data')"
    )
    assert done.stdout == "data\n" and "GST_ARGUS" in done.stderr


def test_csi_locks_are_in_the_pipeline():
    text = csi_pipeline(1, CameraSettings(exposure=8, gain=2, white_balance=5600))
    assert all(part in text for part in ("sensor-id=1", '"8000000 8000000"', '"2 2"', "wbmode=5"))
    assert "aelock" not in csi_pipeline(0, CameraSettings(exposure=8))

import json
from pathlib import Path

import cv2
import pytest

import edge_color as ec
from edge_color.diagnostics import timing
from edge_color.diagnostics.opencv_chain import OpenCvChain, hsv_range
from edge_color.pictures import read_picture
from tests.scenes import cli, landscape, swapped, write_clip


def test_bench_reports_every_stage_of_the_users_source():
    clip = write_clip(Path("c.mp4"), landscape(count=9))
    outputs = "--json", "b.json", "--plot", "b.png"
    done = cli(
        "bench",
        clip,
        "--filter",
        "red",
        "--size",
        "vga",
        "--device",
        "cpu",
        "--seconds",
        0.01,
        "--paced",
        60,
        *outputs,
    )
    report = json.loads(Path("b.json").read_text())
    rows = {row["stage"]: row for row in report["rows"]}
    stages = {"copy", "order network", "filter, median 5", "blobs", "end to end", "paced at 60 fps"}
    assert stages < set(rows)
    ratio = rows["OpenCV chain"]["timing"]["p50"] / rows["filter"]["timing"]["p50"]
    assert rows["filter"]["times_opencv"] == pytest.approx(ratio)
    assert report["machine"]["source"] == "c.mp4"
    assert b"p99" in done.stdout and read_picture("b.png").std() > 0


def test_the_peer_does_the_same_job():
    (frame,) = landscape()
    chain = OpenCvChain(
        frame.shape, hsv_range(ec.Palette.load("basic"), "red", frame), cv2.COLOR_RGB2BGR
    )
    ours = ec.Pipeline("red", order="rgb").process(swapped(frame))
    assert (chain.filter(swapped(frame)) != ours.image).mean() < 0.02
    assert (chain.mask & ours.mask).sum() > 0.5 * ours.mask.sum()


def test_pacing_counts_late_frames(monkeypatch):
    now = [0.0]

    def pass_time(seconds):
        now[0] += seconds

    monkeypatch.setattr(
        timing, "time", type("Clock", (), {"perf_counter": lambda: now[0], "sleep": pass_time})
    )
    times, missed = timing.paced(lambda count: pass_time(0.15 if count == 4 else 0.01), 10, 1)
    assert (times.p50, times.worst, missed) == pytest.approx((10, 150, 0.1))

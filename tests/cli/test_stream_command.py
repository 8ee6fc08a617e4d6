import csv
import logging
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.pictures import write_picture
from tests.cli.in_process import json_lines, rolling_ball, stream
from tests.scenes import COMMAND, until
from tests.targets.drawing import box, picture

DEMO = "--demo", "--size", "64x36", "--frames", 2


@pytest.fixture(autouse=True)
def messages(caplog):
    caplog.set_level(logging.INFO, "edge_color")


def csv_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_targets_and_counts_as_json_and_csv(caplog):
    outputs = "--targets", "t.jsonl", "--targets", "t.csv", "--blobs", "b.CSV"
    stream(*rolling_ball(), *outputs, "--fov", 60, "--line", "gate=320,0,320,480")
    last = json_lines("t.jsonl")[-1]
    red = last["targets"][0]
    assert (last["frame"], last["time"], last["size"]) == (7, 0.28, [640, 480])
    assert [(each["id"], each["name"]) for each in last["targets"]] == [(1, "red"), (2, "blue")]
    assert red["velocity"] == pytest.approx([500, 0], abs=10)
    assert (red["age"], red["yaw"]) == pytest.approx((0.28, 7.2), abs=0.1)
    assert last["counts"]["gate"]["red"] == {"left": 0, "right": 1}
    assert "Counted at gate: 1 red going right." in caplog.text
    rows = csv_rows("t.csv")
    assert (len(rows), float(rows[-2]["x"]), float(rows[-2]["yaw"])) == (
        16,
        red["center"][0],
        red["yaw"],
    )
    assert [(row["frame"], row["crossed"]) for row in rows if row["crossed"]] == [
        ("4", "gate right")
    ]
    assert float(csv_rows("b.CSV")[0]["x"]) == pytest.approx(250, abs=1)


def test_each_pictures_cover_is_a_row():
    for name, right in (("=a.png", 64), ("b.png", 320)):
        write_picture(Path("in") / name, picture(box(0, 0, right, 480)))
    stream("in", "--order", "bgr", "--filter", "red", "--zone", "half=0,0,.5,1", "--cover", "c.csv")
    rows = [(row["file"], row["red"], row["red in half"]) for row in csv_rows("c.csv")]
    assert rows == [("'=a.png", "0.1", "0.2"), ("b.png", "0.5", "1.0")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o ftp://127.0.0.1/a.mp4", "cannot send to ftp://"),
        ("-o mqtt://127.0.0.1/a", "rtsp:// address"),
        ("--filter red --targets rtsp://127.0.0.1/a", "mqtt:// address"),
        ("--filter red --targets mqtt://127.0.0.1:x/a", "HOST[:PORT]"),
        ("--filter red --targets mqtt://127.0.0.1/a/#", "topic"),
        ("--filter red --targets a --blobs ./a", "both"),
        ("--filter red --zone 1,2,3,4", "belt=0,100"),
        ("--filter red --line a=1,2,3", "pairs"),
        ("--filter red --zone far=0,0,65,9 --blobs b", "'far' has the point 65,9 outside"),
        ("--targets t", "--targets needs a colour"),
        ("--median 3", "--median needs a colour"),
        ("--filter red --best 1", "--best needs targets"),
        ("--filter red --min-area 9", "--min-area needs"),
        ("--filter red --paint overlay --fov 60", "--fov needs"),
        ("--filter red --paint keep --no-window", "--paint needs"),
        ("--order rgb --assume rgb", "--assume needs"),
        ("--segment 5 -o a.mp4", "{time}"),
        ("--keep 1G -o {time}/", "video"),
        ("--exposure 5", "camera"),
        ("--yuv-range full", "--yuv-range"),
        ("--window", "display"),
    ],
)
def test_mistakes_and_idle_options_are_refused_before_anything_is_written(arguments, words):
    with pytest.raises(ec.EdgeColorError, match=re.escape(words)):
        stream(*DEMO, *arguments.split())
    assert not [path for path in Path().iterdir() if path.name != ".cache"]


@pytest.mark.parametrize("option", ["--blobs", "--targets", "--cover"])
@pytest.mark.parametrize("name", ["p.json", "c.toml"])
def test_the_palette_and_the_config_are_never_written_over(option, name):
    ec.Palette.load("basic").save("p.json")
    Path("c.toml").write_text("palette = 'p.json'")
    with pytest.raises(ec.InputError, match="also the input"):
        stream(*DEMO, "--config", "c.toml", option, name, "--overwrite")


@pytest.mark.parametrize("output", ["in/out/", "in/out-{time}/", "in/shot-{frame}.png"])
def test_a_folder_does_not_read_its_own_output(output, caplog):
    write_picture("in/a.png", picture())
    for _ in range(2):
        stream("in", "--order", "bgr", "-o", output, "--overwrite")
    assert caplog.text.count("1 frame from in") == 2


@pytest.mark.parametrize(("option", "made"), [("--blobs", False), ("-o", True)])
def test_no_picture_is_made_unless_an_output_needs_one(option, made, monkeypatch):
    results, process = [], ec.Pipeline.process

    def noted(*arguments, **keywords):
        results.append(process(*arguments, **keywords))
        return results[-1]

    monkeypatch.setattr(ec.Pipeline, "process", noted)
    stream(*DEMO, "--order", "bgr", "--filter", "red", option, "out")
    assert [result.image is not None for result in results] == [made] * 2


@pytest.mark.parametrize(
    ("name", "said"), [("red", []), ("green", ["Nothing"]), ("color3", ["Nothing", "color1"])]
)
def test_the_summary_says_when_nothing_was_found(name, said, caplog):
    write_picture("p.png", picture(box(0, 0, 1, 1)))
    stream("p.png", "--order", "bgr", "--filter", name)
    assert caplog.messages[0] == "1 frame from p.png; read as BGR, stated."
    assert [message.split()[0] for message in caplog.messages[1:]] == said


@pytest.mark.parametrize(("outputs", "frames"), [([], 5), (["--blobs", "b"], 2)])
def test_a_served_clip_repeats_unless_files_are_written(outputs, frames, caplog):
    stream(*rolling_ball(2), "--serve", 0, "--frames", 5, *outputs)
    assert f"{frames} frames from in.mp4" in caplog.text


def test_blobs_of_a_clip_load_no_library_that_they_do_not_need():
    arguments = ["stream", *map(str, rolling_ball(2)), "--blobs", "b"]
    script = (
        f"import sys, edge_color.cli as c\ntry: c.main({arguments})\nfinally: print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert len(json_lines("b")) == 2
    assert not {"cv2", "PIL", "rich", "tkinter", "onnxruntime", "paho", "tomlkit"} & set(loaded)


@pytest.mark.parametrize("option", ["-o", "--blobs"])
def test_sigterm_ends_a_run_whose_standard_output_is_blocked(option):
    specks = picture(lambda mask: mask[::4, ::4].fill(1))
    np.array([specks] * 9).tofile("raw")
    arguments = shlex.split("stream - --size 640x480 --order bgr --filter red -o o.mkv")
    reader, writer = os.pipe()
    with Path("raw").open("rb") as raw:
        process = subprocess.Popen([*COMMAND, *arguments, option, "-"], stdin=raw, stdout=writer)
    try:
        until(lambda: not select.select([], [writer], [], 0)[1], 120)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(reader)
        os.close(writer)


def test_the_manuals_commands_and_config():
    manual = (Path(__file__).parents[2] / "docs/targets.md").read_text("utf-8")
    blocks = dict.fromkeys(("sh", "toml", "python"), "")
    for language, text in re.findall(r"```(sh|toml|python)\n(.*?)```", manual, re.S):
        blocks[language] += text
    Path("belt.toml").write_text(re.sub(r"mqtt://[^\"]*", "sent.jsonl", blocks["toml"]))
    ec.calibrate({"ball": picture(box(0, 0, 640, 480)), "background": picture()}).save("ball.json")
    clip = str(rolling_ball()[0])
    for line in blocks["sh"].splitlines():
        if line.startswith("edge-color stream") and not re.search("--serve|://", line):
            words = shlex.split(line.replace("--camera 0", ""), comments=True)
            stream(clip, *["t" if word == "-" else word for word in words[2:]], "--overwrite")
    assert json_lines("sent.jsonl")[-1]["counts"]["gate"]["ball"]["right"] == 1
    names = {"frames": [(picture(box(300, 200, 340, 240)), 0.0)]}
    exec(blocks["python"], names)
    assert names["target"].center == (319.5, 219.5)

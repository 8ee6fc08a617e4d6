import json
import re
import signal
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from edge_color.errors import EdgeColorError, InputError
from edge_color.pictures import read_picture, write_picture
from tests.cli.in_process import stream
from tests.scenes import (
    COMMAND,
    cli,
    distance,
    encode,
    landscape,
    noise,
    numbered,
    read_clip,
    refusal,
    swapped,
    until,
    write_clip,
)

FRAMES = landscape(count=30)


@pytest.fixture
def clip():
    return write_clip(Path("in: é.mp4"), FRAMES)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts"])
def test_a_swapped_clip_comes_out_true_from_its_first_frame(suffix):
    stream(write_clip(Path(f"in{suffix}"), map(swapped, FRAMES)), "-o", f"out{suffix}")
    frames, _ = read_clip(f"out{suffix}")
    assert max(distance(*pair) for pair in zip(frames, FRAMES, strict=True)) < 6


def test_uneven_timing_is_kept():
    times = [0, 0.04, 0.08, 0.5, 0.54, 1.5]
    stream(write_clip(Path("in.mkv"), FRAMES[:6], times), "-o", "out.mp4")
    assert read_clip("out.mp4")[1] == pytest.approx(times, abs=0.002)


def test_several_sinks_at_once(clip):
    done = cli(
        "stream",
        clip,
        "--filter",
        "red,yellow",
        "--min-area",
        30,
        "--frames",
        5,
        "--blobs",
        "b.jsonl",
        "-o",
        "-",
        "-o",
        "shots/",
        "-o",
        "at-{time}.mkv",
    )
    raw = np.frombuffer(done.stdout, np.uint8).reshape(5, 180, 320, 3)
    assert np.array_equal(raw[4], read_picture("shots/000004.png"))
    assert len(read_clip(next(Path().glob("at-2*.mkv")))[0]) == 5
    lines = [json.loads(line) for line in Path("b.jsonl").read_text().splitlines()]
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 25) for n in range(5)]
    x, y = lines[0]["blobs"][0]["center"]
    assert (raw[0, round(y), round(x)] == 255).all()
    assert {blob["name"] for blob in lines[0]["blobs"]} == {"red", "yellow"}


def test_the_command_keeps_sound_and_cuts_segments():
    encode("in.mp4", numbered(25), sound="aac")
    stream("in.mp4", "--order", "bgr", "-o", "{time}.mkv", "--segment", 0.4)
    assert sorted(len(read_clip(path)[0]) for path in Path().glob("*.mkv")) == [5, 10, 10]
    for path in Path().glob("*.mkv"):
        with av.open(str(path)) as container:
            assert container.streams.audio


def test_raw_frames_pass_through_a_pipe():
    frames = noise(3, 5, 7, 3)
    pipe = "stream", "-", "--size", "7x5", "--order", "rgb", "-o", "-"
    assert cli(*pipe, input=frames.tobytes()).stdout == frames[..., ::-1].tobytes()
    assert "frame 2" in refusal(*pipe, input=frames.tobytes()[:-1])


def test_pictures_of_odd_and_changing_size():
    for name, size in (("a 1.png", (101, 55)), ("a 2.jpg", (64, 90)), ("a 10.webp", (200, 40))):
        write_picture(Path("in") / name, landscape(size)[0])
    stream("in", "-o", "out.mp4", "-o", "out")
    assert [frame.shape for frame in read_clip("out.mp4")[0]] == [(56, 102, 3)] * 3
    assert np.array_equal(read_picture("out/a 1.png"), read_picture("in/a 1.png"))


def test_an_animation_keeps_its_frames():
    pages = [Image.fromarray(frame) for frame in FRAMES[::10]]
    pages[0].save("a.webp", save_all=True, append_images=pages[1:], duration=200)
    stream("a.webp", "-o", "out.mp4")
    assert read_clip("out.mp4")[1] == pytest.approx([0, 0.2, 0.4])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--camera", "97"], "camera"),
        (["absent.mp4"], "absent.mp4"),
        (["empty.mp4"], "empty.mp4"),
        (["notes.txt"], "notes.txt"),
        (["text.png"], "text.png"),
        (["--demo", "--filter", "colour8"], "color8"),
        (["in: é.mp4", "-o", "./in: é.mp4", "--overwrite"], "also the input"),
        (["--demo", "-o", "empty.mp4"], "--overwrite"),
        (["--demo", "-o", "one.png"], "{frame}"),
        (["--demo", "-o", "-", "--blobs", "-", "--filter", "red"], "both"),
        (["--demo", "--size", "99999x9"], "16384"),
        (["csi://0 ! filesink"], "number"),
        ([], "one source"),
    ],
)
def test_mistakes_get_one_sentence(clip, arguments, words):
    Path("empty.mp4").touch()
    for name in ("notes.txt", "text.png"):
        Path(name).write_text("not a picture\n" * 500)
    before = {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}
    with pytest.raises(EdgeColorError, match=re.escape(words)) as refused:
        stream(*arguments)
    assert "\n" not in str(refused.value)
    assert before == {path: path.read_bytes() for path in Path().glob("*.*") if path.is_file()}


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_cut_clip_is_reported(suffix):
    data = write_clip(Path(f"whole{suffix}"), noise(40, 64, 64, 3)).read_bytes()
    Path(f"cut{suffix}").write_bytes(data[: len(data) * 6 // 10])
    with pytest.raises(InputError, match=f"cut{suffix}"):
        stream(f"cut{suffix}", "--order", "bgr", "-o", "out.mp4")
    if suffix != ".mp4":  # its index is at the end
        assert 10 < len(read_clip("out.mp4")[0]) < 40


@pytest.mark.parametrize(
    ("number", "name"),
    [
        (signal.SIGINT, "o.mkv"),
        (signal.SIGTERM, "o.mp4"),
        (signal.SIGKILL, "o.mp4"),
        (signal.SIGKILL, "o.mkv"),
    ],
)
def test_a_recording_survives_a_signal(number, name):
    command = [
        *COMMAND,
        "stream",
        "-",
        "--size",
        "320x180",
        "--fps",
        "10",
        "-o",
        name,
        "-o",
        "seen/",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(np.array(FRAMES * 3).tobytes())
        process.stdin.flush()
        until(Path("seen/000089.png").exists)
        process.send_signal(number)
        assert process.wait(30) == (-9 if number == signal.SIGKILL else 0)
    assert len(read_clip(name)[0]) >= (40 if number == signal.SIGKILL else 89)


@pytest.mark.parametrize("option", ["-o", "--blobs"])
def test_a_full_disk_is_named(option, need):
    Path("full.mp4").symlink_to(need("/dev/full", lambda name: Path(name).exists() and name))
    with pytest.raises(EdgeColorError, match=r"full\.mp4: No space left"):
        stream("--demo", "--size", "64x64", "--filter", "red", option, "full.mp4", "--overwrite")


def test_a_closed_pipe_ends_the_run_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "stream", "--demo", "-o", "-"], **pipes) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.wait(60) == 0
        assert b"pipe" not in process.stderr.read().lower()


def test_a_window_shows_the_result(need, monkeypatch):
    from PIL import ImageGrab

    pytest.importorskip("tkinter")
    write_picture("p.png", np.full((300, 300, 3), (10, 20, 200), np.uint8))
    with subprocess.Popen(
        [need("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True
    ) as screen:
        monkeypatch.setenv("DISPLAY", display := f":{screen.stdout.readline().strip()}")
        with subprocess.Popen([*COMMAND, "stream", "p.png"]) as process:
            try:
                assert until(
                    lambda: ImageGrab.grab(xdisplay=display).getpixel((150, 150)) == (200, 20, 10)
                )
            finally:
                process.kill()
                screen.terminate()

"""Live sources, against a real RTSP server and a real MJPEG server on loopback."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.redaction import redact
from edge_color.video.background import Background
from edge_color.video.capture import Connection
from edge_color.video.frame import Frame
from edge_color.video.live import LiveSource, connect_in_time
from tests.cli.in_process import stream
from tests.scenes import COMMAND, cli, noise, read_clip, refusal, until

PASSWORD = "s3cretWord"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def run(*command, **options):
            process = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
            )
            stack.callback(process.kill)
            return process

        yield run


def colour_bars(size):
    return "-v", "error", "-re", "-f", "lavfi", "-i", f"testsrc=size={size}:rate=15"


@pytest.fixture
def camera(start, need):
    """Starts an RTSP camera, always at the same address; gives its server and that address."""
    port = free_port()
    users = [
        {
            "user": "cam",
            "pass": PASSWORD,
            "permissions": [{"action": "publish"}, {"action": "read"}],
        }
    ]
    others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
    config = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": users,
        "paths": {"all_others": {}},
    }
    Path("server.yml").write_text(json.dumps(config | others))
    url = f"rtsp://cam:{PASSWORD}@127.0.0.1:{port}/live"

    def switch_on(size="320x240"):
        log = Path("server.log")
        with log.open("w") as file:
            server = start(need("mediamtx"), "server.yml", stdout=file)
        assert until(lambda: "[RTSP]" in log.read_text() or server.poll()) is True, log.read_text()
        encoding = "-c:v", "libx264", "-preset", "ultrafast", "-g", "5", "-pix_fmt", "yuv420p"
        start(
            need("ffmpeg"),
            *colour_bars(size),
            *encoding,
            "-f",
            "rtsp",
            "-rtsp_transport",
            "tcp",
            url,
        )
        until(lambda: "is publishing" in log.read_text())
        return server, url

    return switch_on


def test_rtsp_frozen_killed_and_restarted_at_another_size(camera, start):
    server, url = camera()
    log, lines = Path("log"), Path("blobs.jsonl")
    with log.open("w") as file:
        process = start(
            *COMMAND,
            "stream",
            url,
            "--filter",
            "red",
            "--blobs",
            str(lines),
            "-o",
            "o.mp4",
            stderr=file,
        )

    def frames():
        return lines.read_text().count("\n") if lines.exists() else 0

    def flows_again():
        before = frames()
        until(lambda: frames() > before + 5)

    flows_again()
    server.send_signal(signal.SIGSTOP)
    until(lambda: log.read_text().count("reconnecting") == 1)
    server.send_signal(signal.SIGCONT)
    flows_again()
    stops = log.read_text().count("reconnecting")
    server.kill()
    server.wait()
    until(lambda: log.read_text().count("reconnecting") > stops)
    camera("480x270")
    flows_again()
    process.terminate()
    assert process.wait(30) == 0
    assert PASSWORD not in log.read_text()
    assert abs(len(read_clip("o.mp4")[0]) - frames()) <= 1
    assert json.loads(lines.read_text().splitlines()[-1])["time"] == pytest.approx(
        time.time(), abs=60
    )


def test_no_refusal_shows_the_password(camera):
    _, url = camera()
    for arguments in ([url.replace("@", "x@")], [url, url], ["--frames", url]):
        done = cli("stream", *arguments, status=2)
        assert PASSWORD not in done.errors + done.stdout.decode()
    assert PASSWORD not in refusal("stream", f"http://127.0.0.1:{free_port()}/?pwd={PASSWORD}")


def test_http_mjpeg(start, need):
    url = f"http://127.0.0.1:{free_port()}/"
    start(need("ffmpeg"), *colour_bars("160x120"), "-f", "mpjpeg", "-listen", "1", url)

    def recorded():
        with suppress(ec.UnavailableError):  # the camera is not listening yet
            stream(url, "--frames", 5, "-o", "o.mkv")
        return Path("o.mkv").exists()

    until(recorded)
    assert [frame.shape for frame in read_clip("o.mkv")[0]] == [(120, 160, 3)] * 5


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://me:pa@ss/w#rd@cam/1",
        "http://cam/?user=a&password=w#rd&x=1",
        'rtspsrc user-pw="a w#rd" ! x',
        "rtsp:/me:w#rd@cam",
    ],
)
def test_awkward_passwords_are_hidden(text):
    assert "w#rd" not in redact(text)


def test_an_open_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr("edge_color.video.live.CONNECT_SECONDS", 0.01)
    never = threading.Event()
    with pytest.raises(ec.UnavailableError, match="csi://0 did not open"):
        connect_in_time("csi://0", never.wait)
    never.set()


def test_a_slow_reader_gets_the_newest_frame():
    go, done, over = threading.Event(), threading.Event(), threading.Event()

    def pictures():
        yield np.array(0)
        go.wait()
        yield from map(np.array, range(1, 10))
        done.set()
        over.wait()

    source = LiveSource("test", Connection(pictures(), 30), None)
    with closing(iter(source)) as frames:
        assert next(frames).pixels == 0
        go.set()
        done.wait()
        assert (next(frames).pixels, source.dropped) == (9, 8)
        over.set()


def test_frames_keep_their_pace_when_the_clock_is_set_back(monkeypatch):
    wall, taken = [5000], threading.Semaphore(0)
    monkeypatch.setattr(time, "time", lambda: wall[0])

    def pictures():
        for wall[0] in (5000, 4940):
            yield np.array(0)
            taken.acquire(timeout=30)

    with closing(iter(LiveSource("test", Connection(pictures(), 30), None))) as frames:
        before, _, after = next(frames), taken.release(), next(frames)
        taken.release()
    assert (before.unix_time, after.unix_time) == (5000, 4940)
    assert 0 < after.time - before.time < 30


def test_a_stalled_sink_misses_frames_and_holds_up_nothing():
    class Stalled(list):
        gate = threading.Event()

        def write(self, number, frame, result):
            self.gate.wait()
            self.append(number)

        def close(self):
            pass

    frame, written = Frame(noise(4, 4, 3), 0), Stalled()
    sink, result = (
        Background(written, "test", False, 2),
        ec.Pipeline(order="bgr").process(frame.pixels),
    )
    for number in range(100):
        sink.write(number, frame, result)
    written.gate.set()
    sink.close()
    assert written[-2:] == [98, 99]
    assert len(written) + sink.missed == 100

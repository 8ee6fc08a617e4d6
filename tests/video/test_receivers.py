"""Sending to a real MQTT broker, RTSP server and NetworkTables server on loopback."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import av
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import edge_color as ec
from edge_color.redaction import redact
from edge_color.video.frame import Frame, Recording
from edge_color.video.mqtt import MAX_UNSENT_LIVE, MqttSink
from edge_color.video.outputs import Destination, Writer
from tests.cli.in_process import rolling_ball, stream
from tests.scenes import distance, until, write_clip
from tests.targets.drawing import disc, picture

PASSWORD = "s3cret@W#rd"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def serve(port):
    """Starts a server, and waits until it listens."""

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with ExitStack() as stack:

        def start(*command):
            server = stack.enter_context(subprocess.Popen(command))
            stack.callback(server.kill)
            until(listens)
            return server

        yield start


@pytest.fixture
def broker(serve, need, port):
    program = need(
        "mosquitto", lambda name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    )
    subprocess.run([need("mosquitto_passwd"), "-c", "-b", "users", "cam", PASSWORD], check=True)
    Path("broker.conf").write_text(f"listener {port} 127.0.0.1\npassword_file users\nuser root\n")
    return lambda: serve(program, "-c", "broker.conf")


@pytest.fixture
def subscribe(port):
    """Gives a list that fills with each message's topic and payload."""
    with ExitStack() as stack:

        def listen():
            client, messages, ready = Client(CallbackAPIVersion.VERSION2), [], []
            client.username_pw_set("cam", PASSWORD)
            client.on_message = lambda _, __, each: messages.append((each.topic, each.payload))
            client.on_subscribe = lambda *details: ready.append(True)
            client.connect("127.0.0.1", port)
            client.subscribe("#")
            client.loop_start()
            stack.callback(client.disconnect)
            until(lambda: ready)
            return messages

        yield listen


def test_a_broker_gets_every_line_of_a_clip(broker, subscribe, port, caplog):
    caplog.set_level("INFO")
    broker()
    messages, address = subscribe(), f"mqtt://cam:{PASSWORD}@127.0.0.1:{port}"
    stream(*rolling_ball(), "--targets", f"{address}/belt/1", "--targets", "t", "--cover", address)
    until(lambda: len(messages) == 16)
    lines = [payload for topic, payload in messages if topic == "belt/1"]
    assert lines == Path("t").read_bytes().splitlines()
    assert {topic for topic, _ in messages} == {"belt/1", "edge-color/cover"}
    assert "mqtt://***@127.0.0.1" in caplog.text and "s3cret" not in caplog.text


def test_hiding_passwords_keeps_the_text_between_addresses():
    text = "from rtsp://a:p @ss@one/x; to rtsp://two; to mqtt://b:c@three"
    assert redact(text) == "from rtsp://***@one/x; to rtsp://two; to mqtt://***@three"


def test_a_wrong_password_is_reported(broker, port, caplog):
    caplog.set_level("INFO")
    broker()
    stream(*rolling_ball(), "--targets", f"mqtt://cam:s3cret@127.0.0.1:{port}")
    assert "not authorized" in caplog.text and "nothing reached" in caplog.text
    assert "s3cret" not in caplog.text


def test_a_broker_that_is_late_frozen_and_restarted(broker, subscribe, port):
    url, size = f"mqtt://cam:{PASSWORD}@127.0.0.1:{port}", 10
    with closing(MqttSink(url, "t", lambda *item: b"x" * size, live=True)) as sink:
        sink.connect()
        for _ in range(2):
            server, size = broker(), 10
            messages = subscribe()
            until(lambda heard=messages: sink.write(0, None, None) or heard)
            server.send_signal(signal.SIGSTOP)
            size, missed = 1 << 20, sink.missed
            for number in range(200):  # far more than the sockets hold, so a wait would never end
                sink.write(number, None, None)
            assert sink.missed - missed > 150 and sink._unsent() <= MAX_UNSENT_LIVE
            server.kill()
            server.wait()


def test_an_rtsp_server_that_is_late_frozen_and_restarted(serve, need, port, caplog):
    permissions = [{"action": "publish"}, {"action": "read"}]
    config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [{"user": "cam", "pass": PASSWORD, "permissions": permissions}],
        "paths": {"all_others": {}},
    }
    Path("server.yml").write_text(json.dumps(config))
    url, pixels = (
        f"rtsp://cam:{PASSWORD}@127.0.0.1:{port}/live",
        picture(disc(99, 99, 50))[:240, :320],
    )
    result, numbers = ec.Pipeline(order="bgr").process(pixels), itertools.count()
    (output,) = Writer(Recording("test", iter, fps=5), []).open([Destination.parse("output", url)])

    def send():
        output.write(number := next(numbers), Frame(pixels, number / 5), result)

    def watch():
        address = url.replace(PASSWORD, "s3cret%40W%23rd")
        options = {"rtsp_transport": "tcp", "probesize": "32"}
        for _ in range(300):
            with suppress(av.FFmpegError), av.open(address, options=options, timeout=9) as seen:
                frame = next(seen.decode(video=0))
                return seen.streams.video[0].name, frame.to_ndarray(format="bgr24")
            time.sleep(0.2)
        raise TimeoutError

    with closing(output), ThreadPoolExecutor() as pool:
        until(lambda: send() or "Connection refused" in caplog.text)
        for _ in range(2):
            server, viewer = serve(need("mediamtx"), "server.yml"), pool.submit(watch)
            until(lambda viewer=viewer: send() or viewer.done())
            assert viewer.result()[0] == "h264" and distance(viewer.result()[1], pixels) < 3
            server.send_signal(signal.SIGSTOP)
            for _ in range(200):
                send()
            server.kill()
            server.wait()
    assert output.missed > 0 and "s3cret" not in caplog.text


def test_a_server_that_never_answers_holds_up_no_frame(port, caplog):
    caplog.set_level("INFO")
    with socket.create_server(("127.0.0.1", port)):
        stream(*rolling_ball(), "-o", f"rtsp://127.0.0.1:{port}/a", "--blobs", "b")
    assert "8 frames" in caplog.text and "nothing reached rtsp://" in caplog.text


def test_the_steering_example(port):
    import ntcore

    robot = ntcore.NetworkTableInstance.create()
    robot.startServer("networktables.json", "127.0.0.1", 0, port)
    every_value = ntcore.PubSubOptions(sendAll=True, pollStorage=99)
    turns = robot.getDoubleTopic("/edge-color/turn").subscribe(0, every_value)
    example = Path(__file__).parents[2] / "runtime/steer_networktables.py"
    try:
        clip = write_clip(Path("still.mp4"), [picture(disc(390, 200, 30))] * 60)
        arguments = clip, "basic", "red", "127.0.0.1", str(port)
        subprocess.run([sys.executable, example, *arguments], check=True, timeout=240)
        values = []
        until(lambda: values.extend(each.value for each in turns.readQueue()) or values[-1:] == [0])
    finally:
        robot.stopServer()
    # NetworkTables may skip values that follow closely, so the ball stands still, 8.8 degrees off.
    assert values[-2:] == pytest.approx([8.8 / 30, 0], abs=0.01)

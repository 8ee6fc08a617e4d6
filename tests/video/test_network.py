"""What is behind an HTTP address, against a real server on loopback."""

import threading
import time
from contextlib import closing, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import edge_color as ec
from edge_color.pictures import write_picture
from edge_color.video.capture import CameraSettings
from edge_color.video.network import Stream
from edge_color.video.normalize import StatedYuv
from edge_color.video.sources import open_source
from tests.scenes import encode, noise, numbered


class Handler(SimpleHTTPRequestHandler):
    """Serves the working folder, without ranges. `/live/NAME` is sent slowly, with no length."""

    def do_GET(self):
        self.server.requests.append(time.monotonic())
        with suppress(ConnectionError):
            if not self.path.startswith("/live/"):
                super().do_GET()
                return
            self.send_response(200)
            self.end_headers()
            data = Path(self.path.removeprefix("/live/")).read_bytes()
            for part in np.array_split(np.frombuffer(data, np.uint8), 40):
                self.wfile.write(part)
                time.sleep(0.01)

    def log_message(self, *details):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.open = lambda name, fps=None, **options: open_source(
            f"http://127.0.0.1:{server.server_port}/{name}", CameraSettings(fps=fps), **options
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def take(source, count):
    with closing(iter(source)) as frames:
        return list(islice(frames, count))


@pytest.mark.parametrize("name", ["c.mp4", "c.mkv", "c.ts", "c.h264", "c.avi"])
def test_a_file_is_a_recording(server, name):
    encode(name, noise(30, 128, 128, 3))
    source = server.open(name)
    assert not source.live
    assert list(source.previews())
    assert [frame.time for frame in take(source, 99)] == pytest.approx(np.arange(30) / 25)


def test_a_file_of_jpegs_is_a_recording(server):
    write_picture("p.jpg", numbered(1)[0])
    Path("c.mjpeg").write_bytes(Path("p.jpg").read_bytes() * 9)
    assert len(take(server.open("c.mjpeg"), 99)) == 9


@pytest.mark.parametrize("name", ["now.jpg", "now.png", "now.cgi", "live/now.jpg"])
def test_a_snapshot_is_polled_quietly(server, name, caplog):
    for suffix in ("jpg", "png"):
        write_picture(f"now.{suffix}", numbered(1)[0])
    Path("now.cgi").symlink_to("now.jpg")
    begun, source = time.monotonic(), server.open(name, fps=20)
    assert source.live
    assert [frame.size for frame in take(source, 3)] == [(96, 64)] * 3
    assert 3 <= len(server.requests) <= 3 + 20 * (time.monotonic() - begun)
    assert not caplog.text


def test_a_stream_is_read_by_its_own_matrix(server):
    pictures = [np.full((48, 64, 3), (40, 40, 200), np.uint8)] * 40
    encode("c.h264", pictures, colorspace=1)
    source = server.open("live/c.h264")
    assert source.live
    (frame,) = take(source, 1)
    with ec.Pipeline(order="bgr") as pipeline:
        seen = pipeline.convert(frame.pixels)[9, 9].tolist()
    assert seen == pytest.approx([37, 56, 213], abs=4)  # BT.601's values, read as BT.709


def test_a_frame_counts_as_arrived_when_its_packet_did(server):
    encode("c.ts", numbered(40), options={"bf": "2", "b_strategy": "0"})
    url = f"http://127.0.0.1:{server.server_port}/live/c.ts"
    with closing(Stream(url, None, StatedYuv()).connect().pictures) as frames:
        arrivals = [frame.arrived for frame in islice(frames, 4)]
    # The fourth frame is sent ahead of the two that refer to it, and waits in the decoder.
    assert arrivals[0] < arrivals[3] < arrivals[1]


def test_a_rate_is_refused_for_a_stream_that_has_one(server):
    encode("c.ts", numbered(5))
    with pytest.raises(ec.InputError, match="drop --fps"):
        server.open("live/c.ts", fps=5)


def test_a_missing_page_is_named(server):
    with pytest.raises(ec.UnavailableError, match="404"):
        server.open("absent.mp4")

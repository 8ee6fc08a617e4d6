"""1080p footage for the command benchmarks: long clips, and cameras on loopback."""

import itertools
import json
import socket
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
from data import clip_frames

from edge_color.video.recorder import Recorder

SIZE, FPS, LOOP = (1920, 1080), 30, 90
STRIP, SQUARE = 48, 16


def _record(path, frames, **x264):
    recorder = Recorder(path, FPS)
    recorder.x264 = x264
    for number, frame in enumerate(frames):
        recorder.add(frame, number / FPS)
    recorder.close()


def _repeated(path, output):
    """The file's packets round and round, for a new stream in `output`."""
    with av.open(str(path)) as clip:
        stream = output.add_stream_from_template(clip.streams.video[0])
        stored = [
            (bytes(each), each.is_keyframe, round((each.pts - each.dts) * each.time_base * FPS))
            for each in clip.demux(video=0)
            if each.size
        ]
    for number, (data, is_keyframe, delay) in enumerate(itertools.cycle(stored)):
        packet = av.Packet(data)
        packet.stream, packet.is_keyframe, packet.time_base = stream, is_keyframe, Fraction(1, FPS)
        packet.dts, packet.pts, packet.duration = number, number + delay, 1
        yield packet


def long_clip(source, seconds):
    """The clip at 1080p in x264's default quality. It is encoded once, and then repeated."""
    once, target = Path(f"once-{source.stem}.mp4"), Path(f"{source.stem}-{seconds}s.mp4")
    if not once.exists():
        _record(once, (cv2.resize(frame, SIZE) for frame in clip_frames(source)), preset="veryfast")
    with av.open(str(target), "w") as output:
        for packet in itertools.islice(_repeated(once, output), seconds * FPS):
            output.mux(packet)
    return target


def _numbered_frames(source):
    """An orange square in a black strip tells each frame's number by its place."""
    for number, small in enumerate(clip_frames(source, LOOP)):
        frame, left = cv2.resize(small, SIZE), SQUARE * (number + 1)
        frame[:STRIP] = 0
        frame[SQUARE : 2 * SQUARE, left : left + SQUARE] = 20, 130, 250
        yield frame


def frame_number(blobs):
    square = max((b for b in blobs if b["center"][1] < 2 * SQUARE), key=lambda b: b["area"])
    return int(square["center"][0] // SQUARE) - 1


class Camera:
    """Sends frames that were encoded beforehand, round and round, and notes when each left."""

    def __enter__(self):
        self.sent, self._stop = {}, threading.Event()
        self._thread = threading.Thread(target=self._play)
        self._thread.start()
        time.sleep(3)  # until the server has seen the first frames
        return self

    def _play(self):
        begun = time.perf_counter()
        for number in itertools.count():
            if self._stop.wait(max(0, begun + number / FPS - time.perf_counter())):
                return
            self.sent[number % LOOP] = time.perf_counter()
            self.send(number)

    def __exit__(self, *error):
        self._stop.set()
        self._thread.join()
        self.close()


class MjpegCamera(Camera):
    protocol = "MJPEG"

    def __init__(self, source):
        quality = cv2.IMWRITE_JPEG_QUALITY, 80
        self._jpegs = [
            cv2.imencode(".jpg", f, quality)[1].tobytes() for f in _numbered_frames(source)
        ]
        self._listener, self._viewer = socket.create_server(("127.0.0.1", 0)), None
        self._listener.setblocking(False)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/video.mjpg"

    def send(self, number):
        with suppress(BlockingIOError):
            self._viewer = self._listener.accept()[0]
            self._viewer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._viewer.sendall(
                b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=b\r\n\r\n"
            )
        jpeg = self._jpegs[number % LOOP]
        part = b"--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
        if self._viewer:
            with suppress(ConnectionError):
                self._viewer.sendall(part + jpeg + b"\r\n")

    def close(self):
        self._listener.close()


def _free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


class RtspCamera(Camera):
    protocol = "RTSP"

    def __init__(self, source):
        address, inlet = _free_address(), _free_address()
        config = {"rtspAddress": address, "rtspTransports": ["tcp"], "paths": {"all_others": {}}}
        config |= {"rtmpAddress": inlet, "hls": False, "webrtc": False, "srt": False}
        Path("server.yml").write_text(json.dumps(config))
        self.server = subprocess.Popen(["mediamtx", "server.yml"], stdout=subprocess.DEVNULL)
        time.sleep(1)  # until it listens
        self.url = f"rtsp://{address}/live"
        settings = {"preset": "veryfast", "tune": "zerolatency", "g": str(FPS)}
        _record(Path("camera.mp4"), _numbered_frames(source), **settings)
        # FFmpeg's RTSP sender cannot turn off Nagle's algorithm, which holds frames up to 40 ms.
        options = {"tcp_nodelay": "1", "flush_packets": "1"}
        self._output = av.open(f"rtmp://{inlet}/live", "w", "flv", options)
        self._packets = _repeated("camera.mp4", self._output)

    def send(self, number):
        self._output.mux(next(self._packets))

    def close(self):
        self._output.close()
        self.server.terminate()
        self.server.wait()

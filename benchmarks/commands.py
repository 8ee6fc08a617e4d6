"""Whole commands, beside an OpenCV script: python benchmarks/commands.py DATA [PART ...]

The parts are start, files, live, recording, viewers and scaling; by default all are run. It needs
Linux, and mediamtx for RTSP.
"""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np
from data import clip_frames, print_row
from footage import FPS, MjpegCamera, RtspCamera, frame_number, long_clip

import edge_color as ec
from edge_color.diagnostics.timing import race
from edge_color.pictures import find_pictures
from edge_color.video.containers import DECODER_THREADS
from edge_color.video.recorder import Recorder

COMMAND = [sys.executable, "-m", "edge_color"]
SCRIPT = [sys.executable, str(Path(__file__).resolve().with_name("opencv_script.py"))]
FIND_ORANGE = ["--filter", "orange", "--blobs", "-"]
DECODE = f"""
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    container.streams.video[0].codec_context.thread_count = {DECODER_THREADS}
    for number, frame in enumerate(container.decode(video=0)):
        print(number, flush=True)
"""
CLIPS = "dashcam-lanes.mp4", "webcam-sign-book.mkv"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LINES = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
ROUNDS, LIVE_SECONDS = 3, 10


def seconds(**jobs):
    return [timing.p50 / 1000 for timing in race(jobs, 0, warm_up=0).values()]


def command(*arguments):
    return lambda _: subprocess.run([*COMMAND, *map(str, arguments)], check=True, **QUIET)


def memory_mb(process, field="VmHWM"):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1.024e-3


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def start(data):
    clip = data / "clips" / CLIPS[0]
    first = "stream", clip, *FIND_ORANGE, "--frames", 1
    jobs = {
        "--help": command("--help"),
        "first frame, order stated": command(*first, "--order", "bgr"),
        "first frame, order detected": command(*first),
    }
    command(*first)(None)  # compiles the kernels
    print_row("start to exit", "s")
    for job, taken in zip(jobs, seconds(**jobs), strict=True):
        print_row(job, taken)


def run_to_end(arguments):
    """Seconds from start to exit, and frames a second from the first line to the last."""
    begun, reads = time.perf_counter(), []
    with subprocess.Popen(arguments, **LINES) as process:
        while text := process.stdout.read1(1 << 20):
            reads.append((time.perf_counter(), text.count(b"\n")))
    assert process.returncode == 0, arguments
    frames = sum(lines for _, lines in reads[1:])
    return time.perf_counter() - begun, frames / (reads[-1][0] - reads[0][0])


def files(data):
    print_row("a minute of 1080p H.264 to blobs", "s", "fps", "speed-up", "of decoding's fps")
    for name in CLIPS:
        clip = str(long_clip(data / "clips" / name, 60))
        jobs = {
            "decoding alone": [sys.executable, "-c", DECODE, clip],
            "OpenCV script": [*SCRIPT, clip],
            "OpenCV script, reading on a thread": [*SCRIPT, clip, "--reader-thread"],
            "edge-color": [*COMMAND, "stream", clip, *FIND_ORANGE],
        }
        rounds = [[run_to_end(job) for job in jobs.values()] for _ in range(ROUNDS)]
        results = np.median(rounds, axis=0).tolist()
        best_script = min(results[1][0], results[2][0])
        for job, (taken, fps) in zip(jobs, results, strict=True):
            print_row(f"{name}: {job}", taken, round(fps), best_script / taken, fps / results[0][1])


def watch(arguments, camera):
    """Once it is running: CPU ms a frame, median ms from sending to result, and frames missed."""
    delays = []
    with subprocess.Popen(arguments, **LINES) as process:
        for _ in range(2 * FPS):
            process.stdout.readline()
        cpu, begun = cpu_seconds(process), time.perf_counter()
        while time.perf_counter() < begun + LIVE_SECONDS:
            line, now = process.stdout.readline(), time.perf_counter()
            delays.append(now - camera.sent[frame_number(json.loads(line)["blobs"])])
        cpu = cpu_seconds(process) - cpu
        process.kill()
    return 1000 * cpu / len(delays), 1000 * median(delays), max(0, LIVE_SECONDS * FPS - len(delays))


def live(data):
    print_row("live 1080p at 30 fps to blobs", "CPU ms a frame", "delay, ms", "frames missed")
    for name in CLIPS:
        for kind in (RtspCamera, MjpegCamera):
            with kind(data / "clips" / name) as camera:
                jobs = {
                    "OpenCV script": [*SCRIPT, camera.url],
                    "OpenCV script, on one thread": [*SCRIPT, camera.url, "--one-thread"],
                    "edge-color": [*COMMAND, "stream", camera.url, *FIND_ORANGE],
                }
                for job, arguments in jobs.items():
                    print_row(f"{name}, {kind.protocol}: {job}", *watch(arguments, camera))


def transcode(source, target):
    """Decoding and encoding alone, by way of BGR, with the same encoder settings."""
    recorder, converter = Recorder(Path(target), 25), av.video.reformatter.VideoReformatter()
    with av.open(source) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in container.decode(video=0):
            recorder.add(converter.reformat(frame, format="bgr24").to_ndarray(), frame.time)
    recorder.close()


def recording(data):
    for clip in (long_clip(data / "clips" / CLIPS[0], 20), data / "clips/bottles.mp4"):
        ours = command("stream", clip, "--filter", "orange", "-o", "o.mp4", "--overwrite")
        both = seconds(ours=ours, plain=lambda _, clip=clip: transcode(str(clip), "o.mp4"))
        print_row(
            f"stream {clip.name} to a file, start-up included, and transcoding alone",
            f"{both[0]:.2f} s against {both[1]:.2f} s",
        )
    with RtspCamera(data / "clips" / CLIPS[0]) as camera:
        stream = [*COMMAND, "stream", camera.url, "--filter", "orange", "-o", "live.mp4"]
        with subprocess.Popen(stream, stderr=subprocess.PIPE, text=True) as process:
            time.sleep(2 * LIVE_SECONDS)
            print_row("peak memory, live 1080p recorded", f"{memory_mb(process):.0f} MB")
            camera.server.send_signal(signal.SIGSTOP)
            frozen = time.perf_counter()
            next(line for line in process.stderr if "reconnecting" in line)
            print_row("a stall is noticed after", f"{time.perf_counter() - frozen:.1f} s")
            camera.server.send_signal(signal.SIGCONT)
            process.terminate()


def viewers(data):
    stream = [*COMMAND, "stream", "--demo", "--filter", "red", "--serve", "0"]
    with subprocess.Popen(stream, stderr=subprocess.PIPE, text=True) as process:
        address = re.search(r"//(.*)/", process.stderr.readline())[1]

        def fetch(path):
            (connection := http.client.HTTPConnection(address)).request("GET", path)
            return connection.getresponse()

        def drain(response):
            while response.read1(1 << 20):
                pass

        def report(label):
            time.sleep(10)
            fps = json.load(fetch("/status.json"))["fps"]
            print_row(
                f"studio at 30 fps, {label}", f"{fps} fps, {memory_mb(process, 'VmRSS'):.0f} MB"
            )

        report("no viewer")
        stalled, *watching = [fetch("/stream.mjpg") for _ in range(10)]
        for response in watching:
            threading.Thread(target=drain, args=[response], daemon=True).start()
        report("ten viewers, one stalled")
        report("ten seconds later")
        stalled.close()
        process.terminate()


def scaling(data):
    frame, pipeline = clip_frames(data / "clips/dashcam-lanes.mp4", 1)[0], ec.Pipeline("white")
    for small, large in (((607, 342), (1920, 1080)), ((1214, 683), (3840, 2160))):
        frames = {size: cv2.resize(frame, size) for size in (small, large)}
        times = race({s: lambda _, f=f: pipeline.process(f).blobs for s, f in frames.items()}, 1)
        print_row(f"ten times the pixels, up to {large}", times[large].p50 / times[small].p50)
    rng, pixels = np.random.default_rng(0), frame.reshape(-1, 3)
    sky = np.arange(len(pixels)) < len(pixels) // 2
    for count in (10**4, 10**6, 10**7):
        samples = {
            "sky": rng.choice(pixels[sky], count // 2),
            "land": rng.choice(pixels[~sky], count // 2),
        }
        print_row(
            f"calibrate {count} samples, s", *seconds(fit=lambda _, s=samples: ec.calibrate(s))
        )
    photos = find_pictures(data / "photos/train")
    for count in (100, 1000):
        (folder := Path(f"photos-{count}")).mkdir()
        for number, photo in enumerate(photos[:count]):
            (folder / f"{number}{photo.suffix}").symlink_to(photo)
        start, peak = time.perf_counter(), 0
        with subprocess.Popen([*COMMAND, "check", folder], **QUIET) as process:
            while process.poll() is None:
                with suppress(TypeError):  # it has just ended
                    peak = memory_mb(process)
                time.sleep(0.02)
        print_row(f"check {count} files", f"{time.perf_counter() - start:.1f} s, {peak:.0f} MB")


PARTS = {part.__name__: part for part in (start, files, live, recording, viewers, scaling)}

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[2:] or PARTS:
            PARTS[part](folder)

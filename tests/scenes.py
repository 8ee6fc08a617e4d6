"""Generated inputs, and ways to read back what was written."""

import re
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np

from edge_color.palette import ColorClass, Palette, Space, Sphere
from edge_color.video.demo import demo_pictures
from edge_color.video.recorder import Recorder

COMMAND = [sys.executable, "-m", "edge_color"]


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=240, **options
    )
    done.errors = re.sub(r"Compiling for this machine.*\n", "", done.stderr.decode())
    assert "Traceback" not in done.errors, done.errors
    assert done.returncode == status, done.errors
    return done


def refusal(*arguments, **options):
    """The one line with which a command refuses."""
    (line,) = cli(*arguments, status=2, **options).errors.splitlines()
    return line


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def landscape(size=(320, 180), count=1):
    """BGR frames of sky and lawn, of whose order the shipped models are sure."""
    pictures = demo_pictures(size)
    return [next(pictures) for _ in range(count)]


def swapped(picture):
    return np.ascontiguousarray(picture[..., ::-1])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def distance(a, b):
    return np.abs(a.astype(int) - b).mean()


def random_palette(seed, spheres=12, classes=3, warped=True):
    rng = np.random.default_rng(seed)
    curve = (255 * np.linspace(0, 1, 256) ** rng.uniform(0.5, 1.5)).tolist()
    space = (
        Space(matrix=(np.eye(3) + rng.uniform(-0.4, 0.4, (3, 3))).tolist(), curve=curve)
        if warped
        else Space()
    )
    centers = space.levels[noise(spheres, 3, seed=seed)] @ np.transpose(space.matrix)
    made = [
        Sphere(center=c.tolist(), radius=rng.uniform(20, 90), round=int(rng.integers(1, 4)))
        for c in centers
    ]
    return Palette(
        space=space,
        classes=[ColorClass(name=f"c{k}", spheres=made[k::classes]) for k in range(classes)],
    )


def write_clip(path, pictures, times=None):
    recorder = Recorder(path, 25)
    for number, picture in enumerate(pictures):
        recorder.add(picture, times[number] if times else number / 25)
    recorder.close()
    return path


def read_clip(path):
    """Its BGR frames and their times."""
    with av.open(f"file:{path}") as container:
        frames = list(container.decode(video=0))
    return [f.to_ndarray(format="bgr24") for f in frames], [f.time for f in frames]


def encode(path, frames, codec="libx264", rate=25, matrix=None, sound=None, options=None, **tags):
    """Write `av.VideoFrame`s or BGR arrays without the project's recorder.

    `matrix` is a display matrix, `sound` a codec for a beep in the clip's second half second, and
    `tags` are set on the encoder.
    """
    frames = [
        av.VideoFrame.from_ndarray(each, "bgr24").reformat(format="yuv420p", dst_colorspace=5)
        if isinstance(each, np.ndarray)
        else each
        for each in frames
    ]
    with av.open(f"file:{path}", "w") as output:
        video = output.add_stream(codec, rate, options or {})
        first = frames[0]
        tags = {"width": first.width, "height": first.height, "pix_fmt": first.format.name, **tags}
        for name, value in tags.items():
            setattr(video.codec_context, name, value)
        if matrix:
            video.set_display_matrix(matrix)
        if sound:
            audio = output.add_stream(sound, 48000, layout="mono")
            seconds = np.arange(48000 * len(frames) // rate) / 48000
            wave = np.sin(3000 * seconds) * (abs(seconds - 0.75) < 0.25) / 2
            beep = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
            beep.sample_rate, beep.pts = 48000, 0
            output.mux(audio.encode(beep) + audio.encode(None))
        for number, frame in enumerate(frames):
            frame.pts = number
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return Path(path)


def numbered(count):
    """Gray frames whose level tells their number, even after compression."""
    return [np.full((64, 96, 3), 20 + 3 * number, np.uint8) for number in range(count)]


def number_of(frame):
    return round((frame.to_array().mean() - 18.8) / 3)

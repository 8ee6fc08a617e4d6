"""Memory and threads over a long live run: python benchmarks/soak.py [FRAMES]

The source drops out every 10,000 frames and comes back at another size and in another order.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

from data import print_row

import edge_color as ec
from edge_color.diagnostics.machine import process_status
from edge_color.video.capture import Connection
from edge_color.video.demo import demo_pictures
from edge_color.video.live import LiveSource
from edge_color.video.loop import run
from edge_color.video.outputs import Destination, Writer


class Gauge:
    def __init__(self, every):
        self.every = every

    def write(self, number, frame, result):
        if (number + 1) % self.every == 0:
            print_row(
                number + 1, round(process_status("VmRSS") * 1.024e-3), process_status("Threads")
            )

    def close(self):
        pass


def main(frames):
    cameras = itertools.cycle([((640, 360), 1), ((480, 360), -1)])

    def connect():
        size, direction = next(cameras)
        pictures = itertools.islice(demo_pictures(size), 10_000)
        return Connection(
            (time.sleep(0.001) or picture[..., ::direction] for picture in pictures), 30
        )

    print_row("frames", "MB", "threads")
    with tempfile.TemporaryDirectory() as folder, ec.Pipeline("red", median=5) as pipeline:
        source = LiveSource("generated camera", connect(), connect)
        video, blobs = (str(Path(folder, name)) for name in ("soak.mkv", "soak.jsonl"))
        outputs = Destination.parse("output", video), Destination.parse("blobs", blobs)
        sinks = Writer(source, []).open(outputs)
        run(source, pipeline, [*sinks, Gauge(frames // 10)], frames)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)

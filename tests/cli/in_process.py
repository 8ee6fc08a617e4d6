"""Running `stream` without the cost of a new process."""

import json
from pathlib import Path

from edge_color.cli import build_app
from tests.scenes import write_clip
from tests.targets.drawing import disc, picture


def stream(*arguments):
    build_app(["stream"])(["stream", *map(str, arguments)], standalone_mode=False)


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def rolling_ball(count=8):
    """Arguments for a clip where a red ball rolls right, past x = 320, by a still blue one."""
    frames = [picture(disc(250 + 20 * n, 200, 30), disc(80, 400, 20, 2)) for n in range(count)]
    return write_clip(Path("in.mp4"), frames), "--order", "bgr", "--filter", "red,blue"

"""Generated footage: balls bouncing on a lawn, before a board of the Mondrian greens."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from edge_color.channels import Pixels
from edge_color.libraries import load
from edge_color.mondrian import mondrian
from edge_color.video.frame import DEFAULT_FPS, Frame, Recording

SIZE, FRAMES = (960, 540), 150  # the balls are back where they began after that many frames
HORIZON = 0.56
BALLS = (((35, 40, 215), 0.085, 0.0), ((30, 205, 240), 0.06, 2.1), ((190, 80, 25), 0.05, 4.4))
"""BGR, radius as a share of the height, and phase."""


def _texture(shape: tuple[int, int], rng: np.random.Generator, roughness: float) -> Any:
    """Fractal noise of about unit spread."""
    cv2 = load("cv2")
    sides = 2 ** np.arange(2, 9)
    layers = (
        cv2.resize(
            rng.standard_normal((n, n), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        for n in sides
    )
    total = sum(layer * np.float32(roughness**k) for k, layer in enumerate(layers))
    return np.atleast_3d(total / (np.std(total) or 1))


def _landscape(width: int, height: int) -> Pixels:
    rng, shape = np.random.default_rng(3), (height, width)
    bgr = partial(np.array, dtype=np.float32)
    down = np.linspace(0, 1, height, dtype=np.float32)[:, None, None]
    sky = bgr([215, 150, 90]) + down / HORIZON * bgr([28, 68, 105])
    cloud = (_texture(shape, rng, 0.55) * 0.6 - 0.15).clip(0, 1)
    scene = sky + cloud * (bgr([246, 244, 243]) - sky)
    ridge = _texture((1, width), rng, 0.45)
    rough = _texture(shape, rng, 0.95)
    hills = bgr([92, 104, 84]) * (1 + 0.07 * rough)
    scene = np.where(down > HORIZON - 0.09 + 0.035 * ridge, hills, scene)
    lawn = bgr([48, 122, 104]) * (1.25 - 0.35 * down + 0.07 * rough)
    picture = np.where(down > HORIZON, lawn, scene).clip(0, 255).astype(np.uint8)
    for post in (0.11, 0.36):
        picture[
            int(0.6 * height) : int(0.78 * height), int(post * width) : int((post + 0.012) * width)
        ] = (45, 75, 115)
    board = picture[
        int(0.24 * height) : int(0.66 * height) + 1, int(0.07 * width) : int(0.41 * width) + 1
    ]
    board[:] = mondrian((board.shape[0], board.shape[1]), 24, sigma=0.008)[0]
    return picture


def _draw_ball(picture: Pixels, colour: tuple[int, ...], size: float, turn: float) -> None:
    height, width = picture.shape[:2]
    radius = int(size * height)
    x = int(width * (0.69 + 0.2 * np.sin(turn / 2)))
    y = int(height * (0.84 - 0.45 * abs(np.sin(turn))))
    dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1] / max(radius, 1)
    window = picture[y - radius : y + radius + 1, x - radius : x + radius + 1]
    if window.shape[:2] == dx.shape:
        light = (1.08 - 0.3 * np.hypot(dx + 0.35, dy + 0.4))[..., None]
        cover = ((1 - np.hypot(dx, dy)) * radius).clip(0, 1)[..., None]
        window[:] = (cover * light * colour + (1 - cover) * window).clip(0, 255)


def demo_pictures(size: tuple[int, int] = SIZE, first: int = 0) -> Iterator[Pixels]:
    """Endless BGR frames of `size`, which is width and height."""
    landscape = _landscape(*size)
    for number in itertools.count(first):
        picture = landscape.copy()
        for colour, radius, phase in reversed(BALLS):
            _draw_ball(picture, colour, radius, phase + number * 4 * np.pi / FRAMES)
        yield picture


def demo_source(size: tuple[int, int] | None, fps: float | None, count: int | None) -> Recording:
    rate = fps or DEFAULT_FPS

    def read(first: int = 0) -> Iterator[Frame]:
        pictures = itertools.islice(demo_pictures(size or SIZE, first), count and count - first)
        return (Frame(pixels, n / rate, index=n) for n, pixels in enumerate(pictures, first))

    return Recording("the demo", read, rate, count, seekable=True)

"""Make photos look as a camera might have seen them. Pictures are BGR."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from edge_color.channels import Pixels

ARBITRARY_SHARE = 0.02


def crop(photo: Pixels, size: int, rng: Generator, min_area: float = 0.35) -> Pixels:
    """A random part of the photo, perhaps mirrored, squeezed into a square as a frame is."""
    height, width = photo.shape[:2]
    side, stretch = np.sqrt(rng.uniform(min_area, 1)), np.exp(rng.uniform(-0.25, 0.25))
    rows = int(np.clip(height * side * stretch, 1, height))
    columns = int(np.clip(width * side / stretch, 1, width))
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    method = cv2.INTER_AREA if rng.random() < 0.5 else cv2.INTER_LINEAR
    part = photo[top : top + rows, left : left + columns]
    square = cv2.resize(part, (size, size), interpolation=method)
    return np.asarray(cv2.flip(square, 1) if rng.random() < 0.5 else square, np.uint8)


def compress(picture: Pixels, quality: int) -> Pixels:
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)


def maybe_compress(picture: Pixels, rng: Generator) -> Pixels:
    return compress(picture, int(rng.integers(40, 96))) if rng.random() < 0.25 else picture


def framing(photo: Pixels, others: Sequence[Pixels], size: int, rng: Generator) -> Pixels:
    """An ordinary crop, a close one, or the photo as a small subject in another scene."""
    choice = rng.random()
    if choice < 0.15:
        return crop(crop(photo, 2 * size, rng, 0.15), size, rng, 0.3)
    if choice < 0.9:
        return crop(photo, size, rng, 0.3)
    scene = crop(others[int(rng.integers(len(others)))], size, rng, 0.05)
    if rng.random() < 0.5:  # drained of colour, so that the subject has to decide
        scene = desaturate(scene, rng.uniform(0, 0.4))
    side = int(size * rng.uniform(0.2, 0.55))
    top, left = rng.integers(size - side, size=2)
    scene[top : top + side, left : left + side] = crop(photo, side, rng, 0.6)
    return scene


def desaturate(picture: Pixels, saturation: float) -> Pixels:
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.114, 0.587, 0.299]])
    return np.asarray(cv2.transform(picture, mix), np.uint8)


def tone(picture: Pixels, gains: np.ndarray, gamma: float = 1.0, haze: float = 0.0) -> Pixels:
    curve = haze + (1 - haze) * np.linspace(0, 1, 256)[:, None] ** gamma
    table = np.clip(curve * gains * 255 + 0.5, 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(picture, table[None]), np.uint8)


def degrade(picture: Pixels, rng: Generator) -> Pixels:
    """White balance, exposure, haze, blur, noise and compression, each some of the time."""
    if rng.random() < 0.5:
        picture = desaturate(picture, float(np.exp(rng.uniform(-0.8, 0.3))))
    cast = rng.choice([0.0, 0.05, 0.14, 0.25], p=[0.25, 0.35, 0.28, 0.12])
    gains = np.exp(cast * (rng.normal() * np.array([0.8, 0, -0.8]) + 0.6 * rng.normal(size=3)))
    gains *= rng.uniform(0.2, 0.7) if rng.random() < 0.12 else rng.uniform(0.85, 1.25)
    haze = rng.uniform(0, 0.2) if rng.random() < 0.15 else 0.0
    picture = tone(picture, gains, float(np.exp(rng.normal(0, 0.18))), haze)
    if rng.random() < 0.12:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.5)), np.uint8)
    if rng.random() < 0.15:
        noise = rng.standard_normal(picture.shape, np.float32) * rng.uniform(1, 7)
        picture = np.clip(picture + noise + 0.5, 0, 255).astype(np.uint8)
    return maybe_compress(picture, rng)


def monochrome(picture: Pixels, rng: Generator) -> Pixels:
    """Gray under one tint, as from an infrared camera or a toned print."""
    return tone(desaturate(picture, 0), np.exp(rng.normal(0, rng.uniform(0, 0.2), 3)))


def camera_view(
    photo: Pixels, others: Sequence[Pixels], size: int, rng: Generator
) -> tuple[Pixels, bool]:
    """The photo as some camera sees it, and True; or a picture that tells no order, and False."""
    choice = rng.random()
    if choice < ARBITRARY_SHARE:
        return degrade(graphic(size, rng), rng), False
    if choice < 2 * ARBITRARY_SHARE:
        return degrade(monochrome(crop(photo, size, rng), rng), rng), False
    if choice < 0.35:
        return crop(photo, size, rng, 0.7), True
    return degrade(framing(photo, others, size, rng), rng), True


def _draw_shapes(picture: Pixels, count: int, base: Any, spread: float, rng: Generator) -> Pixels:
    size = len(picture)
    for _ in range(count):
        colour = np.clip(base + rng.normal(0, spread, 3), 0, 255).tolist()
        x, y = rng.integers(size, size=2).tolist()
        width, height = rng.integers(2, size // 2, size=2).tolist()
        if rng.random() < 0.6:
            cv2.rectangle(picture, (x - width, y - height), (x, y), colour, cv2.FILLED)
        else:
            cv2.circle(picture, (x, y), width // 2, colour, cv2.FILLED, cv2.LINE_AA)
    return picture


def graphic(size: int, rng: Generator) -> Pixels:
    """Shapes in arbitrary colours, like a chart or test card: nothing in it tells the order."""
    base, spread = rng.uniform(0, 255, 3), rng.uniform(10, 160)
    ends = np.clip(base + rng.normal(0, spread * rng.integers(2), (2, 2, 3)), 0, 255)
    picture = np.asarray(cv2.resize(ends.astype(np.uint8), (size, size)), np.uint8)
    return _draw_shapes(picture, int(np.exp(rng.uniform(-0.5, 4.5))), base, spread, rng)


def rendered(photo: Pixels, size: int, rng: Generator) -> Pixels:
    """The photo as a simulator might show it: plain surfaces, a texture, and a few plain props.

    Without these, a model learns from `graphic` that nothing rendered tells its order.
    """
    picture: Any = crop(photo, size, rng, 0.7)
    for _ in range(rng.integers(1, 4)):
        picture = cv2.medianBlur(picture, 5)
    grain = rng.standard_normal((rng.integers(8, 80),) * 2, np.float32)
    texture = cv2.resize(grain, (size, size))[..., None] * rng.uniform(0, 0.06)
    picture = np.clip(picture * (1 + texture), 0, 255).astype(np.uint8)
    return _draw_shapes(picture, int(rng.integers(5)), 128, 90, rng)

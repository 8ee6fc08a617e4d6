"""A small scene to teach on. Places are shares of its width and height."""

import itertools
from pathlib import Path

import cv2
import numpy as np

from edge_color.pictures import write_picture
from edge_color.video.frame import Frame, Recording
from edge_color.video.player import playable
from edge_color.video.stills import folder_source
from tests.scenes import noise

WIDTH, HEIGHT, RADIUS = 160, 90, 12
RED, BLUE, GROUND = (20, 20, 200), (200, 70, 20), (120, 120, 120)
ON_RED, ON_BLUE, ON_GROUND = (0.25, 0.5), (0.75, 0.5), (0.5, 0.15)


def scene(ground=GROUND, red_at=ON_RED):
    picture = np.full((HEIGHT, WIDTH, 3), ground, np.uint8)
    for color, (x, y) in ((BLUE, ON_BLUE), (RED, red_at)):
        cv2.circle(picture, (round(x * WIDTH), round(y * HEIGHT)), RADIUS, color, cv2.FILLED)
    return picture + noise(HEIGHT, WIDTH, 3) // 64


def footage(*pictures):
    """A player that goes round these pictures at 10 fps."""
    pictures = pictures or [scene()]

    def read(start=0):
        numbered = itertools.islice(enumerate(pictures), start, None)
        return (Frame(picture, index / 10, index=index) for index, picture in numbered)

    return playable(Recording("footage", read, 10, len(pictures), seekable=True))


def folder(count):
    """A player of a folder in which picture N has the ground `(N, N, N)`."""
    for number in range(count):
        write_picture(f"pictures/{number:03}.png", scene((number,) * 3))
    return playable(folder_source(Path("pictures"), 30))

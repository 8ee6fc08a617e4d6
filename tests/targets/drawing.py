"""Masks of known shapes, and the targets found in them."""

import cv2
import numpy as np

import edge_color as ec

HEIGHT, WIDTH = 480, 640
BGR = np.uint8([(90, 90, 90), (30, 30, 220), (220, 60, 20)])
NAMES = ("red", "blue")


def disc(x, y, radius, code=1):
    return lambda mask: cv2.circle(mask, (round(x), round(y)), radius, code, cv2.FILLED)


def box(left, top, right, bottom, code=1):
    """Code 0 cuts it out of the shapes before it."""
    return lambda mask: mask[top:bottom, max(left, 0) : max(right, 0)].fill(code)


def draw(*shapes):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for shape in shapes:
        shape(mask)
    return mask


def picture(*shapes):
    """BGR: red and blue on gray."""
    return BGR.take(draw(*shapes), axis=0)


def follow(frames, lines=(), times=None, **settings):
    """Each frame's targets, for frames that are lists of shapes."""
    targets = ec.TargetSettings(**settings)
    with ec.Pipeline(NAMES, order="bgr", targets=targets, lines=lines, image=False) as pipeline:
        return [
            pipeline.process(picture(*shapes), time=times and times[number]).targets
            for number, shapes in enumerate(frames)
        ]


def find(*shapes, **settings):
    return follow([shapes], **settings)[0]

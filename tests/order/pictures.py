"""Pictures whose scene tells no order, so that only a fingerprint can."""

import cv2
import numpy as np

from tests.scenes import noise


def blotches(seed=0, size=(240, 160)):
    """Arbitrary colours, never encoded."""
    return cv2.resize(noise(6, 9, 3, seed=seed) // 2 + 64, size, interpolation=cv2.INTER_CUBIC)


def decoded(picture):
    return cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR)


def gray(picture):
    return np.repeat(picture[..., 1:2], 3, axis=2)

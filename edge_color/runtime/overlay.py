"""Drawing regions, boxes and names on a result."""

import cv2
import numpy as np

from edge_color.channels import Pixels, reorder
from edge_color.runtime.blobs import Blobs
from edge_color.runtime.result import Result

MAX_BOXES = 20
FONT = cv2.FONT_HERSHEY_SIMPLEX
HIGHLIGHT_RGB = (255, 90, 230)


def _highlight(order: str) -> list[int]:
    return reorder(np.array(HIGHLIGHT_RGB), "rgb", order).tolist()


def draw_boxes(image: Pixels, blobs: Blobs, order: str) -> None:
    """Box and name the largest blobs. `order` is the image's."""
    colour, largest, scale = _highlight(order), blobs[:MAX_BOXES], max(0.45, len(image) / 1100)
    for blob in reversed(largest):
        if blob.area * 100 < largest[0].area:  # specks would bury the picture in names
            continue
        left, top, right, bottom = blob.xyxy
        cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, round(2 * scale))
        (width, height), descent = cv2.getTextSize(blob.name, FONT, scale, 1)
        base = max(top, tall := height + 2 * descent)
        cv2.rectangle(image, (left, base - tall), (left + width + 6, base), colour, cv2.FILLED)
        cv2.putText(image, blob.name, (left + 3, base - descent), FONT, scale, 0, 1, cv2.LINE_AA)


def draw_overlay(result: Result, order: str) -> None:
    """Tint every region of `result.image`, whose order is `order`, and add the boxes."""
    left, top, width, height = cv2.boundingRect(result.mask)
    if width:
        window = np.s_[top : top + height, left : left + width]
        tinted = cv2.transform(result.image[window], np.c_[np.eye(3), _highlight(order)] / 2)
        cv2.copyTo(tinted, result.mask[window], result.image[window])
    draw_boxes(result.image, result.blobs, order)

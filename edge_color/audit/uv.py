"""Telling exchanged U and V planes from exchanged red and blue, which they resemble.

Exchanging the planes pushes vivid colours out of range, where they are clipped. So the reading that
leaves fewer colours at or past the limits is the likelier. Dull pictures tell nothing.
"""

import math

import numpy as np

from edge_color.audit.swaps import undo
from edge_color.channels import Pixels

VIVID, CLIPPED, INSIDE = 40, 3, 8
MIN_SHARE = 1e-3
MIN_LOG_ODDS = math.log(4)
"""On training pictures this is passed three times as often after `uv` as after `rb`. Since `rb` is
far more common, that is worth a hint and not a repair."""


def uv_log_odds(bgr: Pixels) -> float:
    vivid = np.ptp(bgr, axis=2) > VIVID
    room, undone = (np.minimum(p, 255 - p).min(axis=2) for p in (bgr, undo(bgr, "uv")))
    freed = vivid & (room <= CLIPPED) & (undone > INSIDE)
    lost = vivid & (room > INSIDE) & (undone == 0)
    return float(np.log((freed.mean() + MIN_SHARE) / (lost.mean() + MIN_SHARE)))

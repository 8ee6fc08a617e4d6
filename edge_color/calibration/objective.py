"""What the default method maximises: each class's IoU, less the weight of negatives it claims."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_color.calibration.margin_setting import Points


class Examples(NamedTuple):
    """Weighted colours. Each class's weights add up to its share. A negative is UNCLASSIFIED."""

    rgb: Points
    labels: NDArray[np.int64]
    weights: Points


def confusion(examples: Examples, predicted: Any, class_count: int) -> Points:
    """Weight by true class and predicted class. Negatives and the unclassified come last."""
    side = class_count + 1
    cells = examples.labels % side * side + predicted % side
    return np.bincount(cells, examples.weights, side * side).reshape(side, side).astype(np.float64)


def _ious_and_unions(table: Points) -> tuple[Points, Points]:
    hits = table.diagonal()[:-1]
    unions = (table[:-1].sum(1) + table[:-1, :-1].sum(0) - hits).clip(1e-12)
    return hits / unions, unions


def score(table: Points, importance: Points) -> float:
    return float(importance @ (_ious_and_unions(table)[0] - table[-1, :-1]))


def score_gradient(table: Points, importance: Points) -> Points:
    """How the score changes with the weight in each cell of the confusion table."""
    ious, unions = _ious_and_unions(table)
    slopes = np.zeros_like(table)
    # A class with nothing yet must still lose by its errors, or it would take the whole space.
    slopes[:-1, :-1] = -np.where(ious > 0, ious.clip(0.2), 0.6) / unions
    np.fill_diagonal(slopes[:-1, :-1], 1 / unions)
    slopes[-1, :-1] = -1
    return slopes * np.r_[importance, 0]

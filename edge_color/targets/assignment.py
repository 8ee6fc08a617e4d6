"""The assignment problem, solved by shortest augmenting paths (the Hungarian method)."""

from typing import Any

import numpy as np

from edge_color.jit import compiled


@compiled
def assign(costs: Any) -> Any:
    """For each row, its column in the pairing of least total cost. There must be enough columns."""
    rows, columns = costs.shape
    row_price, column_price = np.zeros(rows), np.zeros(columns)
    column_of, row_of = np.full(rows, -1), np.full(columns, -1)
    came_from, distance, reached = np.full(columns, -1), np.zeros(columns), np.zeros(columns)
    for start in range(rows):
        distance[:], reached[:] = np.inf, 0
        row, end, shortest = start, -1, 0.0
        while row >= 0:
            end = -1
            for column in range(columns):
                if reached[column]:
                    continue
                through = shortest + costs[row, column] - row_price[row] - column_price[column]
                if through < distance[column]:
                    distance[column], came_from[column] = through, row
                # Among equals a free column ends the search at once.
                is_tie = distance[column] == distance[end] and row_of[column] < 0
                if end < 0 or distance[column] < distance[end] or is_tie:
                    end = column
            shortest, reached[end], row = distance[end], 1, row_of[end]
        row_price[start] += shortest
        for column in range(columns):
            if reached[column] and row_of[column] >= 0:
                row_price[row_of[column]] += shortest - distance[column]
                column_price[column] -= shortest - distance[column]
        while end >= 0:
            row = came_from[end]
            row_of[end], column_of[row], end = row, end, column_of[row]
    return column_of

"""Pairing what was found with what was known."""

import numpy as np

from lane_core.arrays import Array


def cheapest_pairs(costs: Array, limit: float = 1.0) -> dict[int, int]:
    """A column for each row that gets one: one to one, cheapest first, among costs under `limit`."""
    rows, columns = np.nonzero(costs < limit)
    order = np.argsort(costs[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs

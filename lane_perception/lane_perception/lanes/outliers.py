"""Which of a frame's points belong to the lane.

A line goes wrong from some point onward: it peels off at an exit, jumps to its neighbour, or is no boundary
at all. So whole far ends are dropped, for as long as that explains the rest much better.
"""

from collections.abc import Sequence

import numpy as np

from lane_core.arrays import Array

# In squared standard deviations: the price of cutting a line, and of each point that goes with its end.
CUT_COST, POINT_COST = 4.0, 2.0


def inliers(residuals: Array, covariance: Array, lines: Sequence[slice]) -> tuple[Array, float]:
    """A mask of the points to keep, and the cost: their squared Mahalanobis distance plus the cuts' prices.

    Each line's points run from near to far.
    """
    kept, price = np.ones(len(residuals), bool), 0.0
    while kept.any():
        precision = np.zeros_like(covariance)
        precision[np.ix_(kept, kept)] = np.linalg.inv(covariance[np.ix_(kept, kept)])
        pulls = precision @ residuals
        distance = float(residuals @ pulls)
        if distance <= CUT_COST + POINT_COST:
            return kept, distance + price
        cuts = [_best_cut(precision, pulls, np.flatnonzero(kept[line])[::-1] + line.start) for line in lines]
        gain, dropped = max(cuts, key=lambda cut: cut[0])
        if gain <= 0:
            return kept, distance + price
        kept[dropped] = False
        price += CUT_COST + POINT_COST * len(dropped)
    return kept, price


def _best_cut(precision: Array, pulls: Array, far_to_near: Array) -> tuple[float, Array]:
    """By how much the cost falls at best if one line loses its far end, and the points that it loses."""
    if not len(far_to_near):
        return 0.0, far_to_near
    # One Cholesky factor gives the fall in distance for every length of that end.
    factor = np.linalg.cholesky(precision[np.ix_(far_to_near, far_to_near)])
    falls = np.linalg.solve(factor, pulls[far_to_near]) ** 2
    gains = np.cumsum(falls - POINT_COST) - CUT_COST
    best = int(gains.argmax())
    return float(gains[best]), far_to_near[: best + 1]

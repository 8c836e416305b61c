"""From the network's candidates to polylines. Every back end goes through here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Array, Points

FEWEST_ROWS = 3
# Lanes this close, as a fraction of the width, over this share of the shorter one, are the same lane.
SAME_LANE_DISTANCE = 0.014
SAME_LANE_SHARE = 0.75
# A step this much unlike its neighbours, as a fraction of the width, is a jump to another lane.
JUMP, LARGEST_STEP = 0.035, 0.14
# Lanes that are this far apart in their far halves are the branches of a fork.
FORK_GAP = 0.015
NEAREST_EDGE_ROWS, FARTHEST_EDGE_ROWS = 0.05, 2.5  # A lane that ends between these is taken to the edge.
START_WEIGHT = 0.2  # In the geometric mean of start and quality that is a lane's confidence.


@dataclass(frozen=True)
class Detection:
    points: Points
    """Pixels of the original image, near to far."""
    confidence: float


def decode(outputs: Mapping[str, Array], size: tuple[int, int], min_confidence: float) -> list[Detection]:
    """The lanes in an image of `size` (width, height), most confident first."""
    confidence = outputs["start"] ** START_WEIGHT * outputs["quality"] ** (1 - START_WEIGHT)
    order = np.argsort(-confidence, kind="stable")[: np.count_nonzero(confidence >= min_confidence)]
    lanes, lengths = _trace(outputs["x"][order], outputs["extent"][order])
    repeats = _repeats(lanes).tolist()
    kept: list[int] = []
    for index, length in enumerate(lengths.tolist()):
        if length >= FEWEST_ROWS and not any(repeats[index][other] for other in kept):
            kept.append(index)
    return [Detection(to_pixels(lanes[index], size), confidence.item(order[index])) for index in kept]


def _trace(x: Array, extent: Array) -> tuple[Array, Array]:
    """Each candidate's longest unbroken stretch, smoothed, with NaN in the other rows; and its length."""
    steps, reached = x[:, 1:] - x[:, :-1], extent > 0.5
    bend = np.abs(steps[:, 1:] - steps[:, :-1]) > JUMP
    joined = reached[:, 1:] & reached[:, :-1] & (np.abs(steps) < LARGEST_STEP)
    joined[:, 1:-1] &= ~(bend[:, 1:] & bend[:, :-1])
    rows = np.arange(x.shape[1])
    # For each row but the first, how many joins in a row lead up to it.
    joins = rows[1:] - np.maximum.accumulate(~joined * rows[1:], axis=1)
    most = joins.max(axis=1)
    above_end = joins.argmax(axis=1, keepdims=True) + 1 - rows
    lanes = np.where((above_end >= 0) & (above_end <= most[:, None]), x, np.float32("nan"))
    smooth = (lanes[:, :-2] + 2 * lanes[:, 1:-1] + lanes[:, 2:]) / 4
    np.copyto(lanes[:, 1:-1], smooth, where=~np.isnan(smooth))
    return lanes, most + 1


def _repeats(lanes: Array) -> Array:
    """For each pair, whether the first mostly coincides with the second and does not fork from it."""
    same, gaps = _compare(lanes)
    shared_rows = np.cumsum(~np.isnan(gaps), axis=2)
    far_half = 2 * shared_rows <= shared_rows[..., -1:]
    parted_rows = np.sum(far_half & (gaps > FORK_GAP), axis=2)
    return same & (parted_rows < FEWEST_ROWS)


def same_lane(x: Array, other: Array) -> bool:
    """Whether two lanes, as fractions of the width in each row, mostly coincide."""
    return bool(_compare(np.array([x, other]))[0][0, 1])


def _compare(lanes: Array) -> tuple[Array, Array]:
    """For each pair, whether they mostly coincide, and the gap in each row."""
    lengths = np.sum(~np.isnan(lanes), axis=1)
    # A nearly level lane is far away along a row even when it is close, so its mean step is allowed for.
    slants = np.fmax(np.abs(lanes[:, 1:] - lanes[:, :-1]), 0).sum(axis=1) / np.maximum(lengths - 1, 1)
    gaps = np.abs(lanes[:, None] - lanes) - slants.astype(lanes.dtype)[:, None, None]
    close = (gaps < SAME_LANE_DISTANCE).sum(axis=2)
    return close >= SAME_LANE_SHARE * np.minimum(lengths[:, None], lengths), gaps


def to_pixels(x: Array, size: tuple[int, int]) -> Points:
    """A lane given row by row, as points from near to far, taken to the frame's edge if that is close."""
    (width, height), step = size, size[1] / len(x)
    right, bottom = width - 1.0, height - 1.0
    # A few dozen points are quicker in plain Python than in NumPy.
    traced = [(row, u) for row, u in enumerate(x.tolist()) if not math.isnan(u)]
    points = [(u * width - 0.5, (row + 0.5) * step - 0.5) for row, u in reversed(traced)]
    inside = [(u, v) for u, v in points if 0 <= u <= right and 0 <= v <= bottom]
    if len(inside) < FEWEST_ROWS:
        return np.clip(points, 0, (right, bottom))
    (u, v), (far_u, far_v) = inside[0], inside[2]
    across, down = (u - far_u) / 2, (v - far_v) / 2
    side = right if across > 0 else 0
    rows_to_edge = min((bottom - v) / down, (side - u) / across if across else math.inf)
    if NEAREST_EDGE_ROWS < rows_to_edge < FARTHEST_EDGE_ROWS:
        inside.insert(0, (u + across * rows_to_edge, v + down * rows_to_edge))
    return np.clip(inside, 0, (right, bottom))

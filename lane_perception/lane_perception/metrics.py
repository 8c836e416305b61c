"""The TuSimple, CULane and CurveLanes metrics, frame by frame, and their bootstrap intervals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import linear_sum_assignment

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths

# The canvas on which lanes are drawn, and how many pixels wide.
CANVASES = {"culane": ((1640, 590), 30), "curvelanes": ((224, 224), 5)}
IOU_FOR_A_HIT = 0.5
ROW_TOLERANCE_PX = 20
ROWS_FOR_A_MATCH = 0.85
ABSENT = -100.0


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def at_rows(lane: Points, rows: Array) -> Array:
    """The lane's x in each row; NaN beyond its ends."""
    x, y = lane[np.argsort(lane[:, 1], kind="stable")].T
    return np.interp(rows, y, x, left=np.nan, right=np.nan)


def tusimple_scores(found: Sequence[Points], truth: Sequence[Points], rows: Array) -> Array:
    """Accuracy, FP and FN of one frame."""
    if len(found) > len(truth) + 2:
        return np.array([0.0, 0.0, 1.0])
    found_x = np.nan_to_num([at_rows(lane, rows) for lane in found], nan=ABSENT).reshape(-1, len(rows))
    best = np.zeros(len(truth))
    for index, lane in enumerate(truth):
        tolerance = ROW_TOLERANCE_PX * np.hypot(1, np.polyfit(lane[:, 1], lane[:, 0], 1)[0])
        right = np.abs(found_x - np.nan_to_num(at_rows(lane, rows), nan=ABSENT)) < tolerance
        best[index] = right.mean(axis=1).max(initial=0)
    matched = int(np.count_nonzero(best >= ROWS_FOR_A_MATCH))
    missed, total = len(truth) - matched, best.sum()
    if len(truth) > 4:
        missed, total = max(missed - 1, 0), total - best.min()
    counted = min(max(len(truth), 1), 4)
    false_share = (len(found) - matched) / len(found) if found else 0.0
    return np.array([total / counted, false_share, missed / counted])


def overlaps(found: Sequence[Points], truth: Sequence[Points], size: tuple[int, int], canvas: str) -> Array:
    """The IoU of each pair of lanes from an image of `size`, drawn as the named benchmark draws them."""
    (width, height), thickness = CANVASES[canvas]

    def drawn(lane: Points) -> Array:
        points = _spline(lane * (width / size[0], height / size[1])).round().astype(np.int32)
        return cv2.polylines(np.zeros((height, width), np.uint8), [points], False, 1, thickness)

    masks = [drawn(lane) for lane in truth]
    table = [
        [np.count_nonzero(mask & other) / (np.count_nonzero(mask | other) or 1) for other in masks]
        for mask in map(drawn, found)
    ]
    return np.reshape(table, (len(found), len(truth)))


def hit_counts(found: Sequence[Points], truth: Sequence[Points], size: tuple[int, int], canvas: str) -> Array:
    """Hits, lanes found and true lanes in one frame."""
    table = overlaps(found, truth, size, canvas)
    hits = np.count_nonzero(table[linear_sum_assignment(-table)] > IOU_FOR_A_HIT)
    return np.array([hits, len(found), len(truth)])


def precision_recall_f1(counts: Array) -> Array:
    """From the `hit_counts` of many frames, pooled."""
    hits, found, true = counts.sum(axis=0)
    return np.array([hits / max(found, 1), hits / max(true, 1), 2 * hits / max(found + true, 1)])


def bootstrap(per_frame: Array, statistic: Callable[[Array], Array]) -> list[Estimate]:
    """Intervals from resampling the frames. Frames of one clip are alike, so the true ones are wider."""
    rng = np.random.default_rng(0)
    draws = [statistic(per_frame[rng.integers(len(per_frame), size=len(per_frame))]) for _ in range(1000)]
    table = np.vstack([statistic(per_frame), np.percentile(draws, [2.5, 97.5], axis=0)])
    return [Estimate(*column) for column in table.T.tolist()]


def _spline(lane: Points) -> Points:
    lane = lane[np.diff(arc_lengths(lane), prepend=-1) > 1e-6]
    if len(lane) < 3:
        return lane
    lengths = arc_lengths(lane)
    return CubicSpline(lengths, lane, bc_type="natural")(np.linspace(0, lengths[-1], 5 * len(lane)))

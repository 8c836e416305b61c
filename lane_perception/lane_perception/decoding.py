"""From the network's candidates to polylines. Every back end goes through here."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.polylines import true_runs

FEWEST_ROWS = 3
# Lanes this close, as a fraction of the width, over this share of the shorter one, are the same lane.
SAME_LANE_DISTANCE = 0.014
SAME_LANE_SHARE = 0.75
# A step this much unlike its neighbours, as a fraction of the width, is a jump to another lane.
JUMP = 0.035
# Lanes that are this far apart in their far halves are the branches of a fork.
FORK_GAP = 0.015
START_WEIGHT = 0.2


@dataclass(frozen=True)
class Detection:
    points: Points
    """Pixels of the original image, near to far."""
    confidence: float


def decode(outputs: Mapping[str, Array], size: tuple[int, int], min_confidence: float) -> list[Detection]:
    """The lanes in an image of `size` (width, height), most confident first."""
    confidence = outputs["start"] ** START_WEIGHT * outputs["quality"] ** (1 - START_WEIGHT)
    kept: list[Array] = []
    detections = []
    for index in np.argsort(-confidence, kind="stable"):
        if not confidence[index] >= min_confidence:
            break
        x = _trace(outputs["x"][index].astype(float), outputs["extent"][index])
        if x is not None and not any(same_lane(x, other) and not _forks(x, other) for other in kept):
            kept.append(x)
            detections.append(Detection(to_pixels(x, size), float(confidence[index])))
    return detections


def _trace(x: Array, extent: Array) -> Array | None:
    """The longest unbroken stretch of a candidate, smoothed, with NaN in the other rows."""
    steps = np.diff(x)
    bend = np.abs(np.diff(steps)) > JUMP
    joined = (extent[1:] > 0.5) & (extent[:-1] > 0.5) & (np.abs(steps) < 4 * JUMP)
    joined[1:-1] &= ~(bend[1:] & bend[:-1])
    run = max(true_runs(joined), key=lambda run: run.stop - run.start, default=slice(0, 0))
    if run.stop - run.start + 1 < FEWEST_ROWS:
        return None
    traced = np.full(len(x), np.nan)
    lane = traced[run.start : run.stop + 1]
    lane[:] = x[run.start : run.stop + 1]
    lane[1:-1] = (lane[:-2] + 2 * lane[1:-1] + lane[2:]) / 4
    return traced


def same_lane(x: Array, other: Array) -> bool:
    """Whether two lanes, as fractions of the width in each row, mostly coincide."""
    gaps = np.abs(x - other)
    shorter = min(np.count_nonzero(x == x), np.count_nonzero(other == other))
    return bool(np.count_nonzero(gaps < SAME_LANE_DISTANCE + _slant(x)) >= SAME_LANE_SHARE * shorter)


def _forks(x: Array, other: Array) -> bool:
    gaps = np.abs(x - other)
    gaps = gaps[gaps == gaps]
    return bool(np.count_nonzero(gaps[: len(gaps) // 2] > FORK_GAP + _slant(x)) >= FEWEST_ROWS)


def _slant(x: Array) -> float:
    """The mean step from row to row. A nearly level lane is far away along a row even when it is close."""
    steps = np.abs(x[1:] - x[:-1])
    return float(steps[steps == steps].mean())


def to_pixels(x: Array, size: tuple[int, int]) -> Points:
    """A lane given row by row, as points from near to far, taken to the frame's edge if that is close."""
    rows = np.flatnonzero(x == x)[::-1]
    points = np.column_stack([x[rows], (rows + 0.5) / len(x)]) * size - 0.5
    corner = np.array(size) - 1.0
    inside = np.all((points >= 0) & (points <= corner), axis=1)
    if np.count_nonzero(inside) < FEWEST_ROWS:
        return np.clip(points, 0, corner)
    points = points[inside]
    outward = (points[0] - points[2]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        rows_to_edge = np.nanmin(np.abs((np.where(outward < 0, 0, corner) - points[0]) / outward))
    edge = [np.clip(points[0] + outward * rows_to_edge, 0, corner)] if 0.05 < rows_to_edge < 2.5 else []
    return np.vstack([*edge, points])

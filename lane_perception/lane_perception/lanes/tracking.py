"""Follows lane boundaries from frame to frame, in the image, so that it needs no camera.

On flat ground a line's slope dx/dy in the image is its distance to the right of the camera, in camera
heights, whatever the lens or yaw. And a vehicle that shifts or turns moves every line by the same number
of pixels on a given row, so one motion serves all tracks, and carries those that are out of sight.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.matching import cheapest_pairs
from lane_perception.decoding import Detection
from lane_perception.lanes.paint import Paint

GRID = np.linspace(0.0, 1.0, 96)
CONFIRMATION_S = 0.06
POSITION_TIME_S = 0.07
MOTION_TIME_S = 0.25
LARGEST_BUMP = 0.05
"""A fraction of the image's height."""
# The next four are sideways distances in camera heights.
MATCH_GATE = 0.6
FOLLOW_AT_ONCE = 0.4
SIDE_HYSTERESIS = 0.04
CLEARLY_APART = 1.0
DOUBLE_COST = 0.5  # In gates. A track this near a detection that another track took is its double.
LEAST_SLOPE_SPREAD = 0.25  # The slopes' sum of squares, below which lines are too parallel to meet.
# How far the horizon lies above the end of the lines, in image heights.
LOWEST_HORIZON, USUAL_HORIZON, HIGHEST_HORIZON = 0.01, 0.04, 0.25


@dataclass(eq=False)
class BoundaryTrack:
    points: Points
    confidence: float
    detection: int | None
    """The index of its detection in this frame."""
    id: int = 0
    """Zero until the track is confirmed."""
    position: int = 0
    seen_for: float = 0.0
    unseen_for: float = 0.0
    paint: Paint = field(default_factory=Paint)


class LaneTracker:
    def __init__(self, max_gap: float) -> None:
        """A boundary is predicted through gaps of up to `max_gap` seconds."""
        self._max_gap = max_gap
        self._tracks: list[BoundaryTrack] = []
        self._last_id = 0
        self._motion = (0.0, 0.0)  # Pixels a second on row y: motion[0] + motion[1] * y.
        self.horizon = 0.0
        """The row on which the lanes meet."""

    def update(
        self, detections: Sequence[Detection], elapsed: float, height: int, own_slope: float = 0.0
    ) -> list[BoundaryTrack]:
        """The confirmed tracks, left to right. A line under the vehicle's middle has `own_slope`."""
        rows = GRID * (height - 1)
        for track in self._tracks:
            track.unseen_for += elapsed
            track.detection = None
        matched, earlier_horizon = set(), self.horizon
        if detections:
            self.horizon = find_horizon([detection.points for detection in detections], height)
        if detections and self._tracks:
            bump = min(abs(self.horizon - earlier_horizon), LARGEST_BUMP * height)
            matched = self._correct(detections, rows, elapsed, bump)
        else:
            kept = math.exp(-elapsed / MOTION_TIME_S)
            self._motion = kept * self._motion[0], kept * self._motion[1]
        self._tracks = [track for track in self._tracks if track.unseen_for <= self._patience(track)]
        for track in self._tracks:
            if track.unseen_for:
                track.points = _shifted(track.points, self._shift(track.points[:, 1], elapsed))
        # With nothing to compare them with, as in a still, detections are taken at their word.
        trusting = not any(track.id for track in self._tracks)
        self._tracks += [
            BoundaryTrack(d.points, d.confidence, i) for i, d in enumerate(detections) if i not in matched
        ]
        confirmed = [t for t in self._tracks if t.id or trusting or t.seen_for >= CONFIRMATION_S]
        return self._numbered(confirmed, rows, own_slope)

    def raise_by(self, rows: float) -> None:
        """The camera has pitched down, which moves the whole picture up."""
        self.horizon -= rows
        for track in self._tracks:
            track.points = track.points - (0.0, rows)

    def _shift(self, rows: Array, elapsed: float) -> Array:
        return self._motion[0] * elapsed + self._motion[1] * elapsed * rows

    def _patience(self, track: BoundaryTrack) -> float:
        """How long a track may go unseen: one that was only glimpsed is soon given up."""
        return min(self._max_gap, track.seen_for + 2 * CONFIRMATION_S) if track.id else 0.0

    def _correct(self, detections: Sequence[Detection], rows: Array, elapsed: float, bump: float) -> set[int]:
        """Pull the tracks and their motion towards the detections. Returns the detections that were used."""
        columns = _on_rows([t.points for t in self._tracks] + [d.points for d in detections], rows)
        count = len(self._tracks)
        residuals = columns[count:] - (columns[:count] + self._shift(rows, elapsed))[:, None]
        shared = ~np.isnan(residuals)
        residuals[~shared] = 0.0
        # One camera height sideways is as many pixels as a row is below the horizon.
        scale = shared @ np.maximum(rows - self.horizon, 1.0) + 1e-9
        apart, overlap = np.abs(residuals).sum(axis=2), shared.sum(axis=2)
        aside = [abs(near_slope(detection.points)) for detection in detections]
        # A bump moves the picture up or down, which along a row is far for a line that lies nearly level.
        costs = (apart + 1e-6) / (MATCH_GATE * scale + overlap * bump * aside)
        pairs, distances = cheapest_pairs(costs).items(), (apart / scale).tolist()
        weights = np.zeros(apart.shape)
        for index, found in pairs:
            track, detection, common = self._tracks[index], detections[found], shared[index, found]
            kept = math.exp(-track.unseen_for / POSITION_TIME_S)
            kept *= max(0.0, 1 - distances[index][found] / FOLLOW_AT_ONCE)
            residual = np.interp(detection.points[:, 1], rows[common], residuals[index, found][common])
            track.points = _shifted(detection.points, -kept * residual)
            track.confidence, track.detection = detection.confidence, found
            track.seen_for += elapsed
            track.unseen_for = 0.0
            weights[index, found] = 1 / (1 + aside[found] ** 2)
        if pairs:
            sums = (weights.ravel() @ table.reshape(-1, len(rows)) for table in (residuals, shared))
            (level, slope), gain = _line_through(rows, *sums), _motion_gain(elapsed)
            self._motion = self._motion[0] + gain * level, self._motion[1] + gain * slope
        nearest = zip(self._tracks, map(min, costs.tolist()), strict=True)
        self._tracks = [track for track, cost in nearest if not (track.unseen_for and cost < DOUBLE_COST)]
        return {found for _, found in pairs}

    def _numbered(self, tracks: list[BoundaryTrack], rows: Array, own_slope: float) -> list[BoundaryTrack]:
        slopes = [near_slope(track.points) for track in tracks]
        # A line must pass clearly under the vehicle before it changes sides.
        margins = [math.copysign(SIDE_HYSTERESIS, t.position) if t.position else 0.0 for t in tracks]
        left = sum(slope < own_slope + margin for slope, margin in zip(slopes, margins, strict=True))
        ordered = [tracks[i] for i in _left_to_right([track.points for track in tracks], slopes, rows)]
        number_outward(ordered, left)
        for track in ordered:
            if not track.id:
                track.id = self._last_id = self._last_id + 1
        return ordered


def number_outward(tracks: Sequence[BoundaryTrack], on_the_left: int) -> None:
    """Give positions to tracks that run from left to right."""
    for index, track in enumerate(tracks):
        track.position = on_the_left - index if index < on_the_left else on_the_left - index - 1


def near_slope(points: Points) -> float:
    """dx/dy of the near part of a line."""
    far = max(1, len(points) // 3)
    return (points.item(0, 0) - points.item(far, 0)) / max(points.item(0, 1) - points.item(far, 1), 1e-3)


def find_horizon(lines: Sequence[Points], height: int) -> float:
    """The row on which the near parts of the lines meet; with only one line, a little above its end."""
    top = min(line.item(-1, 1) for line in lines)
    starts, slopes = [line[0].tolist() for line in lines], [near_slope(line) for line in lines]
    intercepts = [x - slope * y for (x, y), slope in zip(starts, slopes, strict=True)]
    mean = sum(slopes) / len(slopes)
    spread = sum((slope - mean) ** 2 for slope in slopes)
    if spread < LEAST_SLOPE_SPREAD:
        return top - USUAL_HORIZON * height
    row = -sum((slope - mean) * x for slope, x in zip(slopes, intercepts, strict=True)) / spread
    return min(max(row, top - HIGHEST_HORIZON * height), top - LOWEST_HORIZON * height)


def _motion_gain(elapsed: float) -> float:
    """Per second, for an alpha-beta filter that stays stable at any frame rate."""
    return math.expm1(-elapsed / POSITION_TIME_S) * math.expm1(-elapsed / MOTION_TIME_S) / elapsed


def _shifted(points: Points, shift: Array) -> Points:
    moved = points.astype(float)
    moved[:, 0] += shift
    return moved


def _on_rows(lines: Sequence[Points], rows: Array) -> Array:
    """Each line's x on these rows; NaN where it does not reach."""
    return np.array([np.interp(rows, line[::-1, 1], line[::-1, 0], np.nan, np.nan) for line in lines])


def _line_through(rows: Array, weighted_values: Array, weights: Array) -> tuple[float, float]:
    """The intercept and slope of a weighted least-squares line, held level when the rows are few."""
    moments = np.array([weights, weighted_values]) @ np.array([rows**0, rows, rows * rows]).T
    (total, first, second), (value_sum, value_first, _) = moments.tolist()
    middle = first / total
    slope = (value_first - middle * value_sum) / (second - middle * first + total * (0.02 * rows[-1]) ** 2)
    return value_sum / total - slope * middle, slope


def _left_to_right(lines: Sequence[Points], slopes: Sequence[float], rows: Array) -> list[int]:
    """The order of the lines. Similar slopes would mislead on a bend and at a fork, so there rows decide."""
    by_slope = sorted(range(len(lines)), key=slopes.__getitem__)
    if all(slopes[right] - slopes[left] > CLEARLY_APART for left, right in pairwise(by_slope)):
        return by_slope
    columns = _on_rows(lines, rows)
    to_the_right = np.nansum(columns[:, None] - columns, axis=2)
    # Two lines without a row in common are ordered by their slopes after all.
    to_the_right = np.where(to_the_right == 0, np.subtract.outer(slopes, slopes), to_the_right)
    return np.argsort(np.count_nonzero(to_the_right > 0, axis=1), kind="stable").tolist()

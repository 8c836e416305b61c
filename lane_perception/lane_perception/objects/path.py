"""Where the vehicle is expected to go, and how sure that is at each distance."""

import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths, points_at
from lane_core.vehicle import VehicleSettings
from lane_perception.objects.own_motion import OwnMotion

LANE_STEPS, ARC_STEPS = 16, 20
# In wheelbases.
REACH, ARC_REACH, REJOINING = 40.0, 15.0, 6.0
ARC_REACH_S = 4.0
LONGEST_TURN = 0.6
"""Radians. A bend is not taken to go on for longer than this beyond what is seen of it."""
CRAWL = 0.5
"""Wheelbases a second. Any slower, the yaw rate says little of the steering."""
HEADING_DOUBT, ARC_HEADING_DOUBT = 0.005, 0.01
CURVATURE_DOUBT, BEND_DOUBT = 0.0015, 0.5
"""Where the lane is not seen: in 1/m, and as a share of the curvature."""


class PathPlace(NamedTuple):
    along: float
    """Metres along the path from the vehicle's origin."""
    offset: float
    """Metres to its left."""
    heading: float
    doubt: float
    """The standard deviation of the path's own place there, across it. Infinite beyond its end."""


class Path:
    """The lane's centre line and an arc that continues it, or else the arc of the vehicle's motion."""

    def __init__(self, lane: Points, own: OwnMotion, vehicle: VehicleSettings) -> None:
        wheelbase, self._half_width = vehicle.wheelbase, vehicle.vehicle_width / 2
        self.follows_lane = len(lane) >= 2
        if self.follows_lane:
            seen = _rejoining(lane, REJOINING * wheelbase)
            heading, curvature, self._seen = _end_of(seen)
            reach = max(REACH * wheelbase - self._seen, wheelbase)
        else:
            seen, heading, self._seen = np.zeros((1, 2)), 0.0, 0.0
            curvature = own.yaw_rate / max(own.speed, CRAWL * wheelbase)
            reach = max(ARC_REACH * wheelbase, ARC_REACH_S * own.speed)
        if abs(curvature) * reach > LONGEST_TURN:
            reach = LONGEST_TURN / abs(curvature)
        self._curvature_doubt = CURVATURE_DOUBT + BEND_DOUBT * abs(curvature)
        self.points = np.vstack([seen, seen[-1] + _arc(heading, curvature, reach)])
        self._steps = self.points[1:] - self.points[:-1]
        self._lengths = np.maximum(np.hypot(self._steps[:, 0], self._steps[:, 1]), 1e-9)
        self.distances = self.points[0, 0] + np.concatenate([[0.0], self._lengths.cumsum()])
        self._seen += self.points[0, 0]

    def locate(self, points: Points) -> list[PathPlace]:
        along, offset, heading = (column.tolist() for column in self._coordinates(points))
        return list(map(PathPlace, along, offset, heading, map(self._doubt, along)))

    def distance_to_first(self, points: Points) -> float:
        """Along the path, to the first of these points that the vehicle would run over."""
        along, offset, _ = self._coordinates(points)
        in_the_way = (np.abs(offset) < self._half_width) & (along < self.distances[-1])
        return float(along[in_the_way].min(initial=math.inf))

    def _coordinates(self, points: Points) -> tuple[Array, Array, Array]:
        """The distance along the path, the offset from it and its heading, for each point."""
        from_middles = points[:, None] - (self.points[:-1] + self._steps / 2)
        nearest = np.hypot(from_middles[..., 0], from_middles[..., 1]).argmin(axis=1)
        x, y = (points - self.points[nearest]).T
        cos, sin = self._steps[nearest].T / self._lengths[nearest]
        return self.distances[nearest] + x * cos + y * sin, y * cos - x * sin, np.arctan2(sin, cos)

    def _doubt(self, along: float) -> float:
        if along > self.distances[-1]:
            return math.inf
        unseen = max(along - self._seen, 0.0)
        heading_doubt = HEADING_DOUBT if self.follows_lane else ARC_HEADING_DOUBT
        return math.hypot(heading_doubt * along, self._curvature_doubt * unseen**2 / 2)


def _rejoining(lane: Points, distance: float) -> Points:
    """The vehicle starts from where it is, and is back on the centre line after `distance`."""
    length = arc_lengths(lane)[-1]
    along = np.arange(LANE_STEPS + 1) * (length / LANE_STEPS)
    points = points_at(lane, along)
    first = points[1] - points[0]
    beside = points[0, 1] - points[0, 0] * first[1] / first[0] if first[0] > 0 else 0.0
    points[:, 1] -= beside * np.maximum(1 - (along + points[0, 0]) / distance, 0.0)
    return points


def _end_of(points: Points) -> tuple[float, float, float]:
    """The heading at the end of an evenly spaced line, the curvature of its far half, and its length."""
    (before_x, before_y), (last_x, last_y) = np.diff(points, axis=0)[[LANE_STEPS // 2, -1]].tolist()
    step = max(math.hypot(last_x, last_y), 1e-9)
    turn = math.atan2(before_x * last_y - before_y * last_x, before_x * last_x + before_y * last_y)
    curvature = turn / (step * (LANE_STEPS - 1 - LANE_STEPS // 2))
    return math.atan2(last_y, last_x) + curvature * step / 2, curvature, step * LANE_STEPS


def _arc(heading: float, curvature: float, length: float) -> Points:
    step = length / ARC_STEPS
    headings = heading + curvature * step * (np.arange(ARC_STEPS) + 0.5)
    return step * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)

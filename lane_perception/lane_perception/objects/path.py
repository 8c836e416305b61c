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
DEPARTURE_DOUBT, USUAL_DEPARTURE = 0.3, 0.015
"""A vehicle that turns unlike its lane, by more than the second per wheelbase, may not be following it."""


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
        crawl = CRAWL * wheelbase
        turning = own.yaw_rate / max(own.speed, crawl)
        self.follows_lane = len(lane) >= 2
        if self.follows_lane:
            seen = _rejoining(lane, REJOINING * wheelbase)
            heading, curvature, self._seen = _end_of(seen)
            departure = abs(_curvature(seen[: LANE_STEPS // 2 + 1]) - turning) if own.speed > crawl else 0.0
            self._course_doubt = DEPARTURE_DOUBT * max(departure - USUAL_DEPARTURE / wheelbase, 0.0)
            reach = max(REACH * wheelbase - self._seen, wheelbase)
        else:
            seen, heading, self._seen = np.zeros((1, 2)), 0.0, 0.0
            curvature, self._course_doubt = turning, abs(own.yaw_rate_change) / max(own.speed, crawl)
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
        bending = math.hypot(self._curvature_doubt * unseen**2, self._course_doubt * along**2) / 2
        return math.hypot(heading_doubt * along, bending)


def _rejoining(lane: Points, distance: float) -> Points:
    """The vehicle starts from where it is, and is back on the centre line after `distance`."""
    along = np.arange(LANE_STEPS + 1) * (arc_lengths(lane)[-1] / LANE_STEPS)
    points = points_at(lane, along)
    first = points[1] - points[0]
    beside = points[0, 1] - points[0, 0] * first[1] / first[0] if first[0] > 0 else 0.0
    points[:, 1] -= beside * np.maximum(1 - (along + points[0, 0]) / distance, 0.0)
    return points


def _end_of(points: Points) -> tuple[float, float, float]:
    """The heading at the end of an evenly spaced line, the curvature of its far half, and its length."""
    x, y = (points[-1] - points[-2]).tolist()
    step, curvature = math.hypot(x, y), _curvature(points[LANE_STEPS // 2 :])
    return math.atan2(y, x) + curvature * step / 2, curvature, step * LANE_STEPS


def _curvature(points: Points) -> float:
    """The mean over an evenly spaced line."""
    (first_x, first_y), (last_x, last_y) = (
        (points[1] - points[0]).tolist(),
        (points[-1] - points[-2]).tolist(),
    )
    turn = math.atan2(first_x * last_y - first_y * last_x, first_x * last_x + first_y * last_y)
    return turn / max(math.hypot(last_x, last_y) * (len(points) - 2), 1e-9)


def _arc(heading: float, curvature: float, length: float) -> Points:
    step = length / ARC_STEPS
    headings = heading + curvature * step * (np.arange(ARC_STEPS) + 0.5)
    return step * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)

"""Whether an obstacle is in the vehicle's way, and how soon they would meet."""

import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.motion.estimate import Motion
from lane_core.polylines import arc_lengths, left_normals, points_at
from lane_core.vehicle import VehicleSettings
from taxiway_scene.obstacles.tracks import Track

SPACING_M = 1.0
MARGIN_M, HYSTERESIS_M = 0.3, 0.3
"""To each side of the vehicle. Patches lie a little inside an obstacle's outline."""
BEYOND_THE_LINE_M = 15.0
"""An obstacle hides the line behind it. Further on than this, the way is not known."""
FORESIGHT_S, LEAST_CLOSING_M_S, SLOWEST_M_S = 2.0, 0.1, 0.5


class Conflict(NamedTuple):
    in_path: bool = False
    time_to_collision: float = math.inf


class Corridor:
    """The ground that the vehicle will cover: along the followed line, or else along its present arc."""

    def __init__(self, path: Points, own: Motion, vehicle: VehicleSettings, farthest: float) -> None:
        self._own, self._vehicle = own, vehicle
        if len(path) < 2:
            curvature = own.yaw_rate / own.speed if abs(own.speed) > SLOWEST_M_S else 0.0
            turns = np.minimum(np.arange(0, farthest, SPACING_M) * abs(curvature), math.pi / 2)
            steps = SPACING_M * np.column_stack([np.cos(turns), math.copysign(1, curvature) * np.sin(turns)])
            path = np.vstack([(0, 0), np.cumsum(steps, axis=0)])
        length = arc_lengths(path)[-1]
        before, end = points_at(path, np.array([length - 3 * SPACING_M, length]))
        onward = end + (end - before) * BEYOND_THE_LINE_M / max(math.dist(end, before), 1e-6)
        self._stations = np.arange(0, length + BEYOND_THE_LINE_M, SPACING_M)
        self._points = points_at(np.vstack([path, onward]), self._stations)
        self._normals = left_normals(self._points)

    def conflict(self, track: Track) -> Conflict:
        middle = np.array([track.distance, track.sides.mean()])
        nearest = int(np.hypot(*(self._points - middle).T).argmin())
        if nearest == len(self._points) - 1:
            return Conflict()
        normal = self._normals[nearest]
        tangent = np.array([normal[1], -normal[0]])
        away = middle - self._points[nearest]
        along = self._points[0, 0] + self._stations[nearest] + away @ tangent
        gap, closing = (
            max(along - self._vehicle.vehicle_front, 0.0),
            self._own.speed - track.velocity @ tangent,
        )
        arrival = gap / closing if closing > LEAST_CLOSING_M_S else math.inf
        reach = (self._vehicle.vehicle_width + np.ptp(track.sides) * abs(normal[1])) / 2 + MARGIN_M
        offset = away @ normal
        foreseen = offset + track.is_moving * (track.velocity @ normal) * min(arrival, FORESIGHT_S)
        least = 0.0 if offset * foreseen < 0 else min(abs(offset), abs(foreseen))
        return Conflict(True, float(arrival)) if least < reach + HYSTERESIS_M * track.in_path else Conflict()

"""Keeps the vehicle able to stop within the free road that it sees. Distances are a car's, and scaled."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.lane_state import LaneState
from lane_core.polylines import left_normals
from lane_core.vehicle import VehicleSettings
from steering_control.control.course import course
from steering_control.control.gap import (
    BRAKING_MARGIN,
    RESPONSE_S,
    STOPPING_M_S,
    braking_to_stop,
    following_speed,
)
from steering_control.control.limits import GENTLE_BRAKING_M_S2, Limits

STEP_M, STEPS = 0.5, 240
TRACKS = np.linspace(-1, 1, 5)
"""The lines along which the way ahead is searched, in half widths of the vehicle."""
BEARING_DOUBT_RAD = math.radians(1)
"""The search narrows by this angle, or far away the verge and parked cars would seem to be in the way."""
CONFIRMING_S = 0.25
"""The road ends only where every frame of this long has it end, since a shadow can fool one."""
MARGIN_M, PLANNED_REACTION_S = 3.0, 0.4
PLANNED_SHARE = 0.625
"""It keeps to a speed from which this share of the emergency braking would stop it."""
URGENCY = 1.3
"""Where a stop takes this many times the planned braking, it brakes as hard as it must."""
LEADER_SHARE = 0.75
"""An end that is at least this far towards the road user ahead is that road user, whose speed is known."""


class Scan(NamedTuple):
    """sensor_msgs/LaserScan as plain data, about the vehicle frame's origin. Ranges follow REP 117."""

    angle_min: float
    angle_increment: float
    range_max: float
    ranges: Array

    def ranges_towards(self, points: Points) -> Array:
        """How far the road is free in the direction of each; NaN where that is not seen."""
        rays = np.rint((np.arctan2(points[..., 1], points[..., 0]) - self.angle_min) / self.angle_increment)
        in_view = (rays >= 0) & (rays < len(self.ranges))
        ranges = np.minimum(self.ranges, self.range_max)[np.where(in_view, rays, 0).astype(int)]
        return np.where(in_view, ranges, np.nan)


class FreeSpaceKeeper:
    def __init__(self, vehicle: VehicleSettings, limits: Limits) -> None:
        self._vehicle, self._planned = vehicle, PLANNED_SHARE * limits.hardest_braking
        self._ends: deque[tuple[float, float]] = deque()
        """Stamps, and the free metres ahead of the bumper."""

    def hear(self, scan: Scan, state: LaneState, path: Points, stamp: float) -> None:
        if self._ends and stamp <= self._ends[-1][0]:
            self._ends.clear()
        self._ends.append((stamp, self._free_distance(scan, state, path)))
        while len(self._ends) > 1 and stamp - self._ends[1][0] >= CONFIRMING_S:
            self._ends.popleft()

    def acceleration(self, speed: float, leaders_gap: float, now: float) -> float:
        """The most that the free road allows, in m/s²."""
        free = max((end - speed * (now - stamp) for stamp, end in self._ends), default=math.inf)
        if free >= LEADER_SHARE * leaders_gap - speed * CONFIRMING_S:
            return math.inf
        room = free - MARGIN_M * self._vehicle.length_scale
        needed = braking_to_stop(speed, room)
        wanted = following_speed(room, 0.0, PLANNED_REACTION_S, self._planned / BRAKING_MARGIN)
        if needed > self._planned:
            # From gentle to all that is needed, without a step: the far end of the road is never steady.
            urgent = URGENCY * self._planned
            ramp = np.interp(needed, (self._planned, urgent), (GENTLE_BRAKING_M_S2, urgent))
            return -(needed if needed > urgent else float(ramp))
        if wanted < STOPPING_M_S * self._vehicle.speed_scale:
            return -GENTLE_BRAKING_M_S2
        return max((wanted - speed) / RESPONSE_S, -GENTLE_BRAKING_M_S2)

    def _free_distance(self, scan: Scan, state: LaneState, path: Points) -> float:
        ahead = STEP_M * self._vehicle.length_scale * np.arange(STEPS)
        middle = course(state, path, self._vehicle.vehicle_front + ahead)
        half_widths = np.maximum(self._vehicle.vehicle_width / 2 - BEARING_DOUBT_RAD * ahead, 0.0)
        points = middle + TRACKS[:, None, None] * half_widths[:, None] * left_normals(middle)
        ranges = scan.ranges_towards(points)
        is_blocked = (np.linalg.norm(points, axis=-1) > ranges).any(axis=0)
        # The ground next to the vehicle is out of view, so only what is unseen beyond the seen ends the road.
        is_seen = ~np.isnan(ranges).all(axis=0)
        last_seen = ahead[is_seen].max(initial=0.0)
        return float(ahead[is_blocked].min(initial=last_seen))

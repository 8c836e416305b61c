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

STEP_M, MOST_STEPS = 0.5, 240
TRACKS = np.linspace(-1, 1, 5)
"""The lines along which the way ahead is searched, in half widths of the vehicle."""
BEARING_DOUBT_RAD = math.radians(1)
"""The search narrows by this angle, or far away the verge and parked cars would seem to be in the way."""
CONFIRMING_S = 0.25
"""The road ends only where every frame of this long has it end, since a shadow can fool one."""
MARGIN_M, PLANNED_REACTION_S = 3.0, 0.35
PLANNED_SHARE = 0.625
"""It keeps to a speed from which this share of the emergency braking would stop it.

The rest pays for the time that it takes to be sure of something that comes into sight.
"""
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
        return np.where(in_view, self.ranges[np.where(in_view, rays, 0).astype(int)], np.nan)


class _Way(NamedTuple):
    """What one frame shows of the way ahead, in metres from the bumper."""

    stamp: float
    end: float
    """Where something stands or the road ends; infinite if neither is seen."""
    sight: float


class FreeSpaceKeeper:
    def __init__(self, vehicle: VehicleSettings, limits: Limits) -> None:
        self._vehicle, self._hardest = vehicle, limits.hardest_braking
        self._planned = PLANNED_SHARE * limits.hardest_braking
        self._ways: deque[_Way] = deque()

    def hear(self, scan: Scan, state: LaneState, path: Points, stamp: float) -> None:
        if self._ways and stamp <= self._ways[-1].stamp:
            self._ways.clear()
        self._ways.append(_Way(stamp, *self._search(scan, state, path)))
        while len(self._ways) > 1 and stamp - self._ways[1].stamp >= CONFIRMING_S:
            self._ways.popleft()

    def acceleration(self, speed: float, leaders_gap: float, now: float) -> float:
        """The most that the free road allows, in m/s²."""
        end = max((way.end - speed * (now - way.stamp) for way in self._ways), default=math.inf)
        sight = max((way.sight for way in self._ways), default=math.inf)
        at_leader = LEADER_SHARE * leaders_gap - speed * CONFIRMING_S
        return min(
            self._before(end, speed) if end < at_leader else math.inf,
            self._within(sight, speed) if sight < at_leader else math.inf,
        )

    def _before(self, end: float, speed: float) -> float:
        room = end - MARGIN_M * self._vehicle.length_scale
        needed, urgent = braking_to_stop(speed, room), URGENCY * self._planned
        if needed > urgent:
            return -needed
        if needed > self._planned:  # Without a step, since the far end of the road is never steady.
            return -float(np.interp(needed, (self._planned, urgent), (GENTLE_BRAKING_M_S2, urgent)))
        wanted = following_speed(room, 0.0, PLANNED_REACTION_S, self._planned / BRAKING_MARGIN)
        if wanted < STOPPING_M_S * self._vehicle.speed_scale:
            return -GENTLE_BRAKING_M_S2
        return max((wanted - speed) / RESPONSE_S, -GENTLE_BRAKING_M_S2)

    def _within(self, sight: float, speed: float) -> float:
        """Nothing is known to be there: it needs no margin, nor hard braking while it still could stop."""
        if braking_to_stop(speed, sight) > BRAKING_MARGIN * self._hardest:
            return -self._hardest
        wanted = following_speed(sight, 0.0, PLANNED_REACTION_S, self._planned)
        return max((wanted - speed) / RESPONSE_S, -GENTLE_BRAKING_M_S2)

    def _search(self, scan: Scan, state: LaneState, path: Points) -> tuple[float, float]:
        """The way's `end` and `sight`."""
        ahead = STEP_M * self._vehicle.length_scale * np.arange(MOST_STEPS)
        ahead = ahead[: max(int(np.searchsorted(ahead, scan.range_max)), 2)]
        middle = course(state, path, self._vehicle.vehicle_front + ahead)
        half_widths = np.maximum(self._vehicle.vehicle_width / 2 - BEARING_DOUBT_RAD * ahead, 0.0)
        points = middle + TRACKS[:, None, None] * half_widths[:, None] * left_normals(middle)
        ranges, distances = scan.ranges_towards(points), np.hypot(points[..., 0], points[..., 1])
        in_range = distances <= scan.range_max
        is_blocked = (in_range & (distances > ranges)).any(axis=0)
        # The ground next to the vehicle is out of view, so the sight reaches to the last that is seen.
        is_seen = (in_range & ~np.isnan(ranges)).any(axis=0)
        return float(ahead[is_blocked].min(initial=math.inf)), float(ahead[is_seen].max(initial=0.0))

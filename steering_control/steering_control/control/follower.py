"""Steers along a lane or a taxiway centre line, from the vehicle's place beside it."""

import math

import numpy as np
from pydantic import Field

from lane_core.arrays import Points
from lane_core.lane_state import LaneState
from lane_core.settings import Settings
from lane_core.vehicle import CAR
from steering_control.control.course import NO_PATH, bends
from steering_control.control.demand import Demand

BEND_SPACING_WHEELBASES = 2.0
BRAKING_FOR_BENDS_M_S2 = 1.2


class FollowerSettings(Settings):
    speed: float = Field(10.0, gt=0, le=60, description="Speed on a straight, m/s")
    cornering: float = Field(2.0, gt=0, le=10, description="Slow down to this lateral acceleration, m/s²")
    response_time: float = Field(0.9, ge=0.2, le=10, description="Time constant of a correction, s")
    response_distance: float = Field(4.0, gt=0, le=100, description="Its least length at low speed, m")


class Follower:
    """The line's own curvature, plus a critically damped return to it. It keeps no state, so adds no lag."""

    def __init__(self, settings: FollowerSettings | None = None, wheelbase: float = CAR.wheelbase) -> None:
        self.settings, self.wheelbase = settings or FollowerSettings(), wheelbase

    def steer(self, state: LaneState, speed: float, path: Points = NO_PATH) -> Demand:
        """`state` is valid and measured at the rear axle; `speed` is the present one, in m/s."""
        if not math.isfinite(state.lateral_offset + state.heading_error + state.curvature):
            return Demand(math.nan, math.nan)  # An arctangent would hide an infinity from the envelope.
        settings = self.settings
        distance = max(settings.response_distance, settings.response_time * speed)
        approach = -math.atan2(state.lateral_offset, 2 * distance)
        curvature = state.curvature + 2 * (approach - state.heading_error) / distance
        return Demand(
            math.atan(self.wheelbase * curvature), min(settings.speed, self._bend_speed(state, path))
        )

    def _bend_speed(self, state: LaneState, path: Points) -> float:
        """The fastest that suits this bend, and leaves room to slow down for those ahead."""
        distances, curvatures = np.zeros(1), np.array([abs(state.curvature)])
        if len(path) >= 2:
            ahead, sharpness = bends(path, BEND_SPACING_WHEELBASES * self.wheelbase)
            distances, curvatures = np.append(distances, ahead.clip(0)), np.append(curvatures, sharpness)
        squares_there = self.settings.cornering / np.maximum(curvatures, 1e-9)
        return math.sqrt(np.min(squares_there + 2 * BRAKING_FOR_BENDS_M_S2 * distances))

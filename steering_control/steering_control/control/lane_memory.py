"""Dead reckoning in the lane: a second opinion on the camera, and a line to stop on without it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion
from lane_core.pose import Pose
from lane_core.vehicle import VehicleSettings
from steering_control.control.course import course, moved

MEMORY_S = 1.0
DISTRUST_S = 0.5
"""What was seen this shortly before a fault showed may be spoilt by it already."""
# The heading may differ from the reckoned one by an angle, standard deviations, and a share of the turn.
HEADING_TOLERANCE_RAD, HEADING_TOLERANCE_STDDEVS, HEADING_TOLERANCE_SHARE = math.radians(2.5), 3.0, 0.4
LARGEST_NEW_DOUBT_RAD = math.radians(0.7)
"""A state that turns and becomes unsure in the same moment is of a knock, and its doubt is no excuse."""
STEERING_DELAY_S = 0.2
SHORTEST_AIM_WHEELBASES = 3.0
TRIM_WHEELBASES = 30.0
"""The distance over which the trim is learnt."""


class _Sighting(NamedTuple):
    """A lane state, and the reckoning at its time."""

    stamp: float
    state: LaneState
    path: Points
    pose: Pose
    distance: float
    lane_turn: float
    """Radians that the lane had turned by then."""
    trim: float
    """1/m by which the vehicle had to be steered more than its lane bent."""


class LaneMemory:
    """It keeps only states that say how sure they are: others promise nothing to hold them to."""

    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._sightings: deque[_Sighting] = deque()
        self._pose, self._stamp = Pose(), math.inf
        self._distance = self._lane_turn = self._trim = self._speed = self._yaw_rate = 0.0

    def forget(self) -> None:
        self._sightings.clear()

    def advance(self, stamp: float, motion: Motion, told_curvature: float) -> None:
        elapsed, self._stamp = stamp - self._stamp, stamp
        self._speed, self._yaw_rate = motion.speed, motion.yaw_rate
        if not 0 <= elapsed < MEMORY_S:
            self.forget()
        while self._sightings and stamp - self._sightings[0].stamp > MEMORY_S:
            self._sightings.popleft()
        if self._sightings:
            distance, bend = motion.speed * elapsed, self._sightings[-1].state.curvature
            self._pose = moved(self._pose, distance, motion.yaw_rate * elapsed)
            self._distance += distance
            self._lane_turn += bend * distance
            share = min(abs(distance) / (TRIM_WHEELBASES * self._vehicle.wheelbase), 1.0)
            self._trim += share * (told_curvature - bend - self._trim)

    def contradicts(self, state: LaneState) -> bool:
        """Whether the lane has turned in the picture as the vehicle's own turning cannot explain."""
        for then in self._sightings:
            own_turn, lane_turn = self._pose.yaw - then.pose.yaw, self._lane_turn - then.lane_turn
            surprise = state.heading_error - then.state.heading_error - (own_turn - lane_turn)
            stddev = math.hypot(
                min(state.heading_error_stddev, then.state.heading_error_stddev + LARGEST_NEW_DOUBT_RAD),
                then.state.heading_error_stddev,
                then.state.curvature_stddev * (self._distance - then.distance),
            )
            slack = HEADING_TOLERANCE_STDDEVS * stddev + HEADING_TOLERANCE_SHARE * abs(own_turn)
            if abs(surprise) > HEADING_TOLERANCE_RAD + slack:
                return True
        return False

    def remember(self, state: LaneState, path: Points) -> None:
        is_new = not self._sightings or self._stamp > self._sightings[-1].stamp
        if state.heading_error_stddev > 0 and is_new:
            reckoning = self._pose, self._distance, self._lane_turn, self._trim
            self._sightings.append(_Sighting(self._stamp, state, path, *reckoning))

    def stopping_angle(self, braking: float) -> float | None:
        """The one wheel angle with which a stop from here ends in the lane's middle, if that is known."""
        if not self._sightings:
            return None
        trusted = [then for then in self._sightings if self._stamp - then.stamp >= DISTRUST_S]
        then = trusted[-1] if trusted else self._sightings[0]
        delay = self._speed * STEERING_DELAY_S
        aim = max(self._speed**2 / (2 * braking), SHORTEST_AIM_WHEELBASES * self._vehicle.wheelbase)
        along = np.array([self._distance - then.distance + delay + aim])
        target = then.pose.to_world(course(then.state, then.path, along))
        ((ahead, aside),) = moved(self._pose, delay, self._yaw_rate * STEERING_DELAY_S).to_vehicle(target)
        return self._vehicle.steering_angle(2 * aside / (ahead**2 + aside**2) + then.trim)

"""Adaptive cruise and emergency braking for road users. Distances and speeds are a car's, and scaled."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from lane_core.objects import TrackedObject
from lane_core.settings import Settings
from lane_core.vehicle import VehicleSettings
from steering_control.control.limits import GENTLE_BRAKING_M_S2

STANDING_GAP_M = 4.5
LEAST_GAP_SHARE = 0.6
"""Hard braking aims to keep this much of the standing gap."""
WAITING_GAPS = 2.0
"""It has drawn up to what is within so many standing gaps."""
REACTION_S = 0.3
"""From a command to the brakes."""
RESPONSE_S = 0.8
"""The time constant with which a wrong speed is corrected."""
SPEED_DOUBT_M_S = 1.0
"""A leader's speed is measured no better than this, so that much of an error is corrected only gently."""
LEADERS_BRAKING_M_S2 = 6.0
BRAKING_MARGIN = 1.1
STOPPING_M_S, MOVING_OFF_M_S = 0.3, 0.8
"""Rather than creep, it stops when it may go slower than the one, and moves off only for the other."""
ESTABLISHED_S, REMEMBERED_S = 0.5, 1.0
"""A leader that vanishes is remembered for a while, if it had been followed for long enough."""
CONFIRMING_S, SURE_CONFIDENCE, URGENT_M_S2 = 0.6, 0.45, 4.0
"""What is new in the path, or faint, may be a mistake. It is braked for gently, unless that is urgent."""
MOSTLY_STANDING = ("person", "other")
"""Kinds that are taken to stand until their speed has been measured."""
MEASURING_S = 1.5
"""By then a road user that we close on has a speed or a time to collision."""


class GapSettings(Settings):
    time: float = Field(1.8, ge=0.8, le=10, description="Time gap to the road user ahead, s")
    standing: float | None = Field(
        None, gt=0, le=100, description="Gap at a standstill, m. By default 4.5, or less on a small vehicle."
    )


class Spacing(NamedTuple):
    """How the vehicle follows something, or draws up to it."""

    standing_gap: float
    time_gap: float
    speed_scale: float

    def acceleration(self, gap: float, leaders_speed: float, speed: float) -> float:
        """The most that it allows, in m/s². It brakes harder than gently only where that would not do."""
        wanted = following_speed(gap - self.standing_gap, leaders_speed, self.time_gap, GENTLE_BRAKING_M_S2)
        if wanted < (STOPPING_M_S if speed else MOVING_OFF_M_S) * self.speed_scale:
            correction = -max(speed / RESPONSE_S, GENTLE_BRAKING_M_S2)
        else:
            correction = (wanted - speed) / RESPONSE_S
        if correction >= 0:
            return correction
        room = gap - LEAST_GAP_SHARE * self.standing_gap
        if_it_keeps_on = braking_to_stop(speed - leaders_speed, room)
        if_it_brakes = braking_to_stop(speed, room + leaders_speed**2 / (2 * LEADERS_BRAKING_M_S2))
        surely_needed = -correction - SPEED_DOUBT_M_S * self.speed_scale / RESPONSE_S
        return -max(min(-correction, GENTLE_BRAKING_M_S2), if_it_keeps_on, min(surely_needed, if_it_brakes))

    def has_drawn_up(self, gap: float) -> bool:
        return gap < WAITING_GAPS * self.standing_gap


class Leader(NamedTuple):
    first_seen: float
    stamp: float
    gap: float
    """Metres from the front bumper."""
    speed: float
    may_stand: bool
    """Its speed has not been measured yet, and is taken to be ours."""
    is_doubtful: bool

    def is_remembered(self, stamp: float) -> bool:
        return self.stamp - self.first_seen >= ESTABLISHED_S and 0 <= stamp - self.stamp < REMEMBERED_S


class GapKeeper:
    def __init__(self, settings: GapSettings, vehicle: VehicleSettings) -> None:
        standing_gap = settings.standing or STANDING_GAP_M * vehicle.length_scale
        self._spacing, self._vehicle = Spacing(standing_gap, settings.time, vehicle.speed_scale), vehicle
        self._leaders: dict[int, Leader] = {}

    @property
    def nearest(self) -> float:
        """The gap to the nearest road user in the path; infinite if there is none."""
        return min((leader.gap for leader in self._leaders.values()), default=math.inf)

    @property
    def has_drawn_up(self) -> bool:
        return self._spacing.has_drawn_up(self.nearest)

    def hear(self, objects: Sequence[TrackedObject], stamp: float, own_speed: float) -> None:
        earlier, seen = self._leaders, {found.id for found in objects}
        vanished = {number: leader for number, leader in earlier.items() if number not in seen}
        self._leaders = {number: leader for number, leader in vanished.items() if leader.is_remembered(stamp)}
        for found in objects:
            if found.in_path and found.ground_point:
                gap = found.ground_point[0] - self._vehicle.vehicle_front
                first_seen = earlier[found.id].first_seen if found.id in earlier else stamp
                speed = _measured_speed(found, gap, own_speed)
                if speed is None and found.kind in MOSTLY_STANDING:
                    speed = 0.0
                may_stand = speed is None and stamp - first_seen < MEASURING_S
                speed = own_speed if speed is None else speed
                is_doubtful = stamp - first_seen < CONFIRMING_S or found.confidence < SURE_CONFIDENCE
                self._leaders[found.id] = Leader(
                    first_seen, stamp, gap, max(speed, 0.0), may_stand, is_doubtful
                )

    def acceleration(self, speed: float, now: float) -> float:
        """The most that the road users in the path allow, in m/s²."""
        most = math.inf
        for leader in self._leaders.values():
            gap = leader.gap - (speed - leader.speed) * (now - leader.stamp)
            allowed = self._spacing.acceleration(gap, leader.speed, speed)
            if leader.is_doubtful and allowed > -URGENT_M_S2:
                allowed = max(allowed, -GENTLE_BRAKING_M_S2)
            most = min(most, allowed)
            if leader.may_stand:
                most = min(most, max(self._spacing.acceleration(gap, 0.0, speed), -GENTLE_BRAKING_M_S2))
        return most


def _measured_speed(found: TrackedObject, gap: float, own_speed: float) -> float | None:
    """A detector that does not know the vehicle's motion still gives the time to collision."""
    if math.isfinite(found.velocity[0]):
        return found.velocity[0]
    if found.time_to_collision == math.inf:
        return None
    return own_speed - gap / found.time_to_collision if found.time_to_collision > 0 else 0.0


def following_speed(room: float, leaders_speed: float, delay: float, braking: float) -> float:
    """The v for which room = v · delay + the distance in which this braking matches the leader's speed."""
    lost = braking * delay
    return math.sqrt(max(lost**2 + leaders_speed**2 + 2 * braking * room, 0.0)) - lost


def braking_to_stop(speed: float, room: float) -> float:
    """The deceleration that stops from `speed` within `room` metres, with a margin."""
    if speed <= 0:
        return 0.0
    left = room - speed * REACTION_S
    return BRAKING_MARGIN * speed**2 / (2 * left) if left > 0 else math.inf

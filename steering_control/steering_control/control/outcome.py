"""Whether the vehicle does what it was told. Speeds are a car's, and scaled."""

import math
from collections import deque
from typing import NamedTuple

from lane_core.motion.estimate import Motion
from lane_core.vehicle import VehicleSettings

WINDOW_S = 1.0
TURN_TOLERANCE_RAD, TURN_TOLERANCE_SHARE = math.radians(4), 0.4
"""By this much the turn over the window may differ from the command: tyres slip, and steering has play."""
LAG_DOUBT_S = 0.2
"""The steering's lag is not known better, which matters where the command changes fast."""
SPEED_TOLERANCE_M_S, SPEED_TOLERANCE_SHARE = 2.0, 0.35
SLOWING_M_S = 0.3
"""A vehicle that is too fast is no runaway while it loses this much over the window."""
MOVING_M_S, STANDING_SHARE, STANDING_S = 1.0, 0.1, 0.5
"""Told to go at least this fast, it stands if it makes less than this share of that for this long."""


class _Sample(NamedTuple):
    time: float
    speed: float
    turned: float
    told_turn: float
    told_yaw_rate: float
    too_fast: bool
    stands: bool


class OutcomeCheck:
    """Compares one source's measurements with the commands, for one engagement."""

    def __init__(self, source: str, vehicle: VehicleSettings) -> None:
        self._source, self._scale = source, vehicle.speed_scale
        self._samples: deque[_Sample] = deque()

    def fault(self, motion: Motion, curvature: float, told_speeds: tuple[float, float], now: float) -> str:
        """`told_speeds` are the lowest and the highest of late."""
        samples, (slowest, fastest) = self._samples, told_speeds
        if samples and not 0 <= now - samples[-1].time < WINDOW_S / 2:
            samples.clear()
        elapsed = now - samples[-1].time if samples else 0.0
        too_fast = motion.speed > fastest * (1 + SPEED_TOLERANCE_SHARE) + SPEED_TOLERANCE_M_S * self._scale
        stands = slowest > MOVING_M_S * self._scale and motion.speed < STANDING_SHARE * slowest
        told_yaw_rate = motion.speed * curvature
        turns = motion.yaw_rate * elapsed, told_yaw_rate * elapsed
        samples.append(_Sample(now, motion.speed, *turns, told_yaw_rate, too_fast, stands))
        while len(samples) > 1 and now - samples[1].time >= WINDOW_S:
            samples.popleft()
        finding = self._wrong_turn() or self._wrong_speed(now)
        return f"by the {self._source}, the vehicle {finding}" if finding else ""

    def _wrong_turn(self) -> str:
        turned = sum(sample.turned for sample in self._samples)
        told = sum(sample.told_turn for sample in self._samples)
        mistimed = LAG_DOUBT_S * abs(self._samples[-1].told_yaw_rate - self._samples[0].told_yaw_rate)
        if abs(turned - told) > TURN_TOLERANCE_RAD + TURN_TOLERANCE_SHARE * abs(told) + mistimed:
            return f"turned {math.degrees(turned):+.0f}° where it was told {math.degrees(told):+.0f}°"
        return ""

    def _wrong_speed(self, now: float) -> str:
        first, last = self._samples[0], self._samples[-1]
        if now - first.time < WINDOW_S:
            return ""
        is_slowing = last.speed < first.speed - SLOWING_M_S * self._scale
        if all(sample.too_fast for sample in self._samples) and not is_slowing:
            return f"goes at {last.speed:.1f} m/s, faster than it was told"
        if all(sample.stands for sample in self._samples if now - sample.time <= STANDING_S):
            return "does not move forward"
        return ""

"""Whether the vehicle does what it was told, and stays between its lines. Speeds are a car's, and scaled."""

import math
from collections import deque
from typing import NamedTuple

from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion
from lane_core.vehicle import VehicleSettings

WINDOW_S = 1.0
# Over the window it may turn this much more or less than it was told: tyres slip, and steering is not true.
TURN_TOLERANCE_RAD, TURN_TOLERANCE_SHARE = math.radians(4), 0.4
# It may be this much faster than it has lately been told, and more only while it is slowing.
SPEED_TOLERANCE_M_S, SPEED_TOLERANCE_SHARE, SLOWING_M_S = 2.0, 0.35, 0.3
# Told to go at least this fast, it stands if it makes less than this share of that for this long.
MOVING_M_S, STANDING_SHARE, STANDING_S = 1.0, 0.1, 0.5

CROSSING_LOOKAHEAD_S, DRIFT_WINDOW_S = 0.5, 0.3
SLOWEST_DRIFT_M_S = 0.1
LEAST_ROOM_WIDTHS = 0.2
"""In a lane hardly wider than the vehicle, it may stray by this share of its own width."""


class _Sample(NamedTuple):
    time: float
    speed: float
    turned: float
    told_turn: float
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
        turns = motion.yaw_rate * elapsed, motion.speed * curvature * elapsed
        samples.append(_Sample(now, motion.speed, *turns, too_fast, stands))
        while len(samples) > 1 and now - samples[1].time >= WINDOW_S:
            samples.popleft()
        finding = self._wrong_turn() or self._wrong_speed(now)
        return f"by the {self._source}, the vehicle {finding}" if finding else ""

    def _wrong_turn(self) -> str:
        turned = sum(sample.turned for sample in self._samples)
        told = sum(sample.told_turn for sample in self._samples)
        if abs(turned - told) > TURN_TOLERANCE_RAD + TURN_TOLERANCE_SHARE * abs(told):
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


class LineCheck:
    """Goes by how the offset changes, since the heading is the first thing that a bad mount spoils."""

    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._offsets: deque[tuple[float, float]] = deque()
        self._was_inside = self._was_crossing = False

    def suspend(self) -> None:
        """Until the vehicle is between two lines again."""
        self._was_inside = self._was_crossing = False
        self._offsets.clear()

    def fault(self, state: LaneState, stamp: float) -> str:
        offsets, offset = self._offsets, state.lateral_offset
        offsets.append((stamp, offset))
        while len(offsets) > 1 and stamp - offsets[1][0] >= DRIFT_WINDOW_S:
            offsets.popleft()
        span = stamp - offsets[0][0]
        if state.width <= 0 or span < DRIFT_WINDOW_S:
            return ""
        room = room_beside(state, self._vehicle)
        outward = (offset - offsets[0][1]) / span * math.copysign(1, offset)
        drifts_out = outward > SLOWEST_DRIFT_M_S * self._vehicle.speed_scale
        lookahead = CROSSING_LOOKAHEAD_S * self._vehicle.speed_scale
        is_crossing = abs(offset) + (outward * lookahead if drifts_out else 0.0) > room
        is_confirmed = self._was_inside and self._was_crossing and is_crossing
        self._was_inside |= not is_crossing
        self._was_crossing = is_crossing
        return f"the {'left' if offset > 0 else 'right'} line is about to be crossed" if is_confirmed else ""


def room_beside(state: LaneState, vehicle: VehicleSettings) -> float:
    """Metres by which the vehicle may stray from the middle. Half its own width if the lane's is unknown."""
    room = (state.width - vehicle.vehicle_width) / 2 if state.width > 0 else vehicle.vehicle_width / 2
    return max(room, LEAST_ROOM_WIDTHS * vehicle.vehicle_width)

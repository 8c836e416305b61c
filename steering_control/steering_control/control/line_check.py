"""Whether the vehicle is about to cross a line. Speeds and times are a car's, and scaled."""

import math
from collections import deque

from lane_core.lane_state import LaneState
from lane_core.vehicle import VehicleSettings

CROSSING_LOOKAHEAD_S, DRIFT_WINDOW_S = 0.5, 0.3
SLOWEST_DRIFT_M_S = 0.1
LEAST_ROOM_WIDTHS = 0.2
"""In a lane hardly wider than the vehicle, it may stray by this share of its own width."""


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

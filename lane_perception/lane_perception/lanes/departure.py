"""Lane departure warning from the time to line crossing."""

import math
from collections.abc import Callable
from dataclasses import replace

from lane_core.lane_state import DEPARTURE_LEFT, DEPARTURE_NONE, DEPARTURE_RIGHT, LaneState
from lane_core.motion.estimate import Motion

SLOWEST_DRIFT_M_S = 0.05
# Further from the line than these fractions, of the lane's width and of the room beside a centred vehicle,
# a drift is ordinary weaving.
WARNING_ZONE, WARNING_ZONE_OF_ROOM = 0.15, 0.6
# Once given, a warning takes this many times more to end, so that it does not flicker.
RELEASE_FACTOR = 3.0


class DepartureWarning:
    def __init__(self, vehicle_width: float, warning_time: float, least_speed: float) -> None:
        self._vehicle_width, self._warning_time, self._least_speed = vehicle_width, warning_time, least_speed
        self._warned = DEPARTURE_NONE

    def update(self, state: LaneState, motion: Motion, must_not_cross: Callable[[int], bool]) -> LaneState:
        """The state with its warning filled in."""
        warned, self._warned = self._warned, DEPARTURE_NONE
        side = DEPARTURE_LEFT if state.lateral_offset > 0 else DEPARTURE_RIGHT
        if not (state.valid and motion.valid and motion.speed >= self._least_speed):
            return state
        room = (state.width - self._vehicle_width) / 2
        gap, closing = room - abs(state.lateral_offset), side * motion.speed * math.sin(state.heading_error)
        lenience = RELEASE_FACTOR if warned == side else 1.0
        # To start a warning, the drift must be more than the heading's own uncertainty.
        sure_closing = closing if warned == side else closing - motion.speed * state.heading_error_stddev
        near = room > 0 and gap <= lenience * min(WARNING_ZONE * state.width, WARNING_ZONE_OF_ROOM * room)
        returning = closing < -SLOWEST_DRIFT_M_S * lenience
        if not near or returning or _seconds_to_cross(gap, sure_closing) > self._warning_time * lenience:
            return state
        if not must_not_cross(side):
            return state
        self._warned = side
        return replace(state, departure_warning=side, time_to_crossing=_seconds_to_cross(gap, closing))


def _seconds_to_cross(gap: float, closing: float) -> float:
    return max(gap, 0.0) / max(closing, SLOWEST_DRIFT_M_S)

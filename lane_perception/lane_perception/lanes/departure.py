"""Lane departure warning from the time to line crossing."""

from collections import deque
from dataclasses import replace

from lane_core.lane_state import DEPARTURE_LEFT, DEPARTURE_NONE, DEPARTURE_RIGHT, LaneState

SPEED_WINDOW_S = 0.5
SLOWEST_DRIFT_M_S = 0.05
# Further from the line than these fractions, of the lane's width and of the room beside a centred vehicle,
# a drift is ordinary weaving.
WARNING_ZONE, WARNING_ZONE_OF_ROOM = 0.15, 0.6
# Once given, a warning takes this many times more to end, so that it does not flicker.
RELEASE_FACTOR = 3.0


class DepartureWarning:
    def __init__(self, vehicle_width: float, warning_time: float) -> None:
        self._vehicle_width, self._warning_time = vehicle_width, warning_time
        self._offsets: deque[tuple[float, float]] = deque()
        self._warned = DEPARTURE_NONE
        self.sideways_speed: float | None = None
        """Metres a second to the left; None until the lane has been followed for long enough."""

    def update(self, state: LaneState, now: float) -> LaneState:
        """The state with its warning filled in."""
        self.sideways_speed = self._measure_speed(state, now)
        warned, self._warned = self._warned, DEPARTURE_NONE
        if self.sideways_speed is None:
            return state
        side = DEPARTURE_LEFT if state.lateral_offset > 0 else DEPARTURE_RIGHT
        room = (state.width - self._vehicle_width) / 2
        gap, closing = room - abs(state.lateral_offset), side * self.sideways_speed
        lenience = RELEASE_FACTOR if warned == side else 1.0
        time_to_crossing = max(gap, 0.0) / max(closing, SLOWEST_DRIFT_M_S)
        near = room > 0 and gap <= lenience * min(WARNING_ZONE * state.width, WARNING_ZONE_OF_ROOM * room)
        returning = closing < -SLOWEST_DRIFT_M_S * lenience
        if not near or returning or time_to_crossing > self._warning_time * lenience:
            return state
        self._warned = side
        return replace(state, departure_warning=side, time_to_crossing=time_to_crossing)

    def _measure_speed(self, state: LaneState, now: float) -> float | None:
        offsets = self._offsets
        changed_lane = bool(offsets) and abs(state.lateral_offset - offsets[-1][1]) > state.width / 2
        if not state.valid or changed_lane:
            offsets.clear()
            return None
        offsets.append((now, state.lateral_offset))
        while len(offsets) > 3 and now - offsets[1][0] >= SPEED_WINDOW_S:
            offsets.popleft()
        if len(offsets) < 3 or now - offsets[0][0] < SPEED_WINDOW_S:
            return None
        (t0, y0), (t1, y1), (t2, y2) = offsets[0], offsets[len(offsets) // 2], offsets[-1]
        # A drift shows in both halves of the window, and a jump of the detector in only one.
        return sorted([(y1 - y0) / (t1 - t0), (y2 - y1) / (t2 - t1), 0.0])[1]

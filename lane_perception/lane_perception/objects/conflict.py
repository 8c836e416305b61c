"""Whether a road user is in the vehicle's way, and how soon they would meet."""

import math

from lane_core.vehicle import VehicleSettings
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import PathPlace
from lane_perception.objects.place_filter import PlaceFilter
from lane_perception.objects.sighting import Sighting

# As shares of the vehicle's width.
SIDE_MARGIN, HYSTERESIS = 0.08, 0.1
ALWAYS_IN = 0.35
"""What is this near the path's middle is in it, however unsure the path is."""
MOST_DOUBT, MOST_ONCOMING_DOUBT = 0.75, 0.25
"""Where the path is less sure than this, nothing is newly taken to be in it."""
DISTANCE_DOUBT, HIDDEN_DISTANCE_DOUBT = 0.08, 0.2
"""As shares of the distance. The error lies along the line of sight, which crosses the path in a bend."""

KNOWN_SPEED_M_S, KNOWN_RATE = 1.7, 0.07
"""A speed is known when its standard deviation is under the first, or under the second times the distance."""
STILL_KNOWN = 2.5
"""Times that, for a speed that was known: it gets less sure just when a vehicle brakes."""
ONCOMING_M_S, LEAST_APPROACH_M_S, LEAST_CLOSING_M_S = 4.0, 0.35, 0.1
MOVING_M_S = 2.0
"""A slower vehicle is parked, whichever way its box seems to drift."""
VEHICLE_FORESIGHT_S, PERSON_FORESIGHT_S = 1.0, 2.0
ARRIVAL_MARGIN_S = 0.7
OFFSET_SMOOTHING_S = 0.35
ENTER_S, FORESEE_S, LEAVE_S = 0.09, 0.19, 0.29
"""How long it must have been in the path, about to enter it, or out of it."""


class Conflict:
    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self.in_path = self.stands_in_path = self.speed_is_known = False
        self.along = self.gap = math.inf
        """Metres along the path to its nearest face, from the origin and from the front bumper."""
        self.closing_speed = self.heading = 0.0
        self._smooth_offset: float | None = None
        self._offset_rate = self._contradicted_for = 0.0

    @property
    def time_to_collision(self) -> float:
        if self.in_path and self.speed_is_known and self.closing_speed > LEAST_CLOSING_M_S:
            return self.gap / self.closing_speed
        return math.inf

    def update(
        self,
        place: PlaceFilter,
        seen: Sighting,
        middle: PathPlace,
        own: OwnMotion,
        elapsed: float,
        at_once: bool,
    ) -> None:
        """`middle` is that of its footprint. With `at_once` there are no earlier frames to wait for."""
        forward, sideways = place.relative_velocity
        cos, sin = math.cos(middle.heading), math.sin(middle.heading)
        speed_along = (forward + own.speed) * cos + sideways * sin
        self.heading, self.closing_speed = middle.heading, own.speed - speed_along
        self.along = middle.along - place.length / 2
        self.gap = max(self.along - self._vehicle.vehicle_front, 0.0)
        sure_enough = max(KNOWN_SPEED_M_S * min(place.scale, 1.0), KNOWN_RATE * place.distance)
        self.speed_is_known = place.velocity_stddev[0] < sure_enough * (
            STILL_KNOWN if self.speed_is_known else 1
        )
        self._follow_offset(middle.offset, elapsed)

        width = self._vehicle.vehicle_width
        is_oncoming = own.valid and self.speed_is_known and speed_along < -ONCOMING_M_S
        reach = (width + place.width) / 2 + SIDE_MARGIN * width
        share = HIDDEN_DISTANCE_DOUBT if seen.is_behind_another else DISTANCE_DOUBT
        doubt = math.hypot(middle.doubt, share * (place.ground_point[1] * cos - place.distance * sin))
        if self.stands_in_path and self.in_path and not is_oncoming:
            reach = max(reach - doubt / 2, ALWAYS_IN * width) + HYSTERESIS * width
        elif doubt > width * (MOST_ONCOMING_DOUBT if is_oncoming else MOST_DOUBT):
            reach = -math.inf
        else:
            reach = max(reach - doubt, ALWAYS_IN * width)
        self.stands_in_path = abs(middle.offset) < reach
        is_followed = not (seen.is_alongside or (seen.is_behind_another and place.build.is_vehicle))
        is_entering = is_followed and not is_oncoming and self._is_entering(place, middle, own, reach)
        self._decide(self.stands_in_path or is_entering, elapsed, at_once)

    def _follow_offset(self, offset: float, elapsed: float) -> None:
        earlier = offset if self._smooth_offset is None else self._smooth_offset
        gain = -math.expm1(-elapsed / OFFSET_SMOOTHING_S)
        self._smooth_offset = earlier + gain * (offset - earlier)
        self._offset_rate = (self._smooth_offset - earlier) / elapsed

    def _is_entering(self, place: PlaceFilter, middle: PathPlace, own: OwnMotion, reach: float) -> bool:
        """It must both near the path and move toward it: a path may swing toward a parked car."""
        if not self.speed_is_known or not self.gap:
            return False
        inward = -math.copysign(1.0, middle.offset)
        (forward, sideways), (forward_stddev, sideways_stddev) = (
            place.relative_velocity,
            place.velocity_stddev,
        )
        cos, sin = math.cos(middle.heading), math.sin(middle.heading)
        toward = inward * (sideways * cos - (forward + own.speed) * sin)
        approach = min(inward * self._offset_rate, toward)
        if toward - math.hypot(sideways_stddev, forward_stddev * sin) < 0 or approach < LEAST_APPROACH_M_S:
            return False
        is_vehicle = place.build.is_vehicle
        if (
            is_vehicle
            and own.valid
            and math.hypot(forward + own.speed, sideways) < MOVING_M_S + forward_stddev
        ):
            return False
        arrival = self.gap / max(self.closing_speed, LEAST_CLOSING_M_S)
        enters, leaves = (abs(middle.offset) - reach) / approach, (abs(middle.offset) + reach) / approach
        foresight = VEHICLE_FORESIGHT_S if is_vehicle else PERSON_FORESIGHT_S
        is_across_by_then = not is_vehicle and leaves < arrival - 2 * ARRIVAL_MARGIN_S
        return enters < min(foresight, arrival + ARRIVAL_MARGIN_S) and not is_across_by_then

    def _decide(self, is_in: bool, elapsed: float, at_once: bool) -> None:
        self._contradicted_for = 0.0 if is_in == self.in_path else self._contradicted_for + elapsed
        wait = LEAVE_S if self.in_path else ENTER_S if self.stands_in_path else FORESEE_S
        # One frame alone never decides, however long it lasted.
        if at_once or self._contradicted_for > max(wait, elapsed):
            self.in_path, self._contradicted_for = is_in, 0.0

"""Whether a road user is in the vehicle's way, and how soon they would meet."""

import math
from typing import NamedTuple

import numpy as np

from lane_core.camera import Mount
from lane_core.vehicle import VehicleSettings
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import Path, PathPlace
from lane_perception.objects.place_filter import PlaceFilter
from lane_perception.objects.sighting import Sighting

# As shares of the vehicle's width.
SIDE_MARGIN, HYSTERESIS = 0.08, 0.1
ALWAYS_IN = 0.35
"""What is this near the path's middle is in it, however unsure the path is."""
MOST_DOUBT, MOST_ONCOMING_DOUBT = 0.75, 0.25
"""Where the path is less sure than this, nothing is newly taken to be in it."""
DISTANCE_DOUBT_SIGMAS, HIDDEN_DISTANCE_DOUBT = 1.2, 0.2
"""The second is a share of the distance. Both lie along the line of sight, which may cross the path."""
FARTHEST_CONTACT = 45.0
"""In camera heights. Further out, a box's bottom says less of the distance than its size does."""
LARGEST_CONTACT_RATIO, CONTACT_SMOOTHING_S = 1.6, 0.2
"""Of the distance by its ground contact to the tracked one."""

KNOWN_SPEED_M_S, KNOWN_RATE = 1.7, 0.07
"""A speed is known when its standard deviation is under the first, or under the second times the distance."""
SURELY_CLOSING_SIGMAS = 3.0
"""Or when it is closing at this many standard deviations."""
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


class Ground(NamedTuple):
    """The plane on which the lane was measured."""

    path: Path
    mount: Mount
    tilt: float
    """What has been taken off the sightings' slopes, and not off the lane's."""


class Conflict:
    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self.in_path = self.stands_in_path = self.speed_is_known = self._is_about_to = False
        self.along = self.gap = math.inf
        """Metres along the path to its nearest face, from the origin and from the front bumper."""
        self.closing_speed = self.heading = self.offset = 0.0
        self._smooth_offset: float | None = None
        self._offset_rate = self._contradicted_for = 0.0
        self._contact_ratio: float | None = None
        self._seen: Sighting | None = None

    @property
    def time_to_collision(self) -> float:
        if self.in_path and self.speed_is_known and self.closing_speed > LEAST_CLOSING_M_S:
            return self.gap / self.closing_speed
        return math.inf

    def measure(
        self,
        place: PlaceFilter,
        seen: Sighting,
        middle: PathPlace,
        own: OwnMotion,
        elapsed: float,
        ground: Ground,
    ) -> None:
        """`middle` is that of its footprint."""
        forward, sideways = place.relative_velocity
        cos, sin = math.cos(middle.heading), math.sin(middle.heading)
        speed_along = (forward + own.speed) * cos + sideways * sin
        self.heading, self.closing_speed = middle.heading, own.speed - speed_along
        self.along = middle.along - place.length / 2
        self.gap = max(self.along - self._vehicle.vehicle_front, 0.0)
        sure_enough = max(KNOWN_SPEED_M_S * min(place.scale, 1.0), KNOWN_RATE * place.distance)
        sure_enough = max(sure_enough, -forward / SURELY_CLOSING_SIGMAS)
        sure_enough *= STILL_KNOWN if self.speed_is_known else 1.0
        self.speed_is_known = place.velocity_stddev[0] < sure_enough
        self._follow_offset(middle.offset, elapsed)
        if ground.path.follows_lane and place.build.is_vehicle:
            contact = self._by_contact(place, seen, ground, elapsed)
            middle = middle._replace(offset=contact.offset, doubt=max(middle.doubt, contact.doubt))
        is_oncoming = own.valid and self.speed_is_known and speed_along < -ONCOMING_M_S
        reach = self._reach(place, seen, middle, is_oncoming)
        self.offset, self.stands_in_path = middle.offset, abs(middle.offset) < reach
        is_followed = not (seen.is_alongside or (seen.is_behind_another and place.build.is_vehicle))
        self._is_about_to = is_followed and not is_oncoming and self._is_entering(place, middle, own, reach)

    def decide(self, may_enter: bool, at_once: bool, elapsed: float) -> None:
        """With `at_once` there are no earlier frames. Otherwise one frame alone never decides.

        The wait runs while its track is still earning `may_enter`, so that the two delays do not add up.
        """
        is_in = self.stands_in_path or self._is_about_to
        self._contradicted_for = 0.0 if is_in == self.in_path else self._contradicted_for + elapsed
        wait = LEAVE_S if self.in_path else ENTER_S if self.stands_in_path else FORESEE_S
        if (at_once or self._contradicted_for > max(wait, elapsed)) and (self.in_path or may_enter):
            self.in_path, self._contradicted_for = is_in, 0.0

    def _by_contact(self, place: PlaceFilter, seen: Sighting, ground: Ground, elapsed: float) -> PathPlace:
        """Its middle, moved along the line of sight to where its box meets the ground.

        In a bend, a wrong distance puts it in another lane. A wrong size spoils the tracked distance, whereas
        a wrong pitch moves the contact and the lane alike. It is vehicles whose flanks mislead.
        """
        if seen is not self._seen:  # One that is missed keeps its last sighting.
            self._seen, slope, ratio = seen, seen.bottom + ground.tilt, 1.0
            if not seen.bottom_hidden and slope > 1 / FARTHEST_CONTACT:
                ratio = (ground.mount.height / slope - place.scale * place.build.overhang) / place.distance
                ratio = min(max(ratio, 1 / LARGEST_CONTACT_RATIO), LARGEST_CONTACT_RATIO)
            earlier = self._contact_ratio or ratio
            self._contact_ratio = earlier - math.expm1(-elapsed / CONTACT_SMOOTHING_S) * (ratio - earlier)
        (x, y), further = place.middle, (self._contact_ratio or 1.0) - 1
        moved = x + further * place.distance, y + further * (y - ground.mount.y)
        return ground.path.locate(np.array([moved]))[0]

    def _reach(self, place: PlaceFilter, seen: Sighting, middle: PathPlace, is_oncoming: bool) -> float:
        """How far from the path's middle its own may be, for it to be surely in the way."""
        width = self._vehicle.vehicle_width
        touching = (width + place.width) / 2 + SIDE_MARGIN * width
        share = DISTANCE_DOUBT_SIGMAS * place.distance_spread
        share = max(share, HIDDEN_DISTANCE_DOUBT) if seen.is_behind_another else share
        across = place.ground_point[1] * math.cos(middle.heading) - place.distance * math.sin(middle.heading)
        doubt = math.hypot(middle.doubt, share * across)
        if self.stands_in_path and self.in_path and not is_oncoming:
            return max(touching - doubt / 2, ALWAYS_IN * width) + HYSTERESIS * width
        is_out_of_sight = seen.is_behind_another and seen.bottom_hidden and place.build.is_vehicle
        if is_out_of_sight or doubt > width * (MOST_ONCOMING_DOUBT if is_oncoming else MOST_DOUBT):
            return -math.inf
        # Far ahead, parked cars line the path, and a small error in it would put one of them in the way.
        margin = doubt + middle.doubt if place.build.is_vehicle else doubt
        return max(touching - margin, ALWAYS_IN * width)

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
        forward, sideways = place.relative_velocity
        forward_stddev, sideways_stddev = place.velocity_stddev
        cos, sin = math.cos(middle.heading), math.sin(middle.heading)
        toward = inward * (sideways * cos - (forward + own.speed) * sin)
        approach = min(inward * self._offset_rate, toward)
        if toward - math.hypot(sideways_stddev, forward_stddev * sin) < 0 or approach < LEAST_APPROACH_M_S:
            return False
        is_vehicle = place.build.is_vehicle
        is_slow = own.valid and math.hypot(forward + own.speed, sideways) < MOVING_M_S + forward_stddev
        if is_vehicle and is_slow:
            return False
        arrival = self.gap / max(self.closing_speed, LEAST_CLOSING_M_S)
        enters, leaves = (abs(middle.offset) - reach) / approach, (abs(middle.offset) + reach) / approach
        foresight = VEHICLE_FORESIGHT_S if is_vehicle else PERSON_FORESIGHT_S
        is_across_by_then = not is_vehicle and leaves < arrival - 2 * ARRIVAL_MARGIN_S
        return enters < min(foresight, arrival + ARRIVAL_MARGIN_S) and not is_across_by_then

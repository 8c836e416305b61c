"""The forward-collision warning: a driver who reacted now would have to brake hard."""

import math
from collections.abc import Iterable

from lane_perception.objects.located import Located
from lane_perception.objects.own_motion import OwnMotion

REACTION_S, BRAKING_REACTION_S = 0.9, 0.3
"""The second is that of a driver whose foot is on the brake already."""
BRAKING_M_S2, HARD_BRAKING_M_S2, RELEASE_M_S2 = 1.0, 5.0, 3.0
LEAST_CLOSING_M_S = 2.0
"""Creeping up in a queue is not warned of."""
PERSISTENCE_S = 0.12
BRAKING_NOISE_M_S2 = 1.0


class CollisionWarning:
    def __init__(self) -> None:
        self._threatened_for = 0.0

    def update(self, in_path: Iterable[Located], own: OwnMotion, elapsed: float) -> bool:
        needed = max(
            (_needed_for(one, own) for one in in_path if not one.seen.is_behind_another), default=0.0
        )
        wait = max(PERSISTENCE_S, elapsed)
        limit = RELEASE_M_S2 if self._threatened_for > wait else HARD_BRAKING_M_S2
        self._threatened_for = self._threatened_for + elapsed if needed > limit else 0.0
        return self._threatened_for > wait


def needed_braking(gap: float, closing: float, speed: float, braking: float, reaction: float) -> float:
    """m/s² that just avoid something `gap` metres ahead, which has this speed and slows at `braking`."""
    stops_in = speed / braking if braking > 0 else math.inf
    slowing_for = min(reaction, stops_in)
    gap -= closing * reaction + braking * slowing_for * (reaction - slowing_for / 2)
    own_speed, closing = speed + closing, closing + braking * slowing_for
    if gap <= 0:
        return math.inf
    speeds_match_in = 2 * gap / closing
    if reaction + speeds_match_in < stops_in:
        return braking + closing**2 / (2 * gap)
    return own_speed**2 / (2 * gap + (own_speed - closing) ** 2 / braking)


def _needed_for(one: Located, own: OwnMotion) -> float:
    """Each estimate is taken toward the harmless by as much as its noise."""
    place, conflict = one.place, one.conflict
    closing = conflict.closing_speed - place.velocity_stddev[0]
    if not conflict.speed_is_known or closing < LEAST_CLOSING_M_S * min(place.scale, 1.0):
        return 0.0
    speed = max(own.speed - closing, 0.0) if own.valid else math.inf
    braking = max(-place.acceleration - BRAKING_NOISE_M_S2, 0.0) if speed else 0.0
    reaction = BRAKING_REACTION_S if own.acceleration < -BRAKING_M_S2 else REACTION_S
    return needed_braking(conflict.gap, closing, speed, braking, reaction)

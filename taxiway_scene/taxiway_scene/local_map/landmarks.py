"""Beacons and holding positions, which stay where they are while the vehicle moves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Points
from taxiway_scene.local_map.travel import Travel

CONFIRMING_SIGHTINGS = 3
SAME_PLACE_M, SAME_PLACE_PER_RANGE = 2.0, 0.03
MOST_REMEMBERED = 100


@dataclass
class Landmark:
    id: int
    confidence: float
    points: Points
    """On the ground: a foot, or a line."""
    sightings: int = 1
    unseen_for: float = 0.0

    @property
    def is_confirmed(self) -> bool:
        return self.sightings >= CONFIRMING_SIGHTINGS

    @property
    def middle(self) -> complex:
        return complex(*self.points[len(self.points) // 2])


class Landmarks:
    def __init__(self) -> None:
        self._known: list[Landmark] = []

    def update(
        self, seen: list[Landmark], travel: Travel, lasts: Callable[[Landmark], bool]
    ) -> list[Landmark]:
        """Those seen, and then those that are remembered because `lasts` says that they may be."""
        earlier = {landmark.id: landmark for landmark in self._known}
        for landmark in seen:
            if known := earlier.pop(landmark.id, None):
                landmark.sightings += known.sightings
        missed = list(earlier.values())[:MOST_REMEMBERED] if travel.is_known else []
        places = np.array([landmark.middle for landmark in seen])
        self._known = list(seen)
        for landmark in missed:
            landmark.points = travel.pose.to_vehicle(landmark.points)
            landmark.unseen_for += travel.seconds
            middle = landmark.middle
            nearest = np.abs(places - middle).min(initial=math.inf)
            if lasts(landmark) and nearest > SAME_PLACE_M + SAME_PLACE_PER_RANGE * abs(middle):
                self._known.append(landmark)
        return self._known

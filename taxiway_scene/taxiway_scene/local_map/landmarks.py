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
SMOOTHING_S = 0.3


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
        for landmark in self._known:
            landmark.points = travel.pose.to_vehicle(landmark.points)
            landmark.unseen_for += travel.seconds
        earlier = {landmark.id: landmark for landmark in self._known}
        for landmark in seen:
            if known := earlier.pop(landmark.id, None):
                landmark.sightings += known.sightings
                if travel.is_known and len(landmark.points) > 1:
                    landmark.points = _steadied(landmark, known)
        missed = list(earlier.values())[:MOST_REMEMBERED] if travel.is_known or travel.has_stood else []
        places = np.array([landmark.middle for landmark in seen])
        self._known = list(seen)
        for landmark in missed:
            middle = landmark.middle
            nearest = np.abs(places - middle).min(initial=math.inf)
            if lasts(landmark) and nearest > SAME_PLACE_M + SAME_PLACE_PER_RANGE * abs(middle):
                self._known.append(landmark)
        return self._known


def _steadied(seen: Landmark, known: Landmark) -> Points:
    """A straight line as seen, moved most of the way to where it was expected. Its ends come and go."""
    along = known.points[-1] - known.points[0]
    normal = along[::-1] * (-1, 1) / math.hypot(*along)
    gain = max(known.unseen_for / (known.unseen_for + SMOOTHING_S), 1 / seen.sightings)
    return seen.points + np.outer((1 - gain) * (known.points[0] - seen.points) @ normal, normal)

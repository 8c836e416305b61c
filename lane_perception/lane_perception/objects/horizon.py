"""The part of the camera's pitch that its mount misses, from the picture's motion and the road users."""

import math
from collections.abc import Sequence

from lane_perception.objects.place_filter import PlaceFilter

MEMORY_S, SHARING_S = 5.0, 0.5
LARGEST_TILT = math.radians(4)


class Horizon:
    def __init__(self) -> None:
        self.tilt = 0.0
        """Radians by which the ground seems lower in the picture than the mount says."""
        self._pitch: float | None = None

    def follow(self, pitch: float, pitch_change: float | None, elapsed: float) -> None:
        """Where the pictures show the camera's pitching, they are trusted over a change of the mount."""
        earlier, self._pitch = self._pitch, pitch
        if earlier is not None and pitch_change is not None:
            self.tilt += pitch - earlier - pitch_change
        self.tilt = min(max(self.tilt * math.exp(-elapsed / MEMORY_S), -LARGEST_TILT), LARGEST_TILT)

    def learn(self, places: Sequence[PlaceFilter], elapsed: float) -> None:
        """What the road users' tilts have in common is the camera's, and so holds for the next one too."""
        common = sum(place.tilt for place in places) / (len(places) + 1)
        change = -math.expm1(-elapsed / SHARING_S) * common
        self.tilt += change
        for place in places:
            place.tilt -= change

"""The mount's yaw from a painted line: the right one makes the heading explain how the offset changes."""

import math
from collections import deque
from statistics import fmean
from typing import NamedTuple

from lane_core.camera import Mount

BASELINE_HEIGHTS, BASELINE_FRAMES = 3.0, 4
LONGEST_BASELINE_M = 10.0


class Place(NamedTuple):
    """On the line, in terms that stay the same when calibration changes the yaw."""

    distance: float
    offset: float
    camera_heading: float


class YawFromLine:
    def __init__(self) -> None:
        self._places: deque[Place] = deque()

    def forget(self) -> None:
        """The line is lost, or is another one."""
        self._places.clear()

    def jolt(self, turn: float, mount: Mount) -> None:
        """The camera was knocked. The earlier places go along, so that the very next sample shows it."""
        self._places = deque(
            Place(distance, offset + turn * mount.x, heading - turn)
            for distance, offset, heading in self._places
        )

    def sample(self, offset: float, heading: float, mount: Mount, step: float) -> float | None:
        """`step` is the metres driven since the last sample, or 0 if they are unknown."""
        places, baseline = self._places, min(BASELINE_HEIGHTS * mount.height, LONGEST_BASELINE_M)
        if step <= 0:
            places.clear()
            return None
        distance = places[-1].distance + step if places else 0.0
        places.append(Place(distance, offset - mount.x * mount.yaw, heading + mount.yaw))
        while len(places) > BASELINE_FRAMES and distance - places[1].distance >= baseline:
            places.popleft()
        driven = distance - places[0].distance
        if len(places) < BASELINE_FRAMES or driven < baseline:
            return None
        drift = math.atan2(places[-1].offset - places[0].offset, driven)
        return fmean(place.camera_heading for place in places) - drift

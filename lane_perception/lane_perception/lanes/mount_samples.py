"""What the lane says of the camera's mount.

The right pitch makes the boundaries parallel. The right yaw makes the heading explain how the offset changes.
"""

import math
from collections import deque
from statistics import fmean
from typing import NamedTuple

from lane_core.camera import Mount
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion, MountSample
from lane_perception.lanes.belief import TILT
from lane_perception.lanes.ego_lane import EgoLane

SURE_TILT_RAD = math.radians(0.5)
BASELINE_HEIGHTS, BASELINE_FRAMES = 3.0, 4


class Place(NamedTuple):
    """In the lane, in terms that stay the same when calibration changes the yaw."""

    distance: float
    offset: float
    camera_heading: float


class LaneMountSampler:
    def __init__(self) -> None:
        self._places: deque[Place] = deque()

    def sample(
        self, lane: EgoLane, state: LaneState, mount: Mount, motion: Motion, elapsed: float
    ) -> MountSample:
        if not (state.valid and lane.belief and len(lane.measured) == 2):
            self._places.clear()
            return MountSample()
        if lane.jolt:  # The earlier places go along with it, so that the very next sample shows it.
            self._places = deque(
                Place(distance, offset + lane.jolt * mount.x, heading - lane.jolt)
                for distance, offset, heading in self._places
            )
        pitch = mount.pitch + lane.tilt if lane.belief.stddev(TILT) < SURE_TILT_RAD else None
        return MountSample(pitch, self._yaw(state, mount, motion, elapsed))

    def _yaw(self, state: LaneState, mount: Mount, motion: Motion, elapsed: float) -> float | None:
        places, baseline = self._places, BASELINE_HEIGHTS * mount.height
        if not motion.valid or motion.speed <= 0:
            places.clear()
            return None
        distance = places[-1].distance + motion.speed * elapsed if places else 0.0
        places.append(
            Place(distance, state.lateral_offset - mount.x * mount.yaw, state.heading_error + mount.yaw)
        )
        while len(places) > BASELINE_FRAMES and distance - places[1].distance >= baseline:
            places.popleft()
        driven = distance - places[0].distance
        if len(places) < BASELINE_FRAMES or driven < baseline:
            return None
        drift = math.atan2(places[-1].offset - places[0].offset, driven)
        return fmean(place.camera_heading for place in places) - drift

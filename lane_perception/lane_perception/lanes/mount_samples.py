"""What the lane says of the camera's mount.

The right pitch makes the boundaries parallel. The right yaw makes the heading explain how the offset changes.
"""

import math

from lane_core.camera import Mount
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion, MountSample
from lane_core.motion.yaw_from_line import YawFromLine
from lane_perception.lanes.belief import TILT
from lane_perception.lanes.ego_lane import EgoLane

SURE_TILT_RAD = math.radians(0.5)


class LaneMountSampler:
    def __init__(self) -> None:
        self._yaw = YawFromLine()

    def sample(
        self, lane: EgoLane, state: LaneState, mount: Mount, motion: Motion, elapsed: float
    ) -> MountSample:
        if not (state.valid and lane.belief and len(lane.measured) == 2):
            self._yaw.forget()
            return MountSample()
        if lane.jolt:
            self._yaw.jolt(lane.jolt, mount)
        pitch = mount.pitch + lane.tilt if lane.belief.stddev(TILT) < SURE_TILT_RAD else None
        step = motion.speed * elapsed if motion.valid else 0.0
        return MountSample(pitch, self._yaw.sample(state.lateral_offset, state.heading_error, mount, step))

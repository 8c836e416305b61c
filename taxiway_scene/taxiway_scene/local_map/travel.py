"""How far the vehicle has gone since the frame before, and how well that is known."""

import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Mount
from lane_core.motion.estimate import Motion
from lane_core.pose import Pose

LONGEST_GAP_S = 1.0
"""For this long, the last valid motion stands in for a missing one."""
ACCELERATION_M_S2, YAW_ACCELERATION_RAD_S2 = 1.5, 0.2
SPEED_SHARE, SLIP_RAD, YAW_RATE_RAD_S = 0.02, 0.01, 0.005
"""The least standard deviations, also of odometry that states none."""
UNKNOWN_RATES = np.array([0.0, 0.7, 0.25])
"""With no motion to go by: how fast the line may seem to move ahead and aside in m/s, and turn in rad/s."""


class Travel(NamedTuple):
    seconds: float
    is_known: bool
    pose: Pose
    """In the frame of the vehicle as it was."""
    stddevs: Array
    """Of the pose."""
    has_stood: bool = False
    """Whether the vehicle stood still when its motion was last known."""


class TravelMeter:
    def __init__(self) -> None:
        self._motion, self._age = Motion(), math.inf
        self._yaw: float | None = None

    def foreseen(self, elapsed: float) -> Pose:
        """Where the last known motion would take the vehicle."""
        return self._motion.travel(elapsed) if self._age <= LONGEST_GAP_S else Pose()

    def step(self, motion: Motion, elapsed: float, mount: Mount, yaw_doubt: float) -> Travel:
        """`yaw_doubt` is the standard deviation of the mount's yaw, which makes travel seem askew."""
        self._motion, self._age = (motion, 0.0) if motion.valid else (self._motion, self._age + elapsed)
        correction, self._yaw = 0.0 if self._yaw is None else mount.yaw - self._yaw, mount.yaw
        if self._age > LONGEST_GAP_S:
            return Travel(
                elapsed, False, Pose(), UNKNOWN_RATES * elapsed, self._motion.valid and not self._motion.speed
            )
        last, speed = self._motion, abs(self._motion.speed)
        rates = (
            last.speed_stddev + SPEED_SHARE * speed + ACCELERATION_M_S2 * self._age,
            speed * (SLIP_RAD + yaw_doubt),
            last.yaw_rate_stddev + YAW_RATE_RAD_S + YAW_ACCELERATION_RAD_S2 * self._age,
        )
        return Travel(
            elapsed, True, _recalibrated(last.travel(elapsed), mount, correction), np.array(rates) * elapsed
        )


def _recalibrated(pose: Pose, mount: Mount, correction: float) -> Pose:
    """A correction to the mount's yaw turns all that was seen about the camera."""
    if not correction:
        return pose
    camera, turned = np.array([mount.x, mount.y]), pose._replace(yaw=pose.yaw - correction)
    x, y = pose.to_world(camera) - turned.rotation @ camera
    return Pose(x, y, turned.yaw)

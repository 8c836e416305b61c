"""Adds the camera's motions up to a pose, for `visual_odometry`."""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.estimate import Motion
from lane_core.pipeline import Fields
from lane_core.pose import Pose
from lane_core.static_frames import GROUND_FRAME

WORLD_FRAME = "odom"
CORRELATION_S = 2.0
"""For about this long, errors of speed and yaw rate keep their sign."""
SIDEWAYS_STDDEV_SHARE = 0.02
"""Of the speed. The rear axle is taken not to slip."""
GAP_STDDEV_M_S, GAP_STDDEV_RAD_S = 1.0, 0.2
UNMEASURED_VARIANCE, LEAST_VARIANCE = 1e6, 1e-8
PLANAR_AXES = np.array([0, 1, 5])
"""x, y and yaw, among the six of a ROS covariance."""


class DeadReckoning:
    def __init__(self) -> None:
        self._pose = Pose()
        self._covariance = np.zeros((3, 3))
        self._last: Motion | None = None

    def advance(self, motion: Motion, elapsed: float) -> Fields | None:
        """A nav_msgs/Odometry, if the motion is valid. In a gap the last one goes on, in doubt."""
        if motion.valid:
            self._last = motion
            self._move(motion, elapsed, _stddevs(motion))
            return self._fields(motion)
        if self._last:
            doubt = np.array([abs(self._last.speed) + GAP_STDDEV_M_S, 0, GAP_STDDEV_RAD_S])
            self._move(self._last, elapsed, _stddevs(self._last) + doubt)
        return None

    def _move(self, motion: Motion, elapsed: float, stddevs: Array) -> None:
        step, turn = motion.travel(elapsed), np.eye(3)
        turn[:2, :2] = self._pose.rotation
        along_x, along_y, _ = turn @ step
        swing = np.array([[1, 0, -along_y], [0, 1, along_x], [0, 0, 1]])
        growth = (turn * stddevs**2) @ turn.T * (CORRELATION_S * elapsed)
        self._covariance = swing @ self._covariance @ swing.T + growth
        self._pose = Pose(
            self._pose.x + float(along_x), self._pose.y + float(along_y), self._pose.yaw + step.yaw
        )

    def _fields(self, motion: Motion) -> Fields:
        x, y, yaw = self._pose
        pose = {"position": {"x": x, "y": y}, "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}
        twist = {"linear": {"x": motion.speed}, "angular": {"z": motion.yaw_rate}}
        return {
            "header": {"frame_id": WORLD_FRAME},
            "child_frame_id": GROUND_FRAME,
            "pose": {"pose": pose, "covariance": _in_six_axes(self._covariance)},
            "twist": {"twist": twist, "covariance": _in_six_axes(np.diag(_stddevs(motion) ** 2))},
        }


def _stddevs(motion: Motion) -> Array:
    sideways = math.hypot(SIDEWAYS_STDDEV_SHARE * motion.speed, motion.speed_stddev / 2)
    return np.array([motion.speed_stddev, sideways, motion.yaw_rate_stddev])


def _in_six_axes(planar: Array) -> list[float]:
    covariance = UNMEASURED_VARIANCE * np.eye(6)
    covariance[PLANAR_AXES[:, None], PLANAR_AXES] = planar + LEAST_VARIANCE * np.eye(3)
    return list(covariance.ravel().tolist())

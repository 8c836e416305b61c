"""Adds the camera's motions up to a pose, for `visual_odometry`."""

import math
from dataclasses import replace

import numpy as np

from lane_core.motion.estimate import Motion
from lane_core.pipeline import Fields
from lane_core.pose import Pose
from lane_core.static_frames import WORLD_FRAME

CORRELATION_S = 2.0
"""For about this long, errors of speed and yaw rate keep their sign."""
SIDEWAYS_STDDEV_SHARE = 0.02
"""Of the speed. The rear axle is taken not to slip."""
GAP_STDDEV_M_S, GAP_STDDEV_RAD_S = 1.0, 0.2
UNMEASURED_VARIANCE, LEAST_VARIANCE = 1e6, 1e-8
PLANAR_AXES = 0, 1, 5
"""x, y and yaw, among the six of a ROS covariance."""
UNMEASURED = np.diag([UNMEASURED_VARIANCE] * 6).ravel().tolist()

Variances = tuple[float, float, float]
"""Of the forward speed, the sideways speed and the yaw rate."""


class DeadReckoning:
    def __init__(self) -> None:
        self._pose = Pose()
        self._covariance = LEAST_VARIANCE * np.eye(3)
        self._last: Motion | None = None

    def advance(self, motion: Motion, elapsed: float) -> Fields | None:
        """A nav_msgs/Odometry, if the motion is valid. In a gap the last one goes on, in doubt."""
        if motion.valid:
            self._last = motion
            self._move(motion, elapsed)
            return self._fields(motion)
        if self._last:
            speed_stddev = abs(self._last.speed) + GAP_STDDEV_M_S
            self._move(
                replace(self._last, speed_stddev=speed_stddev, yaw_rate_stddev=GAP_STDDEV_RAD_S), elapsed
            )
        return None

    def _move(self, motion: Motion, elapsed: float) -> None:
        step, (x, y, yaw) = motion.travel(elapsed), self._pose
        cos, sin = math.cos(yaw), math.sin(yaw)
        along_x, along_y = cos * step.x - sin * step.y, sin * step.x + cos * step.y
        swing = np.array([[1, 0, -along_y], [0, 1, along_x], [0, 0, 1.0]])
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1.0]])
        growth = (turn * _variances(motion)) @ turn.T * (CORRELATION_S * elapsed)
        self._covariance = swing @ self._covariance @ swing.T + growth
        self._pose = Pose(x + along_x, y + along_y, yaw + step.yaw)

    def _fields(self, motion: Motion) -> Fields:
        x, y, yaw = self._pose
        pose = {"position": {"x": x, "y": y}, "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}}
        twist = {"linear": {"x": motion.speed}, "angular": {"z": motion.yaw_rate}}
        forward, sideways, turning = _variances(motion)
        twist_covariance = [[forward, 0.0, 0.0], [0.0, sideways, 0.0], [0.0, 0.0, turning]]
        return {
            "header": {"frame_id": WORLD_FRAME},
            "child_frame_id": None,
            "pose": {"pose": pose, "covariance": _in_six_axes(self._covariance.tolist())},
            "twist": {"twist": twist, "covariance": _in_six_axes(twist_covariance)},
        }


def _variances(motion: Motion) -> Variances:
    forward = motion.speed_stddev**2 + LEAST_VARIANCE
    return (
        forward,
        forward + (SIDEWAYS_STDDEV_SHARE * motion.speed) ** 2,
        motion.yaw_rate_stddev**2 + LEAST_VARIANCE,
    )


def _in_six_axes(planar: list[list[float]]) -> list[float]:
    covariance: list[float] = UNMEASURED.copy()
    for row, values in zip(PLANAR_AXES, planar, strict=True):
        for column, value in zip(PLANAR_AXES, values, strict=True):
            covariance[6 * row + column] = value
    return covariance

"""The vehicle's motion, as the road users' filters take it."""

import math

from lane_core.camera import Camera
from lane_core.motion.estimate import Motion, Movement

CAMERA_SPEED_SMOOTHING_S = 0.2
ACCELERATION_SMOOTHING_S = 0.3
STEERING_MEMORY_S = 1.0


class OwnMotion:
    """While it is not valid, the speeds are zero: the filters then follow relative motion alone."""

    def __init__(self) -> None:
        self.valid = False
        self.speed = self.yaw_rate = self.speed_stddev = self.acceleration = 0.0
        self.speed_change = 0.0
        """Since the frame before, less the noise that would pass into every closing speed."""
        self.pitch_change: float | None = None
        self.yaw_rate_change = 0.0
        """By how much the yaw rate differs from that of the last second: the steering is being moved."""
        self._smooth_yaw_rate = self._smooth_speed = 0.0

    def update(self, movement: Movement, elapsed: float) -> None:
        motion, self.pitch_change = movement.motion, movement.pitch_change
        if motion.valid and self.valid:
            gain = 1.0 if motion.source == "odometry" else -math.expm1(-elapsed / CAMERA_SPEED_SMOOTHING_S)
            self.speed_change = gain * (motion.speed - self._smooth_speed)
            self._smooth_speed += self.speed_change
        else:
            self.speed_change, self._smooth_speed = 0.0, motion.speed
            self._smooth_yaw_rate = motion.yaw_rate if motion.valid else 0.0
        gain = -math.expm1(-elapsed / ACCELERATION_SMOOTHING_S)
        self.acceleration += gain * (self.speed_change / elapsed - self.acceleration)
        known = motion if motion.valid else Motion()
        self.valid, self.speed, self.yaw_rate = known.valid, known.speed, known.yaw_rate
        self.speed_stddev = known.speed_stddev
        self.yaw_rate_change = self.yaw_rate - self._smooth_yaw_rate
        self._smooth_yaw_rate += -math.expm1(-elapsed / STEERING_MEMORY_S) * self.yaw_rate_change

    def picture_shift(self, camera: Camera | None, elapsed: float) -> tuple[float, float]:
        """Pixels by which the camera's turning has moved what is far off since the frame before."""
        if camera is None:
            return 0.0, 0.0
        return camera.intrinsics.fx * self.yaw_rate * elapsed, -camera.intrinsics.fy * (
            self.pitch_change or 0.0
        )

"""Speed and yaw rate over time: what smooths the measured steps, refuses impossible ones and bridges gaps."""

import math
from typing import NamedTuple

from lane_core.motion.estimate import Motion

GATE_DEVIATIONS, SURPRISING_DEVIATIONS = 4.0, 2.0
USUAL_ACCELERATION_M_S2, GREATEST_ACCELERATION_M_S2 = 1.5, 10.0
USUAL_YAW_ACCELERATION, GREATEST_YAW_ACCELERATION = 0.5, 1.5
"""rad/s², for a camera as high as a car's. Smaller vehicles turn more sharply."""
CAR_CAMERA_HEIGHT_M = 1.5
LONGEST_BRIDGE_S = 0.35
STANDING_HEIGHTS_S, STANDING_RAD_S, STANDING_DEVIATIONS = 0.04, 0.01, 2.5
VAGUEST_STANDSTILL = 3.0
"""A speed that is within its noise of zero reads as zero, up to this many times the standing speed."""
SCALE_STDDEV = 0.025
"""Of the speed: what no filtering removes, as the road's crown and the suspension change the height."""
TURN_SCALE_STDDEV = 0.01
"""Of the yaw rate, since no calibration is exact."""


class Measurement(NamedTuple):
    value: float
    stddev: float


class RateFilter:
    """A Kalman filter for a speed or a yaw rate, whose trend drifts."""

    def __init__(self, first: Measurement, usual_change: float, greatest_change: float) -> None:
        """The changes are per second: what is usual, and what the vehicle can do at most."""
        self.value, self.trend = first.value, 0.0
        self._usual_change, self._greatest_change = usual_change, greatest_change
        self._variance, self._covariance, self._trend_variance = first.stddev**2, 0.0, usual_change**2
        self.age = 0.0
        """Seconds since the last measurement."""

    @property
    def stddev(self) -> float:
        return math.sqrt(self._variance)

    def predict(self, seconds: float) -> None:
        drift = self._usual_change**2 * seconds
        self.value += self.trend * seconds
        self._variance += seconds * (2 * self._covariance + seconds * (self._trend_variance + drift / 3))
        self._covariance += seconds * (self._trend_variance + drift / 2)
        self._trend_variance += drift
        self.age += seconds

    def correct(self, measured: Measurement) -> bool:
        """Unless the vehicle cannot have got from the last measurement to this one."""
        error, variance = measured.value - self.value, measured.stddev**2
        slack = GATE_DEVIATIONS * math.sqrt(variance + self._variance)
        if not abs(error) <= self._greatest_change * self.age + slack:
            return False
        # A surprise is a sudden change, such as the brakes going on, which must be followed at once.
        self._variance = max(self._variance, (error / SURPRISING_DEVIATIONS) ** 2 - variance)
        total = self._variance + variance
        gain, trend_gain = self._variance / total, self._covariance / total
        self.value += gain * error
        self.trend += trend_gain * error
        self._trend_variance -= trend_gain * self._covariance
        self._variance *= 1 - gain
        self._covariance *= 1 - gain
        self.age = 0.0
        return True


class Rates:
    def __init__(self, speed: Measurement, yaw_rate: Measurement, camera_height: float) -> None:
        agility = max(CAR_CAMERA_HEIGHT_M / camera_height, 1.0)
        self.speed = RateFilter(speed, USUAL_ACCELERATION_M_S2, GREATEST_ACCELERATION_M_S2)
        self.yaw_rate = RateFilter(
            yaw_rate, USUAL_YAW_ACCELERATION * agility, GREATEST_YAW_ACCELERATION * agility
        )
        self._standing_speed = STANDING_HEIGHTS_S * camera_height

    @property
    def are_stale(self) -> bool:
        return max(self.speed.age, self.yaw_rate.age) > LONGEST_BRIDGE_S

    def predict(self, seconds: float) -> None:
        self.speed.predict(seconds)
        self.yaw_rate.predict(seconds)

    def correct_speed(self, mean: Measurement, lag: float) -> bool:
        """`mean` is over a stretch of time whose middle lies `lag` seconds before that of the last frame."""
        is_still = abs(mean.value) + mean.stddev < self._standing_speed
        if not self.speed.correct(
            Measurement(mean.value + (0 if is_still else self.speed.trend * lag), mean.stddev)
        ):
            return False
        if is_still:  # Braking ends at a standstill, and does not go on into reverse.
            self.speed.value, self.speed.trend = mean.value, 0.0
        return True

    @property
    def motion(self) -> Motion:
        speed, yaw_rate = self.speed, self.yaw_rate
        margin = min(STANDING_DEVIATIONS * speed.stddev, VAGUEST_STANDSTILL * self._standing_speed)
        stands = abs(speed.value) < max(self._standing_speed, margin)
        turns = abs(yaw_rate.value) > max(STANDING_RAD_S, STANDING_DEVIATIONS * yaw_rate.stddev)
        return Motion(
            valid=True,
            speed=0.0 if stands else float(speed.value),
            yaw_rate=0.0 if stands and not turns else float(yaw_rate.value),
            speed_stddev=math.hypot(speed.stddev, speed.value * (1 if stands else SCALE_STDDEV)),
            yaw_rate_stddev=math.hypot(yaw_rate.stddev, yaw_rate.value * TURN_SCALE_STDDEV),
        )

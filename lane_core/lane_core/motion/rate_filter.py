"""A Kalman filter for a speed or a yaw rate, whose own rate of change drifts."""

import math

GATE_DEVIATIONS = 4.0


class RateFilter:
    def __init__(self, value: float, stddev: float, usual_change: float, greatest_change: float) -> None:
        """The changes are per second: what is usual within a second, and what the vehicle can do at most."""
        self.value, self.trend = value, 0.0
        self._usual_change, self._greatest_change = usual_change, greatest_change
        self._variance, self._covariance, self._trend_variance = stddev**2, 0.0, usual_change**2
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

    def admits(self, measured: float, stddev: float) -> bool:
        """Whether the vehicle can have got from the last measurement to this one."""
        slack = GATE_DEVIATIONS * math.hypot(stddev, self.stddev)
        return abs(measured - self.value) <= self._greatest_change * self.age + slack

    def correct(self, measured: float, stddev: float) -> None:
        error = measured - self.value
        # A surprise is a sudden change of trend, such as the brakes going on, which must be followed at once.
        surprise = max(error**2 / 4 - self._variance - stddev**2, 0.0)
        self._variance += surprise
        total = self._variance + stddev**2
        gain, trend_gain = self._variance / total, self._covariance / total
        self.value += gain * error
        self.trend += trend_gain * error
        self._trend_variance -= trend_gain * self._covariance
        self._variance *= 1 - gain
        self._covariance *= 1 - gain
        self.age = 0.0

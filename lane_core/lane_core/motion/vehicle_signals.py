"""What the vehicle reports of itself, met with the camera's frames by their stamps."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from lane_core.motion.estimate import Odometry
from lane_core.pictures import Received
from lane_core.pipeline import LONGEST_PAUSE_S, SAME_STAMP_S

ODOMETRY_TOPIC, ODOMETRY_TYPE = "odom", "nav_msgs/msg/Odometry"
INDICATOR_TOPIC, INDICATOR_TYPE = "indicator", "std_msgs/msg/Int8"

STALE_S = 0.3
"""A frame further than this from every sample has no odometry."""
OTHER_CLOCK_S = 2.0
"""No transport explains a larger difference between the stamps of messages that arrive together."""
MOST_SAMPLES = 4096
"""At 1 kHz, twice the longest interval between frames."""
CLEARLY_MOVING_M_S = 0.2

_STAMP = attrgetter("stamp")


class _Sample(NamedTuple):
    stamp: float
    speed: float
    yaw_rate: float
    problem: str


class VehicleSignals:
    """Give it messages as they come, from rclpy or from a bag, and ask it once for each frame."""

    def __init__(self) -> None:
        self.indicator = 0
        """It holds until the next message, since a switch may be published only when it moves."""
        self.problem = ""
        """Why the last frame got no odometry, if any has ever come."""
        self._samples: deque[_Sample] = deque()
        self._position: tuple[float, tuple[float, float]] | None = None
        """The last message's stamp, and the place that it gave."""
        self._frame_stamp: float | None = None
        self._has_news = False
        self._clock_difference = 0.0

    def add_indicator(self, message: Any) -> None:
        self.indicator = int(np.sign(message.data))

    def add_odometry(self, message: Any, recorded_ns: int = 0) -> None:
        stamp, twist = Received(message, recorded_ns).stamp_ns / 1e9, message.twist.twist
        speed, yaw_rate, problem = twist.linear.x, twist.angular.z, ""
        pose_moves = self._pose_moves(stamp, message.pose.pose.position)
        if not (math.isfinite(speed) and math.isfinite(yaw_rate)):
            problem = "the odometry is not finite"
        elif pose_moves and speed == yaw_rate == 0:  # As from the many localisers that give only a pose.
            problem = "the odometry's pose moves, but its twist is zero"
        samples = self._samples
        if samples and stamp < samples[-1].stamp - OTHER_CLOCK_S:  # Its clock has started again.
            samples.clear()
        insort(samples, _Sample(stamp, speed, yaw_rate, problem), key=_STAMP)
        if len(samples) > MOST_SAMPLES:
            samples.popleft()
        self._has_news = True

    def odometry_until(self, stamp: float) -> Odometry | None:
        """The mean from the last frame to this one. None leaves the motion to the camera."""
        start, self._frame_stamp = self._frame_stamp, stamp
        if start is None or not SAME_STAMP_S < stamp - start <= LONGEST_PAUSE_S:
            start = stamp
        if not self._samples:
            return None
        if self._has_news:
            self._has_news, self._clock_difference = False, self._samples[-1].stamp - stamp
        samples = self._samples_over(start, stamp)
        if not any(abs(sample.stamp - stamp) <= STALE_S for sample in samples):
            self.problem = self._why_stale()
            return None
        self.problem = next((sample.problem for sample in samples if sample.problem), "")
        return None if self.problem else _mean(samples, start, stamp)

    def _samples_over(self, start: float, end: float) -> list[_Sample]:
        """Those in the interval, and the one on either side of it unless that is stale."""
        first = max(bisect_right(self._samples, start, key=_STAMP) - 1, 0)
        last = min(bisect_left(self._samples, end, key=_STAMP), len(self._samples) - 1)
        around = (self._samples[index] for index in range(min(first, last), max(first, last) + 1))
        return [sample for sample in around if start - STALE_S <= sample.stamp <= end + STALE_S]

    def _why_stale(self) -> str:
        if abs(self._clock_difference) > OTHER_CLOCK_S:
            return "the odometry's stamps are from another clock than the images'"
        return f"no odometry is stamped within {STALE_S:g} s of the image"

    def _pose_moves(self, stamp: float, position: Any) -> bool:
        earlier, self._position = self._position, (stamp, (position.x, position.y))
        if earlier is None or stamp <= earlier[0]:
            return False
        return math.dist(earlier[1], self._position[1]) > CLEARLY_MOVING_M_S * (stamp - earlier[0])


def _mean(samples: list[_Sample], start: float, end: float) -> Odometry:
    """Of straight lines between the samples, with the first and the last held."""
    stamps, speeds, yaw_rates = np.array([(s.stamp - start, s.speed, s.yaw_rate) for s in samples]).T
    span = end - start
    knots = np.concatenate([[0.0], stamps[(stamps > 0) & (stamps < span)], [span]])
    middles, weights = (knots[:-1] + knots[1:]) / 2, np.diff(knots) if span else None
    speed, yaw_rate = (
        np.average(np.interp(middles, stamps, v), weights=weights) for v in (speeds, yaw_rates)
    )
    return Odometry(float(speed), float(yaw_rate))

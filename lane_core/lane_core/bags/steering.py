"""The steering recorded in a bag, as road wheel angles."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.bags.frames import stamp_ns
from lane_core.bags.reader import Bag, choose_topic
from lane_core.vehicle import CAR

STEERING_TYPES = (
    "ackermann_msgs/msg/AckermannDrive",
    "ackermann_msgs/msg/AckermannDriveStamped",
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "lane_msgs/msg/SteeringCommand",
)
SLOWEST_M_S = 0.05
"""Below this speed a yaw rate says nothing about the wheels."""


class RecordedSteering(NamedTuple):
    """In order of time."""

    topic: str
    stamps: Array
    angles: Array
    """Radians, left positive."""
    speeds: Array
    """NaN where the recording has none."""


def recorded_steering(
    bag: Bag, topic: str | None = None, wheelbase: float = CAR.wheelbase
) -> RecordedSteering:
    """From `topic`, or the only topic that holds steering. `wheelbase` turns a Twist into an angle."""
    topic = choose_topic(bag, bag.topics_of(*STEERING_TYPES), topic, "steering", "--steering-topic")
    values = array("d")
    for record, message in bag.messages([topic]):
        values.extend((stamp_ns(record, message) / 1e9, *_angle_and_speed(message, wheelbase)))
    rows = np.reshape(values, (-1, 3))
    rows = rows[np.isfinite(rows[:, 1])]
    return RecordedSteering(topic, *rows[np.argsort(rows[:, 0], kind="stable")].T)


def _angle_and_speed(message: Any, wheelbase: float) -> tuple[float, float]:
    command = getattr(message, "drive", getattr(message, "twist", message))
    if hasattr(command, "steering_angle"):
        return command.steering_angle, command.speed
    speed = command.linear.x
    return math.atan(wheelbase * command.angular.z / speed) if abs(speed) >= SLOWEST_M_S else math.nan, speed

"""A command in each vehicle interface's signs and units."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from lane_core.pipeline import Fields
from steering_control.control.command import Command

OutputName: TypeAlias = Literal["twist", "twist_stamped", "ackermann", "ackermann_stamped", "carla"]


class Output(NamedTuple):
    topic: str
    message_type: str
    fields: Callable[[Command], Fields]
    """Less the header."""


def twist(command: Command) -> Fields:
    """`angular.z` is a yaw rate, so it is zero at a standstill: Gazebo would take any other for full lock."""
    return {"linear": {"x": command.speed}, "angular": {"z": command.speed * command.curvature}}


def ackermann(command: Command) -> Fields:
    """The steering rate stays zero, "as fast as possible": the envelope has limited it already."""
    return {
        "steering_angle": command.steering_angle,
        "speed": command.speed,
        "acceleration": command.acceleration,
    }


STATELESS_OUTPUTS = {
    "twist": Output("cmd_vel", "geometry_msgs/msg/Twist", twist),
    "twist_stamped": Output("cmd_vel", "geometry_msgs/msg/TwistStamped", lambda c: {"twist": twist(c)}),
    "ackermann": Output("ackermann_cmd", "ackermann_msgs/msg/AckermannDrive", ackermann),
    "ackermann_stamped": Output(
        "ackermann_cmd", "ackermann_msgs/msg/AckermannDriveStamped", lambda c: {"drive": ackermann(c)}
    ),
}

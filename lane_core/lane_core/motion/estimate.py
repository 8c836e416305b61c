"""The one estimate of the vehicle's motion, which tracking, calibration, warnings and control all use."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from lane_core.pose import Pose

MOTION_TOPIC, VISUAL_ODOMETRY_TOPIC = "motion", "visual_odometry"
MOTION_TOPICS = {MOTION_TOPIC: "lane_msgs/msg/Motion", VISUAL_ODOMETRY_TOPIC: "nav_msgs/msg/Odometry"}


class Odometry(NamedTuple):
    """What the vehicle itself reports."""

    speed: float
    yaw_rate: float


@dataclass(frozen=True)
class Motion:
    """lane_msgs/Motion as plain data: the mean since the frame before. It means nothing unless `valid`."""

    valid: bool = False
    speed: float = 0.0
    """m/s, forward positive. Exactly zero at a standstill."""
    yaw_rate: float = 0.0
    """rad/s, left positive."""
    source: Literal["odometry", "camera"] = "camera"
    speed_stddev: float = 0.0
    yaw_rate_stddev: float = 0.0
    problem: str = ""
    """Why it is not valid."""

    def travel(self, seconds: float) -> Pose:
        """Where the vehicle gets to along its arc, in the frame that it starts from."""
        turn, distance = self.yaw_rate * seconds, self.speed * seconds
        return Pose(distance * math.cos(turn / 2), distance * math.sin(turn / 2), turn)


class MountSample(NamedTuple):
    """The camera's pitch and yaw in radians, as one frame suggests them; None where it does not."""

    pitch: float | None = None
    yaw: float | None = None


@dataclass(frozen=True)
class Movement:
    """All that one frame tells of motion: the vehicle's, and that of the camera itself."""

    motion: Motion = Motion()
    pitch_change: float | None = None
    """Radians by which the camera has turned downward since the frame before, if the pictures show it."""
    direction_of_travel: MountSample = field(default_factory=MountSample)
    """The mount under which the vehicle would have moved straight ahead and level."""
    visual_odometry: dict[str, Any] | None = None
    """A nav_msgs/Odometry from the camera alone, whatever the source of `motion`, if the camera can tell."""

    def messages(self) -> dict[str, dict[str, Any]]:
        """For each of MOTION_TOPICS that there is something to say on."""
        messages = {MOTION_TOPIC: asdict(self.motion)}
        if self.visual_odometry:
            messages[VISUAL_ODOMETRY_TOPIC] = self.visual_odometry
        return messages

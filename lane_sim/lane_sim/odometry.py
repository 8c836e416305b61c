"""A simulated vehicle's pose and motion as a nav_msgs/Odometry, for topics and bags alike."""

import math

from lane_core.pipeline import Fields
from lane_core.pose import Pose
from lane_core.static_frames import GROUND_FRAME, WORLD_FRAME


def odometry_fields(pose: Pose, speed: float, yaw_rate: float) -> Fields:
    """The header has no stamp."""
    orientation = {"z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)}
    return {
        "header": {"frame_id": WORLD_FRAME},
        "child_frame_id": GROUND_FRAME,
        "pose": {"pose": {"position": {"x": pose.x, "y": pose.y}, "orientation": orientation}},
        "twist": {"twist": {"linear": {"x": speed}, "angular": {"z": yaw_rate}}},
    }

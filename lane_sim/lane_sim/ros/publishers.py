"""What a simulated vehicle tells ROS: its camera's frames and its pose."""

import math
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from lane_core.arrays import Image as Pixels
from lane_core.camera import Intrinsics
from lane_core.image_messages import camera_info_fields, image_fields
from lane_core.pose import Pose
from lane_core.ros.camera_input import IMAGE_TOPIC, INFO_TOPIC
from lane_core.ros.managed_node import ManagedNode
from lane_core.ros.messages import to_message, to_stamp
from lane_core.static_frames import CAMERA_FRAME, GROUND_FRAME

WORLD_FRAME = "odom"
TRUE_ODOMETRY_TOPIC, ODOMETRY_TOPIC = "truth/odometry", "odom"


def camera_frame(namespace: str) -> str:
    """/tf_static is shared by all namespaces, so each simulated camera needs a name of its own."""
    return f"{namespace}/{CAMERA_FRAME}".lstrip("/")


class CameraPublisher:
    def __init__(self, node: ManagedNode[Any], lens: Intrinsics) -> None:
        self._frame = camera_frame(node.get_namespace())
        self._info = to_message(CameraInfo, camera_info_fields(lens))
        self._images = node.keep(node.create_publisher(Image, IMAGE_TOPIC, 1))
        self._infos = node.keep(node.create_publisher(CameraInfo, INFO_TOPIC, 1))

    def publish(self, image: Pixels, time: float) -> None:
        self._info.header.stamp, self._info.header.frame_id = to_stamp(time), self._frame
        self._infos.publish(self._info)
        self._images.publish(to_message(Image, {**image_fields(image), "header": self._info.header}))


def odometry_message(pose: Pose, speed: float, yaw_rate: float, time: float) -> Odometry:
    orientation = {"z": math.sin(pose.yaw / 2), "w": math.cos(pose.yaw / 2)}
    fields = {
        "header": {"stamp": to_stamp(time), "frame_id": WORLD_FRAME},
        "child_frame_id": GROUND_FRAME,
        "pose": {"pose": {"position": {"x": pose.x, "y": pose.y}, "orientation": orientation}},
        "twist": {"twist": {"linear": {"x": speed}, "angular": {"z": yaw_rate}}},
    }
    return to_message(Odometry, fields)

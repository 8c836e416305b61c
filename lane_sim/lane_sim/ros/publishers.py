"""What a simulated vehicle tells ROS: its camera's frames and its pose."""

from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from lane_core.arrays import Image as Pixels
from lane_core.camera import Intrinsics
from lane_core.image_messages import camera_info_fields, image_fields
from lane_core.pipeline import with_header
from lane_core.pose import Pose
from lane_core.ros.camera_input import IMAGE_TOPIC, INFO_TOPIC
from lane_core.ros.managed_node import ManagedNode
from lane_core.ros.messages import to_message, to_stamp
from lane_core.static_frames import CAMERA_FRAME
from lane_sim.odometry import odometry_fields

TRUE_ODOMETRY_TOPIC = "truth/odometry"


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
    fields = with_header(odometry_fields(pose, speed, yaw_rate), {"stamp": to_stamp(time)})
    return to_message(Odometry, fields)

"""A node's camera topics: which to subscribe to, and why nothing comes."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from lane_core import arrays
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, decode_image
from lane_core.ros.subscriptions import MatchingSubscription, Reliability

IMAGE_TOPIC = "camera/image_raw"
INFO_TOPIC = "camera/camera_info"
COMPRESSED = "/compressed"


class ImageInput:
    """Follows image_transport's names, and takes the other transport when only that one is published."""

    def __init__(
        self, node: Node, callback: Callable[[Any], None], compressed: bool, reliability: Reliability
    ) -> None:
        self._node, self._callback, self._reliability = node, callback, reliability
        topic = node.resolve_topic_name(IMAGE_TOPIC)
        raw = topic.removesuffix(COMPRESSED)
        self._topics = [raw, raw + COMPRESSED]
        if compressed or topic != raw:
            self._topics.reverse()
        self._subscription = self._subscribe(self._best_topic() or self._topics[0])

    def decode(self, message: Any) -> arrays.Image:
        """The picture of the message that the callback was just given. Raises LanewayError for a bad one."""
        return decode_image(message)

    def follow_publishers(self) -> None:
        topic = self._best_topic()
        if topic == self._subscription.topic:
            self._subscription.match()
        elif topic:
            self.close()
            self._subscription = self._subscribe(topic)

    def likely_cause_of_silence(self) -> str:
        topic = self._subscription.topic
        types = {found.topic_type for found in self._node.get_publishers_info_by_topic(topic)}
        if types - {COMPRESSED_IMAGE_TYPE if topic.endswith(COMPRESSED) else IMAGE_TYPE}:
            return (
                f"{topic} carries {', '.join(sorted(types))}: give an Image topic, or a CompressedImage "
                f"topic whose name ends in {COMPRESSED}"
            )
        if types and self._reliability != "auto":
            return f"nothing arrives on {topic}: its publisher may not suit `reliability`, so try auto"
        if types:
            return (
                f"nothing arrives on {topic}: the camera has stopped, or its images are large and its "
                "driver needs the large-image DDS profile"
            )
        if cameras := self._other_cameras():
            return f"nobody publishes {topic}; there are images on {', '.join(cameras)}"
        return f"nobody publishes {topic} or any other image: start the camera, and check ROS_DOMAIN_ID"

    def close(self) -> None:
        self._subscription.close()

    def _best_topic(self) -> str | None:
        return next(filter(self._node.count_publishers, self._topics), None)

    def _subscribe(self, topic: str) -> MatchingSubscription:
        kind = CompressedImage if topic.endswith(COMPRESSED) else Image
        return MatchingSubscription(self._node, kind, topic, self._callback, self._reliability)

    def _other_cameras(self) -> list[str]:
        return sorted(
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if {IMAGE_TYPE, COMPRESSED_IMAGE_TYPE} & set(types)
            and not topic.endswith("/overlay")
            and self._node.count_publishers(topic)
        )

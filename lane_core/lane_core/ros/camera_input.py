"""A node's camera topics: which to subscribe to, their newest picture, and why nothing comes."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from lane_core.arrays import Image
from lane_core.camera_stream import CameraStream
from lane_core.camera_topics import TRANSPORTS, raw_topic
from lane_core.errors import LanewayError
from lane_core.image_messages import CAMERA_TYPES, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE
from lane_core.ros.messages import message_type
from lane_core.ros.subscriptions import MatchingSubscription, Reliability

IMAGE_TOPIC = "camera/image_raw"
INFO_TOPIC = "camera/camera_info"
COMPRESSED = "/compressed"
PACKET_QUEUE = 60
"""Video needs every packet, even those that come while a frame is worked on: 2 s of them at 30 Hz."""


class ImageInput:
    """Follows image_transport's names, and takes another transport when only that one is published.

    The callback gets the message of the newest picture. Those that it was too slow for are passed over.
    """

    def __init__(
        self, node: Node, callback: Callable[[Any], None], compressed: bool, reliability: Reliability
    ) -> None:
        self._node, self._callback, self._reliability = node, callback, reliability
        topic = node.resolve_topic_name(IMAGE_TOPIC)
        raw = raw_topic(topic)
        preferred = raw + COMPRESSED if compressed and topic == raw else topic
        self._topics = list(dict.fromkeys([preferred, raw, *(raw + suffix for suffix in TRANSPORTS)]))
        self._newest: tuple[Any, Callable[[], Image]] | None = None
        usual_type = COMPRESSED_IMAGE_TYPE if preferred != raw else IMAGE_TYPE
        self._subscribe(*self._best_offer() or (preferred, usual_type))

    def decode(self, message: Any) -> Image:
        """The picture of the message that the callback was just given. Raises LanewayError for a bad one."""
        assert self._newest and message is self._newest[0], "only the newest picture is kept"
        return self._newest[1]()

    def follow_publishers(self) -> None:
        offer = self._best_offer()
        if offer == (self._subscription.topic, self._type):
            self._subscription.match()
        elif offer:
            self.close()
            self._subscribe(*offer)

    def likely_cause_of_silence(self) -> str:
        if (offers := self._offers()) and not self._best_offer():
            topic, kind = offers[0]
            return f"{topic} carries {kind}: {_problem_with(kind)}"
        topic = self._subscription.topic
        if not offers:
            if cameras := self._other_cameras():
                return f"nobody publishes {topic}; there are images on {', '.join(cameras)}"
            return f"nobody publishes {topic} or any other image: start the camera, and check ROS_DOMAIN_ID"
        if self._stream.awaits_key_frame:
            return f"the video on {topic} has sent no key frame with parameter sets: have it repeat them"
        if self._reliability != "auto":
            return f"nothing arrives on {topic}: its publisher may not suit `reliability`, so try auto"
        return (
            f"nothing arrives on {topic}: the camera has stopped, or its images are large and its "
            "driver needs the large-image DDS profile"
        )

    def close(self) -> None:
        self._subscription.close()

    def _on_message(self, message: Any) -> None:
        messages = [message] if self._type == IMAGE_TYPE else [message, *self._subscription.take_waiting()]
        if len(messages) >= PACKET_QUEUE:
            self._stream.note_loss()
        newest = None
        for queued in messages:
            for picture in self._stream.add(queued):
                newest = picture
        if newest:
            self._newest = _with_header(newest.received.message), newest.decode
            self._callback(self._newest[0])

    def _best_offer(self) -> tuple[str, str] | None:
        return next(((topic, kind) for topic, kind in self._offers() if not _problem_with(kind)), None)

    def _offers(self) -> list[tuple[str, str]]:
        """The camera's published topics with their types, the preferred one first."""
        offers = []
        for topic in self._topics:
            types = {found.topic_type for found in self._node.get_publishers_info_by_topic(topic)}
            offers += [(topic, kind) for kind in sorted(types)]
        return offers

    def _subscribe(self, topic: str, kind: str) -> None:
        self._type, self._stream = kind, CameraStream()
        depth = 1 if kind == IMAGE_TYPE else PACKET_QUEUE  # Only its messages tell if a topic is video.
        self._subscription = MatchingSubscription(
            self._node, message_type(kind), topic, self._on_message, self._reliability, depth
        )

    def _other_cameras(self) -> list[str]:
        return sorted(
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if set(CAMERA_TYPES) & set(types)
            and not topic.endswith("/overlay")
            and self._node.count_publishers(topic)
        )


def _problem_with(kind: str) -> str:
    """Why a topic of this type cannot be read; empty if it can."""
    if kind not in CAMERA_TYPES:
        return "give an Image, CompressedImage, CompressedVideo or FFMPEGPacket topic"
    try:
        message_type(kind)
    except LanewayError as error:
        return str(error)
    return ""


def _with_header(message: Any) -> Any:
    """Foxglove's CompressedVideo has none, so a message that has one stands in for it."""
    if hasattr(message, "header"):
        return message
    header = Header(stamp=message.timestamp, frame_id=message.frame_id)
    return CompressedImage(header=header, format=message.format)

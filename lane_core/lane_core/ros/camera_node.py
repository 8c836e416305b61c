"""The node that every pipeline stands on: the newest frame in, its results out under the frame's stamp."""

import time
from typing import Any, TypeVar

from pydantic import Field
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from lane_core.camera import Mount
from lane_core.camera_health import PictureCheck
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.camera_topics import HEALTH_TOPIC
from lane_core.errors import LanewayError
from lane_core.image_messages import image_fields
from lane_core.markers import marker_array_fields
from lane_core.pipeline import PAUSED, Fields, Frame, Pipeline, Result, with_header
from lane_core.ros.camera_input import INFO_TOPIC, ImageInput
from lane_core.ros.managed_node import Health, ManagedNode, describe
from lane_core.ros.messages import message_type, seconds, to_message
from lane_core.ros.subscriptions import LATCHED, MatchingSubscription, Reliability
from lane_core.ros.vehicle_input import VehicleInput
from lane_core.settings import Settings
from lane_core.static_frames import GROUND_FRAME, mount_fields
from lane_core.stream_monitor import StreamMonitor
from lane_msgs.msg import CameraHealth

RESULT_QUEUE = 10
MATCH_PERIOD_S = 0.5
NOTICE_S = 3.0
"""How long diagnostics go on reporting a passing event."""
OPTIONAL_PACKAGES = ("vision_msgs",)
"""A node runs without these messages, and only leaves out their topics."""


class CameraNodeSettings(Settings):
    camera: CameraSettings = CameraSettings()
    ground_frame: str = Field(GROUND_FRAME, description="The frame on the ground that results are given in.")
    compressed: bool = Field(False, description="Prefer the compressed images when both kinds are published.")
    reliability: Reliability = Field(
        "auto", description="Of the image subscription. auto follows the camera's publisher."
    )


C = TypeVar("C", bound=CameraNodeSettings)


class CameraNode(ManagedNode[C]):
    picture_namespace = "~"
    """Where its markers and overlay are published."""

    def create_pipeline(self, settings: C) -> Pipeline:
        raise NotImplementedError

    def configure(self, settings: C) -> None:
        self.rig = CameraRig(settings.camera, settings.ground_frame)
        self.pipeline = self.create_pipeline(settings)
        self._results: dict[str, Publisher] = {}
        self._unpublished: dict[str, str] = {}
        for topic, kind in self.pipeline.topics.items():
            self._advertise(topic, kind)
        self._markers = self.keep(self.create_publisher(MarkerArray, f"{self.picture_namespace}/markers", 1))
        self._overlay = self.keep(self.create_publisher(Image, f"{self.picture_namespace}/overlay", 1))
        self._health = self.keep(self.create_publisher(CameraHealth, HEALTH_TOPIC, RESULT_QUEUE))
        self._mounts = self.keep(self.create_publisher(TFMessage, "/tf_static", LATCHED))

    def activate(self) -> None:
        self.pipeline.reset()
        self._stream = StreamMonitor(time.monotonic())
        self._picture_check = PictureCheck()
        self._encoding = ""
        self._announced_mount: Mount | None = None
        self._failures = 0
        self._failure = self._notice = ""
        self._notice_until = 0.0
        self.keep(self.create_subscription(TFMessage, "/tf_static", self.rig.add_transforms, LATCHED))
        info_topic = self.resolve_topic_name(INFO_TOPIC)
        info = MatchingSubscription(self, CameraInfo, info_topic, self._on_info, accept_latched=True)
        self._images = ImageInput(self, self._on_image, self.settings.compressed, self.settings.reliability)
        self._vehicle = VehicleInput(self)
        self.on_leaving(self._vehicle.close)
        self.on_leaving(info.close)
        self.on_leaving(self._images.close)

        def follow_publishers() -> None:
            info.match()
            self._vehicle.follow_publishers()
            self._images.follow_publishers()

        self.keep(self.create_steady_timer(MATCH_PERIOD_S, follow_publishers))

    def diagnose(self) -> Health:
        now = time.monotonic()
        values = {**self._stream.values(now), "bad frames": str(self._failures)}
        values |= self.pipeline.diagnostics() | self._unpublished
        if self._stream.is_silent(now) or not self._stream.frames:
            return Health("error", f"no images: {self._images.likely_cause_of_silence()}", values)
        if self._failure:
            return Health("error", self._failure, values)
        stuck = "image stamps are zero or repeat: using arrival times" if self._stream.is_stuck else ""
        notice = self._notice if now < self._notice_until else ""
        warning = "; ".join(filter(None, [notice, stuck, self.rig.problem, self._vehicle.signals.problem]))
        return Health("warn", warning, values) if warning else Health(values=values)

    def _advertise(self, topic: str, kind: str) -> None:
        try:
            self._results[topic] = self.keep(self.create_publisher(message_type(kind), topic, RESULT_QUEUE))
        except LanewayError as error:
            if kind.partition("/")[0] not in OPTIONAL_PACKAGES:
                raise
            self._unpublished[f"{topic} topic"] = f"not published: {error}"
            self.get_logger().warning(f"{topic} is not published: {error}")

    def _on_info(self, message: CameraInfo) -> None:
        self.rig.add_camera_info(message)
        self._stream.info_arrived(seconds(message.header.stamp))

    def _on_image(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        self._stream.arrived(stamp, time.monotonic())
        header = {"stamp": message.header.stamp, "frame_id": self.settings.ground_frame}
        try:
            frame = self._frame(message)
            new_encoding = self._follow_encoding(message, frame)
            started = time.perf_counter()
            result = self.pipeline.process(frame)
            work = time.perf_counter() - started
            self._publish(frame, result, header, self.pipeline.interruption or new_encoding)
            self._stream.answered(work, self.get_clock().now().nanoseconds / 1e9 - stamp)
            self._draw(frame, result, header, message.header)
        except Exception as error:  # One frame must never take the node down.
            self._on_failure(error)
        else:
            self._failure = ""

    def _frame(self, message: Any) -> Frame:
        image = self._images.decode(message)
        size = image.shape[1], image.shape[0]
        camera = self.rig.camera(size, message.header.frame_id)
        return self._vehicle.with_signals(Frame(image, self._stream.time, camera=camera))

    def _follow_encoding(self, message: Any, frame: Frame) -> str:
        """A change of encoding is a break in the stream that the pipeline cannot see. Returns it in words."""
        earlier, self._encoding = self._encoding, getattr(message, "encoding", "compressed")
        if earlier in ("", self._encoding):
            return ""
        self.pipeline.forget_tracks()
        height, width = frame.image.shape[:2]
        return f"the images changed to {width}×{height} {self._encoding}"

    def _publish(self, frame: Frame, result: Result, header: Fields, interruption: str) -> None:
        # A pause has been reported as silence already.
        if interruption and interruption != PAUSED:
            self._notify(f"{interruption}: starting afresh")
        if self._health.get_subscription_count():
            health = self._picture_check.health(frame.image, interruption)
            self._health.publish(to_message(CameraHealth, with_header(health._asdict(), header)))
        for topic, fields in result.messages().items():
            publisher = self._results.get(topic)
            if publisher and publisher.get_subscription_count():
                publisher.publish(to_message(publisher.msg_type, with_header(fields, header)))
        if frame.camera and frame.camera.mount != self._announced_mount:
            self._announce_mount(frame.camera.mount)

    def _announce_mount(self, mount: Mount) -> None:
        """rviz draws only in a frame that TF knows, so a mount that did not come from TF goes there."""
        self._announced_mount, given = mount, self.settings.camera
        if given.file or given.mount_values():
            # Not the images' own frame, which other transforms may place already.
            own_frame = f"{self.get_fully_qualified_name().lstrip('/')}/camera"
            fields = mount_fields(mount, own_frame, self.settings.ground_frame)
            self._mounts.publish(to_message(TFMessage, fields))

    def _draw(self, frame: Frame, result: Result, header: Fields, image_header: Header) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(to_message(MarkerArray, marker_array_fields(result.markers(), header)))
        if self._overlay.get_subscription_count():
            overlay = frame.image.copy()
            result.draw(overlay)
            self._overlay.publish(to_message(Image, {**image_fields(overlay), "header": image_header}))

    def _on_failure(self, error: Exception) -> None:
        if not isinstance(error, LanewayError):  # The pipeline may have stopped halfway through an update.
            self.pipeline.reset()
        self._failures += 1
        self._failure = f"skipped a frame: {describe(error)}"
        self._notify(self._failure)

    def _notify(self, notice: str) -> None:
        self._notice, self._notice_until = notice, time.monotonic() + NOTICE_S

"""The node that every pipeline stands on: the newest frame in, its results out under the frame's stamp."""

import time
from typing import Any, TypeVar

from pydantic import Field
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import decode_image, image_fields
from lane_core.markers import marker_array_fields
from lane_core.pipeline import Frame, Pipeline, Result
from lane_core.ros.camera_input import INFO_TOPIC, ImageInput
from lane_core.ros.managed_node import Health, ManagedNode, describe
from lane_core.ros.messages import message_type, seconds, to_message
from lane_core.ros.subscriptions import LATCHED, MatchingSubscription, Reliability
from lane_core.settings import Settings
from lane_core.static_frames import GROUND_FRAME
from lane_core.stream_monitor import StreamMonitor

RESULT_QUEUE = 10
MATCH_PERIOD_S = 0.5
NOTICE_S = 3.0
"""How long diagnostics go on reporting a passing event."""


class CameraNodeSettings(Settings):
    camera: CameraSettings = CameraSettings()
    ground_frame: str = Field(GROUND_FRAME, description="The frame on the ground that results are given in.")
    compressed: bool = Field(False, description="Prefer the compressed images when both kinds are published.")
    reliability: Reliability = Field(
        "auto", description="Of the image subscription. auto follows the camera's publisher."
    )


C = TypeVar("C", bound=CameraNodeSettings)


class CameraNode(ManagedNode[C]):
    def create_pipeline(self, settings: C) -> Pipeline:
        raise NotImplementedError

    def on_result(self, frame: Frame, result: Result, header: Header) -> None:
        """Publish a frame's results. `header` has the frame's own stamp, and the ground frame."""
        for topic, fields in result.messages().items():
            publisher = self._results[topic]
            publisher.publish(to_message(publisher.msg_type, {**fields, "header": header}))

    def on_discontinuity(self, cause: str) -> None:
        """This frame does not follow from the last: time jumped, or the format changed."""
        self._notify(f"{cause}: starting afresh")

    def configure(self, settings: C) -> None:
        self.rig = CameraRig(settings.camera, settings.ground_frame)
        self.pipeline = self.create_pipeline(settings)
        self._results = {
            topic: self.keep(self.create_publisher(message_type(kind), topic, RESULT_QUEUE))
            for topic, kind in self.pipeline.topics.items()
        }
        self._markers = self.keep(self.create_publisher(MarkerArray, "~/markers", 1))
        self._overlay = self.keep(self.create_publisher(Image, "~/overlay", 1))

    def activate(self) -> None:
        self.pipeline.reset()
        self._stream = StreamMonitor(time.monotonic())
        self._encoding = ""
        self._failures = 0
        self._failure = self._notice = ""
        self._notice_until = 0.0
        self.keep(self.create_subscription(TFMessage, "/tf_static", self.rig.add_transforms, LATCHED))
        info_topic = self.resolve_topic_name(INFO_TOPIC)
        info = MatchingSubscription(self, CameraInfo, info_topic, self._on_info, accept_latched=True)
        self._images = ImageInput(self, self._on_image, self.settings.compressed, self.settings.reliability)
        self.on_leaving(info.close)
        self.on_leaving(self._images.close)

        def follow_publishers() -> None:
            info.match()
            self._images.follow_publishers()

        self.keep(self.create_steady_timer(MATCH_PERIOD_S, follow_publishers))

    def diagnose(self) -> Health:
        now = time.monotonic()
        values = {**self._stream.values(now), "bad frames": str(self._failures)}
        values |= self.pipeline.diagnostics()
        if self._stream.is_silent(now) or not self._stream.frames:
            return Health("error", f"no images: {self._images.likely_cause_of_silence()}", values)
        if self._failure:
            return Health("error", self._failure, values)
        stuck = "image stamps are zero or repeat: using arrival times" if self._stream.is_stuck else ""
        warnings = filter(None, [self._notice if now < self._notice_until else "", stuck, self.rig.problem])
        warning = "; ".join(warnings)
        return Health("warn", warning, values) if warning else Health(values=values)

    def _on_info(self, message: CameraInfo) -> None:
        self.rig.add_camera_info(message)
        self._stream.info_arrived(seconds(message.header.stamp))

    def _on_image(self, message: Any) -> None:
        stamp = seconds(message.header.stamp)
        self._stream.arrived(stamp, time.monotonic())
        header = Header(stamp=message.header.stamp, frame_id=self.settings.ground_frame)
        try:
            frame = self._frame(message)
            started = time.perf_counter()
            result = self.pipeline.process(frame)
            work = time.perf_counter() - started
            if self.pipeline.interruption:
                self.on_discontinuity(self.pipeline.interruption)
            self.on_result(frame, result, header)
            self._stream.answered(work, self.get_clock().now().nanoseconds / 1e9 - stamp)
            self._draw(frame, result, header, message.header)
        except Exception as error:  # One frame must never take the node down.
            self._on_failure(error)
        else:
            self._failure = ""

    def _frame(self, message: Any) -> Frame:
        image = decode_image(message)
        size = image.shape[1], image.shape[0]
        encoding = getattr(message, "encoding", "compressed")
        if self._encoding not in ("", encoding):
            self.pipeline.forget_tracks()
            self.on_discontinuity(f"the images changed to {size[0]}×{size[1]} {encoding}")
        self._encoding = encoding
        return Frame(image, self._stream.time, camera=self.rig.camera(size, message.header.frame_id))

    def _draw(self, frame: Frame, result: Result, header: Header, image_header: Header) -> None:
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

"""The steering node: the controller between its topics.

It sees no image and runs no network, so nothing slow shares its thread.
"""

import math
import time
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from nav_msgs.msg import Odometry, Path
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Header
from std_srvs.srv import SetBool, Trigger

from lane_core.camera_health import CameraHealth
from lane_core.camera_topics import HEALTH_TOPIC
from lane_core.lane_state import PATH_TOPIC, LaneState
from lane_core.motion.estimate import MOTION_TOPIC, VISUAL_ODOMETRY_TOPIC, Motion
from lane_core.objects import OBJECTS_TOPIC, TrackedObject
from lane_core.ros.managed_node import Health, ManagedNode
from lane_core.ros.messages import seconds, to_message
from lane_core.ros.process import run_node
from lane_core.ros.subscriptions import MatchingSubscription
from lane_core.ros.vehicle_input import VehicleInput
from lane_core.static_frames import GROUND_FRAME
from lane_msgs import msg
from steering_control.control.command import (
    COMMAND_PERIOD_S,
    COMMAND_TOPIC,
    GATE_TOPIC,
    LAST_WORD_S,
    PREDICTION_TOPIC,
)
from steering_control.control.free_space import Scan
from steering_control.control.publishers import SolePublisher
from steering_control.control.supervisor import GateReport, Supervisor, SupervisorSettings

LANE_TOPIC, TAXIWAY_TOPIC = "lane_state", "taxiway/scene"
GRAPH_PERIOD_S = 0.2
STOP_QUEUE = 10

Plain = TypeVar("Plain", LaneState, Motion)


class SteeringNode(ManagedNode[SupervisorSettings]):
    settings_type = SupervisorSettings
    refuses_unknown_parameters = True

    def configure(self, settings: SupervisorSettings) -> None:
        self._supervisor = Supervisor(settings)
        self._controller = self._supervisor.controller
        self._header = Header(frame_id=GROUND_FRAME)
        self._was_engaged, self._newest_stamp = False, -math.inf
        self._commands = self.keep(self.create_publisher(msg.SteeringCommand, COMMAND_TOPIC, 10))
        self.keep(self.create_service(SetBool, "steering/engage", self._on_engage))
        self.keep(self.create_service(Trigger, "steering/clear", self._on_clear))

    def activate(self) -> None:
        self.keep(self.create_subscription(msg.GateState, GATE_TOPIC, self._on_gate, 1))
        self._listen(msg.CameraHealth, HEALTH_TOPIC, self._on_camera)
        self._listen(msg.Motion, MOTION_TOPIC, self._on_motion)
        self._listen(Odometry, VISUAL_ODOMETRY_TOPIC, self._on_visual_odometry)
        self._listen(msg.MountCalibration, "lane_calibration", self._on_calibration)
        self._listen(Path, PATH_TOPIC, self._on_path)
        self._listen(msg.ObjectArray, OBJECTS_TOPIC, self._on_objects)
        self._listen(LaserScan, "free_space", self._on_free_space)
        self._listen(msg.TaxiwayScene, TAXIWAY_TOPIC, self._on_taxiway)
        self._listen(msg.LaneState, LANE_TOPIC, self._on_lane)
        if self.settings.source == "cnn":
            self._listen(msg.SteeringCommand, PREDICTION_TOPIC, self._on_prediction)
        topics = [LANE_TOPIC, PREDICTION_TOPIC] if self.settings.source == "cnn" else [LANE_TOPIC]
        self._sources = {topic: SolePublisher(self.resolve_topic_name(topic)) for topic in topics}
        self._vehicle = VehicleInput(self)
        stop_topic = self.resolve_topic_name("stop")
        self._stop = MatchingSubscription(
            self, Bool, stop_topic, self._on_stop, depth=STOP_QUEUE, accept_latched=True
        )
        self.on_leaving(self._vehicle.close)
        self.on_leaving(self._stop.close)
        self.keep(self.create_steady_timer(GRAPH_PERIOD_S, self._follow_publishers))
        self._timer = self.keep(self.create_steady_timer(COMMAND_PERIOD_S, self._publish))

    def deactivate(self) -> None:
        self._supervisor.disengage("the steering node was deactivated or shut down")
        self._publish()
        self._commands.wait_for_all_acked(Duration(seconds=LAST_WORD_S))

    def diagnose(self) -> Health:
        supervisor = self._supervisor
        values = {"source": self.settings.source, "engaged": str(supervisor.envelope.engaged)}
        values["watching"] = ", ".join(supervisor.envelope.watched)
        if not supervisor.envelope.engaged:
            refusal = supervisor.reason_not_to_engage(self._now(), time.monotonic())
            outlook = f"cannot engage: {refusal}" if refusal else "ready to engage"
            message = f"stopped ({supervisor.envelope.reason}); {outlook}"
            return Health("error" if refusal else "warn", message, values)
        if supervisor.gate is None:
            return Health("warn", "engaged, but no gate node runs, so nothing reaches the vehicle", values)
        return Health("ok", "engaged", values | {"held back by": self._controller.held_back_by})

    def _listen(self, kind: Any, topic: str, callback: Callable[[Any], None]) -> None:
        self.keep(self.create_subscription(kind, topic, callback, qos_profile_sensor_data))

    def _follow_publishers(self) -> None:
        self._vehicle.follow_publishers()
        self._stop.match()
        self._count_sources()

    def _count_sources(self) -> None:
        for source in self._sources.values():
            found = self.get_publishers_info_by_topic(source.topic)
            problem = source.problem(
                {bytes(each.endpoint_gid): each.node_name for each in found}, time.monotonic()
            )
            self._controller.envelope.veto(source.topic, problem)

    def _on_camera(self, message: Any) -> None:
        health = CameraHealth(message.blank, message.repeated, message.interruption)
        self._controller.hear_camera(health, *self._times(message.header))

    def _on_motion(self, message: Any) -> None:
        self._controller.hear_motion(_plain(Motion, message), *self._times(message.header))

    def _on_visual_odometry(self, message: Any) -> None:
        motion = Motion(True, message.twist.twist.linear.x, message.twist.twist.angular.z, "camera")
        self._controller.hear_motion(motion, *self._times(message.header))

    def _on_calibration(self, message: Any) -> None:
        self._controller.hear_calibration(message.status, self._now())

    def _on_path(self, message: Any) -> None:
        places = [(stamped.pose.position.x, stamped.pose.position.y) for stamped in message.poses]
        self._controller.hear_path(np.array(places))

    def _on_objects(self, message: Any) -> None:
        objects = list(map(TrackedObject.from_message, message.objects)) if message.looking else None
        self._controller.hear_objects(objects, *self._times(message.header))

    def _on_free_space(self, message: Any) -> None:
        scan = Scan(message.angle_min, message.angle_increment, message.range_max, np.array(message.ranges))
        self._controller.hear_free_space(scan, *self._times(message.header))

    def _on_taxiway(self, message: Any) -> None:
        distances = [position.distance for position in message.holding_positions if position.on_route]
        self._controller.hear_holding_positions(distances, *self._times(message.header))

    def _on_lane(self, message: Any) -> None:
        self._sources[LANE_TOPIC].heard_at = time.monotonic()
        if self.settings.source == "follower":
            self._read_vehicle(message.header)
        self._controller.hear_lane(_plain(LaneState, message), *self._times(message.header))
        if self.settings.source == "follower":
            self._answer(message.header)

    def _on_prediction(self, message: Any) -> None:
        self._sources[PREDICTION_TOPIC].heard_at = time.monotonic()
        self._read_vehicle(message.header)
        offer = message.curvature, message.speed, message.reason
        self._controller.hear_prediction(*offer, *self._times(message.header))
        self._answer(message.header)

    def _on_stop(self, message: Any) -> None:
        self._supervisor.hear_stop(message.data)
        if message.data:
            self._publish()

    def _on_gate(self, message: Any) -> None:
        self._supervisor.hear_gate(GateReport(message.token, message.used, message.reason, time.monotonic()))

    def _on_engage(self, request: Any, response: Any) -> Any:
        refusal = ""
        if not request.data:
            self._supervisor.disengage("disengaged on request")
        elif self.is_active:
            self._count_sources()
            refusal = self._supervisor.engage(self._now(), time.monotonic())
        else:
            refusal = "the node is not active"
        if self.is_active:
            self._publish()
        response.success = not refusal
        response.message = refusal or ("engaged" if request.data else "disengaged")
        return response

    def _on_clear(self, request: Any, response: Any) -> Any:
        refusal = self._controller.clear()
        response.success, response.message = not refusal, refusal or "cleared to cross one holding position"
        return response

    def _read_vehicle(self, header: Header) -> None:
        signals, (stamp, now) = self._vehicle.signals, self._times(header)
        self._controller.indicator = signals.indicator
        if odometry := signals.odometry_until(stamp):
            self._controller.hear_motion(Motion(True, *odometry, "odometry"), stamp, now)

    def _answer(self, header: Header) -> None:
        self._header = header
        self._publish()  # Waiting for the timer would add lag to the loop.

    def _publish(self) -> None:
        command = self._supervisor.command(self._now(), time.monotonic())
        self._commands.publish(to_message(msg.SteeringCommand, {**command._asdict(), "header": self._header}))
        self._timer.timer_period_ns = command.period_ns
        if command.engaged and not self._was_engaged:
            self.get_logger().info(f"engaged, with {self.settings.limits_in_force()}")
            if "free space" not in self._controller.envelope.watched:
                self.get_logger().warning("no free space is reported, so it will not brake for what is ahead")
        self._was_engaged = command.engaged

    def _times(self, header: Header) -> tuple[float, float]:
        """A message's stamp, and the time of its arrival."""
        stamp = seconds(header.stamp)
        if self.get_parameter("use_sim_time").value:
            self._newest_stamp = max(self._now(), self._caught_up(stamp))
        return stamp, self._now()

    def _now(self) -> float:
        return self._caught_up(self._newest_stamp)

    def _caught_up(self, stamp: float) -> float:
        """The clock, or this stamp if it is just ahead: simulated time can come later than its frames."""
        clock = self.get_clock().now().nanoseconds / 1e9
        return stamp if 0 < stamp - clock <= self.settings.max_age else clock


def _plain(kind: type[Plain], message: Any) -> Plain:
    return kind(**{field.name: getattr(message, field.name) for field in fields(kind)})


def main() -> None:
    run_node(lambda: SteeringNode("steering"))


if __name__ == "__main__":
    main()

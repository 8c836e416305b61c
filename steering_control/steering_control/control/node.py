"""The steering node: the follower or the network's offer, inside the safety envelope.

It sees no image and runs no network, so nothing slow shares its thread.
"""

import math
import time
from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from lane_core.camera_health import HEALTH_TOPIC, CameraHealth
from lane_core.lane_state import LaneState
from lane_core.ros.managed_node import Health, ManagedNode
from lane_core.ros.messages import seconds, to_message
from lane_core.ros.process import run_node
from lane_core.static_frames import GROUND_FRAME
from lane_msgs import msg
from steering_control.control.command import (
    COMMAND_PERIOD_S,
    COMMAND_TOPIC,
    GATE_TOPIC,
    LAST_WORD_S,
    PREDICTION_TOPIC,
)
from steering_control.control.demand import Demand
from steering_control.control.follower import Follower, FollowerSettings
from steering_control.control.supervisor import GateReport, Supervisor, SupervisorSettings


class SteeringNodeSettings(SupervisorSettings):
    source: Literal["cnn", "follower"] = Field("cnn", description="The network, or a follower of lane_state")
    follower: FollowerSettings = FollowerSettings()


class SteeringNode(ManagedNode[SteeringNodeSettings]):
    settings_type = SteeringNodeSettings
    refuses_unknown_parameters = True

    def configure(self, settings: SteeringNodeSettings) -> None:
        self._follower = Follower(settings.follower, settings.wheelbase)
        self._supervisor = Supervisor(settings)
        self._header = Header(frame_id=GROUND_FRAME)
        self._was_engaged = False
        self._commands = self.keep(self.create_publisher(msg.SteeringCommand, COMMAND_TOPIC, 10))
        self.keep(self.create_service(SetBool, "steering/engage", self._on_engage))

    def activate(self) -> None:
        self.keep(self.create_subscription(msg.GateState, GATE_TOPIC, self._on_gate, 1))
        self._listen(msg.CameraHealth, HEALTH_TOPIC, self._on_camera)
        if self.settings.source == "follower":
            self._listen(msg.LaneState, "lane_state", self._on_lane)
        else:
            self._listen(msg.SteeringCommand, PREDICTION_TOPIC, self._on_prediction)
        self._timer = self.keep(self.create_steady_timer(COMMAND_PERIOD_S, self._publish))

    def deactivate(self) -> None:
        self._supervisor.disengage("the steering node was deactivated or shut down")
        self._publish()
        self._commands.wait_for_all_acked(Duration(seconds=LAST_WORD_S))

    def diagnose(self) -> Health:
        supervisor = self._supervisor
        values = {"source": self.settings.source, "engaged": str(supervisor.envelope.engaged)}
        if not supervisor.envelope.engaged:
            refusal = supervisor.reason_not_to_engage(self._now(), time.monotonic())
            outlook = f"cannot engage: {refusal}" if refusal else "ready to engage"
            message = f"stopped ({supervisor.envelope.reason}); {outlook}"
            return Health("error" if refusal else "warn", message, values)
        if supervisor.gate is None:
            return Health("warn", "engaged, but no gate node runs, so nothing reaches the vehicle", values)
        return Health("ok", "engaged", values)

    def _listen(self, kind: Any, topic: str, callback: Callable[[Any], None]) -> None:
        self.keep(self.create_subscription(kind, topic, callback, qos_profile_sensor_data))

    def _on_camera(self, message: Any) -> None:
        health = CameraHealth(message.blank, message.repeated, message.interruption)
        self._supervisor.hear_camera(health, seconds(message.header.stamp), self._now())

    def _on_prediction(self, message: Any) -> None:
        # An arctangent would hide an infinity from the envelope.
        is_finite = math.isfinite(message.curvature)
        angle = self.settings.steering_angle(message.curvature) if is_finite else math.nan
        self._offer(Demand(angle, message.speed), message.header)

    def _on_lane(self, message: Any) -> None:
        state = LaneState(message.valid, message.lateral_offset, message.heading_error, message.curvature)
        speed = self._supervisor.envelope.output.speed
        self._offer(self._follower.steer(state, speed) if state.valid else None, message.header)

    def _on_gate(self, message: Any) -> None:
        self._supervisor.hear_gate(GateReport(message.token, message.used, message.reason, time.monotonic()))

    def _on_engage(self, request: Any, response: Any) -> Any:
        refusal = ""
        if not request.data:
            self._supervisor.disengage("disengaged on request")
        elif self.is_active:
            refusal = self._supervisor.engage(self._now(), time.monotonic())
        else:
            refusal = "the node is not active"
        if self.is_active:
            self._publish()
        response.success = not refusal
        response.message = refusal or ("engaged" if request.data else "disengaged")
        return response

    def _offer(self, demand: Demand | None, header: Header) -> None:
        self._header = header
        self._supervisor.envelope.offer(demand, seconds(header.stamp), self._now())
        self._publish()  # Waiting for the timer would add lag to the loop.

    def _publish(self) -> None:
        command = self._supervisor.command(self._now(), time.monotonic())
        self._commands.publish(to_message(msg.SteeringCommand, {**command._asdict(), "header": self._header}))
        self._timer.timer_period_ns = command.period_ns
        if command.engaged and not self._was_engaged:
            self.get_logger().info(f"engaged, with {self.settings.limits_in_force()}")
        self._was_engaged = command.engaged

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9


def main() -> None:
    run_node(lambda: SteeringNode("steering"))


if __name__ == "__main__":
    main()

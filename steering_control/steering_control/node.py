"""The steering node: the CNN or the follower, inside the safety envelope."""

import time
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from lane_core.arrays import Image
from lane_core.lane_state import LaneState
from lane_core.pipeline import Fields, Frame, Marker, Pipeline, Result
from lane_core.ros.camera_node import CameraNode, CameraNodeSettings
from lane_core.ros.managed_node import Health
from lane_core.ros.messages import seconds, to_message
from lane_core.ros.process import run_node
from lane_msgs.msg import GateState, SteeringCommand
from lane_msgs.msg import LaneState as LaneStateMessage
from steering_control.control.command import COMMAND_PERIOD_S, COMMAND_TOPIC, GATE_TOPIC, LAST_WORD_S
from steering_control.control.demand import Demand
from steering_control.control.follower import Follower, FollowerSettings
from steering_control.control.supervisor import GateReport, Supervisor, SupervisorSettings
from steering_control.pipeline import SteeringPipeline, SteeringResult, SteeringSettings


class SteeringNodeSettings(CameraNodeSettings, SteeringSettings, SupervisorSettings):
    source: Literal["cnn", "follower"] = Field("cnn", description="The network, or a follower of lane_state")
    follower: FollowerSettings = FollowerSettings()


class WatchOnly(Pipeline):
    """The follower's pipeline, and its empty result: frames are only checked for a failed camera."""

    topics: ClassVar[Mapping[str, str]] = {}

    def step(self, frame: Frame, elapsed: float) -> Result:
        return self

    def forget_tracks(self) -> None: ...

    def record(self) -> Fields:
        return {}

    def messages(self) -> Mapping[str, Fields]:
        return {}

    def markers(self) -> list[Marker]:
        return []

    def draw(self, image: Image) -> None: ...


class SteeringNode(CameraNode[SteeringNodeSettings]):
    settings_type = SteeringNodeSettings

    def create_pipeline(self, settings: SteeringNodeSettings) -> Pipeline:
        return SteeringPipeline(settings) if settings.source == "cnn" else WatchOnly()

    def configure(self, settings: SteeringNodeSettings) -> None:
        super().configure(settings)
        self._follower = Follower(settings.follower, settings.wheelbase)
        self._supervisor = Supervisor(settings)
        self._header = Header(frame_id=settings.ground_frame)
        self._commands = self.keep(self.create_publisher(SteeringCommand, COMMAND_TOPIC, 10))
        self.keep(self.create_service(SetBool, "steering/engage", self._on_engage))

    def activate(self) -> None:
        super().activate()
        self.keep(self.create_subscription(GateState, GATE_TOPIC, self._on_gate, 1))
        self._timer = self.keep(self.create_steady_timer(COMMAND_PERIOD_S, self._publish))
        if self.settings.source == "follower":
            self.keep(
                self.create_subscription(
                    LaneStateMessage, "lane_state", self._on_lane, qos_profile_sensor_data
                )
            )

    def deactivate(self) -> None:
        self._supervisor.disengage("the steering node was deactivated or shut down")
        self._publish()
        self._commands.wait_for_all_acked(Duration(seconds=LAST_WORD_S))

    def on_result(self, frame: Frame, result: Result, header: Header) -> None:
        self._supervisor.see(frame.image, self._now())
        if isinstance(result, SteeringResult):
            self._offer(Demand(result.steering_angle, result.speed), header)
        super().on_result(frame, result, header)

    def on_discontinuity(self, cause: str) -> None:
        self._supervisor.envelope.disengage(cause)
        super().on_discontinuity(cause)

    def diagnose(self) -> Health:
        supervisor = self._supervisor
        camera = super().diagnose() if self.settings.source == "cnn" else Health()
        values = {
            **camera.values,
            "source": self.settings.source,
            "engaged": str(supervisor.envelope.engaged),
        }
        if supervisor.envelope.engaged:
            if supervisor.gate is None:
                return Health(
                    "warn", "engaged, but no gate node runs, so nothing reaches the vehicle", values
                )
            return Health(camera.level, "engaged" if camera.level == "ok" else camera.message, values)
        obstacle = supervisor.obstacle(self._now(), time.monotonic())
        outlook = f"cannot engage: {obstacle}" if obstacle else "ready to engage"
        if camera.level == "error":
            outlook = camera.message
        return Health(
            "error" if obstacle else "warn", f"stopped ({supervisor.envelope.reason}); {outlook}", values
        )

    def _on_lane(self, message: LaneStateMessage) -> None:
        state = LaneState(message.valid, message.lateral_offset, message.heading_error, message.curvature)
        speed = self._supervisor.envelope.output.speed
        self._offer(self._follower.steer(state, speed) if state.valid else None, message.header)

    def _on_gate(self, message: GateState) -> None:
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
        self._header.stamp = header.stamp
        self._supervisor.envelope.offer(demand, seconds(header.stamp), self._now())
        self._publish()  # Waiting for the timer would add lag to the loop.

    def _publish(self) -> None:
        command = self._supervisor.command(self._now(), time.monotonic())
        self._commands.publish(to_message(SteeringCommand, {**command._asdict(), "header": self._header}))
        self._timer.timer_period_ns = command.period_ns

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9


def main() -> None:
    run_node(lambda: SteeringNode("steering"))


if __name__ == "__main__":
    main()

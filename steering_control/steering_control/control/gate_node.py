"""The gate node: the only publisher of vehicle commands."""

import time
from typing import Any

from pydantic import Field
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float32, Header

from lane_core.motion.estimate import MOTION_TOPIC
from lane_core.ros.managed_node import Health, ManagedNode
from lane_core.ros.messages import message_type, to_message
from lane_core.ros.process import run_node
from lane_core.ros.subscriptions import LATCHED
from lane_core.static_frames import GROUND_FRAME
from lane_msgs.msg import GateState, Motion, SteeringCommand
from steering_control.control.carla import CarlaControl, CarlaSettings
from steering_control.control.command import COMMAND_PERIOD_S, COMMAND_TOPIC, GATE_TOPIC, LAST_WORD_S, Command
from steering_control.control.gate import Gate, GateSettings
from steering_control.control.outputs import STATELESS_OUTPUTS, Output, OutputName


class GateNodeSettings(GateSettings):
    output: OutputName = Field("twist", description="The kind of command that the vehicle takes")
    frame: str = Field(GROUND_FRAME, description="The frame_id of stamped commands")
    carla: CarlaSettings = CarlaSettings()


class GateNode(ManagedNode[GateNodeSettings]):
    settings_type = GateNodeSettings
    refuses_unknown_parameters = True

    def configure(self, settings: GateNodeSettings) -> None:
        self._gate = Gate(settings)
        self._carla: CarlaControl | None = None
        self._output = STATELESS_OUTPUTS.get(settings.output) or self._carla_output(settings.carla)
        kind = message_type(self._output.message_type)
        self._stamped = "header" in kind.get_fields_and_field_types()
        self._vehicle = self.keep(self.create_publisher(kind, self._output.topic, 1))
        self._states = self.keep(self.create_publisher(GateState, GATE_TOPIC, 1))

    def activate(self) -> None:
        self.keep(self.create_subscription(SteeringCommand, COMMAND_TOPIC, self._on_command, 1))
        self._timer = self.keep(self.create_steady_timer(COMMAND_PERIOD_S, self._publish))

    def deactivate(self) -> None:
        self._gate.close("the gate was deactivated or shut down", time.monotonic())
        self._send(self._gate.command(time.monotonic())._replace(speed=0.0))  # Nobody will finish a ramp.
        self._vehicle.wait_for_all_acked(Duration(seconds=LAST_WORD_S))

    def diagnose(self) -> Health:
        values = {"output": self._vehicle.topic_name}
        if self._carla and self._carla.is_blind(time.monotonic()):
            return Health(
                "error", f"closed: nothing arrives on {self.resolve_topic_name('speedometer')}", values
            )
        state = "open" if self._gate.open else f"closed: {self._gate.reason}"
        if unheard := self._why_unheard():
            return Health("error", f"{state}; {unheard}", values)
        return Health("ok" if self._gate.open else "warn", state, values)

    def _why_unheard(self) -> str:
        """ROS says nothing when a vehicle takes another type of command, or takes it on another topic."""
        topic, own_type = self._vehicle.topic_name, self._output.message_type
        types = {found.topic_type for found in self.get_subscriptions_info_by_topic(topic)}
        if own_type in types:
            return ""
        if types:
            return f"{topic} is read as {', '.join(sorted(types))}, not {own_type}: set `output` to match"
        return f"nothing subscribes to {topic}: start the vehicle, or set `command_topic` and `output`"

    def _carla_output(self, settings: CarlaSettings) -> Output:
        carla = self._carla = CarlaControl(settings)

        def on_speed(speed: Float32) -> None:
            carla.measure_speed(speed.data, time.monotonic())

        def on_motion(motion: Any) -> None:
            if motion.valid:
                carla.measure_speed(motion.speed, time.monotonic())

        def on_info(info: Any) -> None:
            carla.measure_lock([wheel.max_steer_angle for wheel in info.wheels])

        info_type = message_type("carla_msgs/msg/CarlaEgoVehicleInfo")
        self.keep(self.create_subscription(info_type, "vehicle_info", on_info, LATCHED))
        if settings.speedometer:
            self.keep(self.create_subscription(Float32, "speedometer", on_speed, qos_profile_sensor_data))
        else:
            self.keep(self.create_subscription(Motion, MOTION_TOPIC, on_motion, qos_profile_sensor_data))
        kind = "carla_msgs/msg/CarlaEgoVehicleControl"
        return Output("vehicle_control_cmd", kind, lambda command: carla.control(command, time.monotonic()))

    def _on_command(self, message: SteeringCommand) -> None:
        was_open = self._gate.open
        self._gate.offer(Command(*(getattr(message, name) for name in Command._fields)), time.monotonic())
        if was_open or self._gate.open:
            self._publish()

    def _publish(self) -> None:
        now = time.monotonic()
        if self._carla and self._carla.is_blind(now):
            self._gate.close("CARLA's speedometer is silent", now)
        self._send(self._gate.command(now))

    def _send(self, command: Command) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.frame)
        fields = self._output.fields(command) | ({"header": header} if self._stamped else {})
        self._vehicle.publish(to_message(self._vehicle.msg_type, fields))
        self._timer.timer_period_ns = command.period_ns
        gate = self._gate
        self._states.publish(
            GateState(header=header, open=gate.open, used=gate.used, token=gate.token, reason=gate.reason)
        )


def main() -> None:
    run_node(lambda: GateNode("gate"))


if __name__ == "__main__":
    main()

"""The simulator node: a rendered camera on a vehicle that obeys cmd_vel, in real time."""

import math

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from pydantic import Field

from lane_core.ros.process import run_node
from lane_sim.rendering.renderer import Renderer
from lane_sim.ros.publishers import TRUE_ODOMETRY_TOPIC, CameraPublisher, odometry_message
from lane_sim.ros.world_node import WorldNode, WorldNodeSettings
from lane_sim.vehicle import SimulatedVehicle

LONGEST_STEP_S = 0.2
"""After a longer stall the vehicle does not leap ahead on a command that it could not have revised."""


class SimulatorSettings(WorldNodeSettings):
    frame_rate: float = Field(20.0, gt=0, le=200, description="Of the camera, Hz")


class SimulatorNode(WorldNode[SimulatorSettings]):
    """Like Gazebo's vehicle, this one keeps its last command for ever, so it shows a missing stop."""

    settings_type = SimulatorSettings

    def configure(self, settings: SimulatorSettings) -> None:
        super().configure(settings)
        scenario = self.scenario
        self._vehicle = SimulatedVehicle(scenario.start, chassis=settings.chassis)
        self._renderer = Renderer(scenario.camera, scenario.look)
        self._renderer.render(scenario.world, scenario.start)  # Compiles before anybody waits for frames.
        self._camera = CameraPublisher(self, scenario.camera.intrinsics)
        self._odometry = self.keep(self.create_publisher(Odometry, TRUE_ODOMETRY_TOPIC, 10))

    def activate(self) -> None:
        self._wanted_angle = self._wanted_speed = 0.0
        self._time, self._frames = self._now(), 0
        self.keep(self.create_subscription(Twist, "cmd_vel", self._on_command, 1))
        self.keep(self.create_timer(1 / self.settings.frame_rate, self._publish_frame))

    def _on_command(self, twist: Twist) -> None:
        speed, yaw_rate = twist.linear.x, twist.angular.z
        if math.isfinite(speed + yaw_rate):
            self._advance()
            self._wanted_speed = speed
            if speed:
                self._wanted_angle = math.atan(self._vehicle.chassis.wheelbase * yaw_rate / speed)

    def _publish_frame(self) -> None:
        self._advance()
        self._frames += 1
        vehicle, time = self._vehicle, self._time
        odometry = odometry_message(vehicle.pose, vehicle.speed, vehicle.yaw_rate, time)
        self._odometry.publish(odometry)
        self.on_odometry(odometry)  # First, so that it is there when the frame arrives.
        world = self.scenario.traffic.world_at(self.scenario.world, self.traffic_time(time), vehicle.pose)
        self._camera.publish(self._renderer.render(world, vehicle.pose, self._frames), time)

    def _advance(self) -> None:
        previous, self._time = self._time, self._now()
        self._vehicle.step(self._wanted_angle, self._wanted_speed, min(self._time - previous, LONGEST_STEP_S))

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9


def main() -> None:
    run_node(lambda: SimulatorNode("simulator"))


if __name__ == "__main__":
    main()

"""The Gazebo node: exports a scenario, runs Gazebo on it, and publishes the truth from Gazebo's own pose."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from nav_msgs.msg import Odometry
from pydantic import Field

from lane_core.errors import LanewayError
from lane_core.ros.process import run_node
from lane_sim.gazebo.export import export_world
from lane_sim.gazebo.installation import Gazebo
from lane_sim.gazebo.stepper import open_stepper
from lane_sim.ros.gazebo_bridge import Bridge
from lane_sim.ros.publishers import TRUE_ODOMETRY_TOPIC, camera_frame
from lane_sim.ros.world_node import WorldNode, WorldNodeSettings

STEPPED_SPEED = 2.5
"""The bridge sets the pace, so a frame's physics may run fast. A paused Gazebo spins at this rate too."""


class GazeboSettings(WorldNodeSettings):
    frame_rate: Literal[10, 20, 25, 50] = Field(10, description="Of the camera, Hz")
    own_bridge: bool = Field(
        True, description="Bridge and step Gazebo here. Otherwise ros_gz_bridge must run"
    )
    gui: bool = Field(False, description="Open Gazebo's window")


class GazeboNode(WorldNode[GazeboSettings]):
    settings_type = GazeboSettings

    def configure(self, settings: GazeboSettings) -> None:
        if settings.vehicle != "car":
            raise LanewayError(f"Gazebo has no {settings.vehicle}: drive it in the sim launch")
        if settings.traffic != "none" and not settings.own_bridge:
            raise LanewayError("ros_gz_bridge cannot move the traffic: use bridge:=laneway, or traffic:=none")
        self._gazebo = Gazebo.find()
        super().configure(settings)
        folder = tempfile.TemporaryDirectory(prefix="laneway-gazebo-")
        self.on_leaving(folder.cleanup)
        speed = STEPPED_SPEED if settings.own_bridge else 1.0
        frame = camera_frame(self.get_namespace())
        self._world = export_world(self.scenario, Path(folder.name), settings.frame_rate, speed, frame)

    def activate(self) -> None:
        settings, gazebo = self.settings, self._gazebo
        running = ExitStack()
        self.on_leaving(running.close)
        options = [] if settings.gui else ["-s", "--headless-rendering"]
        if not settings.own_bridge:
            options.append("-r")  # Run at once: nobody will step it.
        self._server = running.enter_context(
            gazebo.run([str(gazebo.program), "sim", *options, str(self._world)])
        )
        self.keep(self.create_steady_timer(0.5, self._check_server))
        if settings.own_bridge:
            stepper = open_stepper(gazebo, self.scenario.camera.size, settings.frame_rate)
            Bridge(self, running.enter_context(stepper), settings.frame_rate)
        else:
            self.keep(self.create_subscription(Odometry, TRUE_ODOMETRY_TOPIC, self.on_odometry, 10))

    def _check_server(self) -> None:
        if self._server.poll() == 0:
            raise SystemExit  # Its window was closed.
        if self._server.returncode:
            raise LanewayError(f"Gazebo ended with exit code {self._server.returncode}")


def main() -> None:
    run_node(lambda: GazeboNode("gazebo"))


if __name__ == "__main__":
    main()

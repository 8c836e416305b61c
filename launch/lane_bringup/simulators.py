"""The launches that close the loop in a simulator."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lane_bringup import CONFIG
from lane_bringup.dds import large_image_environment
from lane_bringup.programs import Node, Program
from lane_bringup.stack import Driver, Stack

DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
CARLA_FOV_DEG = 90.0


class Simulated(Stack):
    driver: Driver = Field("lanes", description="What steers.")
    engage: bool = Field(True, description="Drive off as soon as the input is good.")


class OwnWorld(Simulated):
    world: Literal["gentle", "winding", "taxiway"] | None = Field(
        None, description="By default a gentle road, or an airfield for the taxiway driver."
    )
    seed: int = Field(0, ge=0, description="Chooses the layout and the look.")
    seconds: float = Field(
        0.0, ge=0, description="Drive this long, then report the cross-track error and end."
    )
    report: str = Field("", description="A new JSON file for that report.")

    def world_parameters(self) -> dict[str, Any]:
        world = self.world or ("taxiway" if self.driver == "taxiway" else None)
        report = self.report and str(Path(self.report).expanduser().absolute())
        return self._given(world=world, seed=self.seed, seconds=self.seconds, report=report)

    def driving_locally(self) -> list[Program]:
        """A real robot on the same network may be listening to cmd_vel, so the gate stays on this machine."""
        local = {} if os.environ.get(DISCOVERY_RANGE) == "OFF" else {DISCOVERY_RANGE: "LOCALHOST"}
        return [
            _with_environment(program, local) if program.name == "gate" else program
            for program in self.driving(self.driver, {"start_engaged": self.engage})
        ]


class Sim(OwnWorld):
    """Drive in Laneway's own simulator, in real time."""

    def programs(self) -> list[Program]:
        simulator = self.node("lane_sim.node", "simulator", parameters=self.world_parameters())
        return [simulator, *self.driving_locally()]


class Gazebo(OwnWorld):
    """Drive in Gazebo."""

    bridge: Literal["auto", "ros_gz", "laneway"] = Field(
        "auto", description="auto is ros_gz_bridge if that is installed."
    )
    gui: bool = Field(False, description="Open Gazebo's window.")
    use_sim_time: bool = Field(True, description="Take the time from Gazebo.")

    def programs(self) -> list[Program]:
        own_bridge = self.bridge == "laneway" or (
            self.bridge == "auto" and not _is_installed("ros_gz_bridge")
        )
        parameters = self.world_parameters() | self._given(gui=self.gui) | {"own_bridge": own_bridge}
        simulation = [self.node("lane_sim.gazebo.node", "gazebo", parameters=parameters)]
        if not own_bridge:
            simulation.append(Program(self._ros_gz_bridge(), large_image_environment()))
        # Each launch has a Gazebo of its own, which listens only on this machine.
        private = {"GZ_PARTITION": f"laneway-{uuid.uuid4().hex}", "GZ_IP": "127.0.0.1"}
        environment = {name: os.environ.get(name, value) for name, value in private.items()}
        programs = [
            *(_with_environment(program, environment) for program in simulation),
            *self.driving_locally(),
        ]
        return [_on_simulated_time(program, "clock") for program in programs]

    def _ros_gz_bridge(self) -> Node:
        return Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            name="gazebo_bridge",
            namespace=self.namespace,
            parameters={"config_file": str(CONFIG / "gazebo_bridge.yaml")},
            remappings=self.camera_remappings(),
        )


class Carla(Simulated):
    """Drive a vehicle in a CARLA server that is already running."""

    interface: Literal["bridge", "native"] = Field(
        "bridge", description="carla_ros_bridge, or the ROS 2 interface built into CARLA 0.9.16 and 0.10."
    )
    role: str = Field("", description="The vehicle. By default ego_vehicle with the bridge, hero natively.")
    camera_topic: str = Field(
        "", description="By default the image of the vehicle's rgb_front, natively rgb."
    )
    use_sim_time: bool = Field(True, description="Take the time from CARLA.")

    def programs(self) -> list[Program]:
        native = self.interface == "native"
        vehicle = f"/carla/{self.role or ('hero' if native else 'ego_vehicle')}"
        defaults: dict[str, Any] = {
            "camera_topic": self.camera_topic or f"{vehicle}/{'rgb' if native else 'rgb_front'}/image",
            # CARLA sends the mount on /tf, as if it moved.
            "camera": self.camera or str(CONFIG / "carla_camera.yaml"),
        }
        if native and not self.camera:  # Some versions publish a negative focal length.
            defaults["fov"] = self.fov or CARLA_FOV_DEG
        programs = self.model_copy(update=defaults).driving(
            self.driver,
            {"start_engaged": self.engage},
            {"output": "carla"} | ({"carla.speedometer": False} if native else {}),
            {topic: f"{vehicle}/{topic}" for topic in ("vehicle_control_cmd", "speedometer", "vehicle_info")},
        )
        return [_on_simulated_time(program, "/clock") for program in programs]


def _with_environment(program: Program, variables: Mapping[str, str]) -> Program:
    return replace(program, environment={**program.environment, **variables})


def _on_simulated_time(program: Program, clock_topic: str) -> Program:
    """A relative `clock_topic` lets simulations in different namespaces keep different times."""
    node = program.what
    assert isinstance(node, Node)
    files = [CONFIG / "simulated_time.yaml"] * (node.name == "steering") + [*node.parameter_files]
    remappings = {**node.remappings, "/clock": clock_topic}
    return replace(program, what=replace(node, parameter_files=files, remappings=remappings))


def _is_installed(package: str) -> bool:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return any(Path(prefix, "lib", package).is_dir() for prefix in prefixes)

"""The launches that close the loop in a simulator."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lane_bringup import CONFIG
from lane_bringup.dds import (
    large_image_environment,
    local_discovery_environment,
    stays_on_this_machine,
    udp_only_environment,
)
from lane_bringup.programs import Node, Program
from lane_bringup.stack import Driver, Stack
from lane_core.errors import LanewayError
from lane_sim.gazebo.installation import Gazebo as GazeboInstallation

PRIVATE_COMMAND_TOPIC = "simulator/cmd_vel"
GAZEBO_OF_DISTRIBUTION = {"humble": "6", "jazzy": "8", "kilted": "9", "lyrical": "10"}
"""The major version of gz-sim that each distribution builds its ros_gz_bridge for."""
CARLA_FOV_DEG = 90.0
CARLA_NATIVE_ROLES = ("hero", "ego")


class Simulated(Stack):
    driver: Driver = Field("lanes", description="What steers.")
    engage: bool = Field(True, description="Drive off as soon as the input is good.")
    clear: bool = Field(True, description="Cross each holding position unasked, after a short wait.")

    def driving_files(self, driver: Driver) -> list[str]:
        tower = ["simulated_tower.yaml"] if self.clear and driver == "taxiway" else []
        return super().driving_files(driver) + tower


class OwnWorld(Simulated):
    world: Literal["gentle", "winding", "taxiway", "tape"] | None = Field(
        None, description="By default one that suits the vehicle, or an airfield for the taxiway driver."
    )
    seed: int = Field(0, ge=0, description="Chooses the layout and the look.")
    seconds: float = Field(
        0.0, ge=0, description="Drive this long, then report the cross-track error and end."
    )
    report: str = Field("", description="A new JSON file for that report.")
    traffic: Literal["none", "ordinary", "stop_and_go"] = Field(
        "none", description="Road users. stop_and_go is one car ahead that stops and moves off again."
    )
    odometry: bool = Field(True, description="Publish odom. Without it, the motion comes from the camera.")

    def world_parameters(self) -> dict[str, Any]:
        world = self.world
        if world is None and self.driver == "taxiway":
            world = "taxiway"
        report = str(Path(self.report).expanduser().absolute()) if self.report else ""
        parameters = self._given(world=world, seed=self.seed, seconds=self.seconds, report=report)
        if self.traffic != "none":
            parameters["traffic"] = self.traffic
        return parameters if self.odometry else parameters | {"odometry": False}

    def command_remappings(self) -> dict[str, str]:
        """A real robot on the network may be listening to cmd_vel, and must never hear a simulation.

        Where the middleware cannot be kept to this machine, the commands take a name that no robot obeys.
        """
        if stays_on_this_machine(local_discovery_environment()):
            return {}
        return {"cmd_vel": PRIVATE_COMMAND_TOPIC}

    def driving_locally(self) -> list[Program]:
        programs = self.driving(
            self.driver, {"start_engaged": self.engage}, gate_remappings=self.command_remappings()
        )
        return [
            _with_environment(program, local_discovery_environment()) if program.name == "gate" else program
            for program in programs
        ]


class Sim(OwnWorld):
    """Drive in Laneway's own simulator, in real time."""

    def programs(self) -> list[Program]:
        simulator = self.node(
            "lane_sim.node",
            "simulator",
            parameters=self.world_parameters(),
            remappings=self.command_remappings(),
        )
        return [simulator, *self.driving_locally()]


class Gazebo(OwnWorld):
    """Drive in Gazebo."""

    bridge: Literal["auto", "ros_gz", "laneway"] = Field(
        "auto", description="auto is ros_gz_bridge if that was built for this Gazebo and there is no traffic."
    )
    gui: bool = Field(False, description="Open Gazebo's window.")
    use_sim_time: bool = Field(True, description="Take the time from Gazebo.")

    def programs(self) -> list[Program]:
        own_bridge = self.bridge == "laneway"
        if self.bridge == "auto":
            own_bridge = self.traffic != "none" or not _ros_gz_bridge_fits()
        parameters = self.world_parameters() | self._given(gui=self.gui) | {"own_bridge": own_bridge}
        simulation = [
            self.node(
                "lane_sim.gazebo.node", "gazebo", parameters=parameters, remappings=self.command_remappings()
            )
        ]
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
            remappings=self.camera_remappings() | self.command_remappings(),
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
        programs = self._native() if self.interface == "native" else self._bridged()
        return [_on_simulated_time(program, "/clock") for program in programs]

    def _bridged(self) -> list[Program]:
        return self._driving_vehicle(self.role or "ego_vehicle", "rgb_front", {})

    def _native(self) -> list[Program]:
        role = self.role or "hero"
        if role not in CARLA_NATIVE_ROLES:
            roles = " and ".join(CARLA_NATIVE_ROLES)
            raise LanewayError(
                f"CARLA's native interface takes commands only for the roles {roles}, not {role}"
            )
        stack = self
        lens = self.model_dump(include={"camera", "fov"}, exclude_defaults=True)
        if not lens:  # Some versions publish a negative focal length.
            stack = self.model_copy(update={"fov": CARLA_FOV_DEG})
        programs = stack._driving_vehicle(role, "rgb", {"carla.speedometer": False})
        return [_with_environment(program, udp_only_environment()) for program in programs]

    def _driving_vehicle(self, role: str, sensor: str, gate: Mapping[str, Any]) -> list[Program]:
        vehicle = f"/carla/{role}"
        defaults = {
            "camera_topic": f"{vehicle}/{sensor}/image",
            # CARLA sends the mount on /tf, as if it moved.
            "camera": str(CONFIG / "carla_camera.yaml"),
        }
        given = self.model_dump(include=set(defaults), exclude_defaults=True)
        return self.model_copy(update=defaults | given).driving(
            self.driver,
            {"start_engaged": self.engage},
            {"output": "carla", **gate},
            {topic: f"{vehicle}/{topic}" for topic in ("vehicle_control_cmd", "speedometer", "vehicle_info")},
        )


def _with_environment(program: Program, variables: Mapping[str, str]) -> Program:
    return replace(program, environment={**program.environment, **variables})


def _on_simulated_time(program: Program, clock_topic: str) -> Program:
    """A relative `clock_topic` lets simulations in different namespaces keep different times."""
    node = program.what
    assert isinstance(node, Node)
    files = list(node.parameter_files)
    if node.name == "steering":
        files.insert(0, CONFIG / "simulated_time.yaml")
    remappings = {**node.remappings, "/clock": clock_topic}
    return replace(program, what=replace(node, parameter_files=files, remappings=remappings))


def _ros_gz_bridge_fits() -> bool:
    prefixes = [
        Path(prefix) for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix
    ]
    if not any((prefix / "lib" / "ros_gz_bridge").is_dir() for prefix in prefixes):
        return False
    gazebo = GazeboInstallation.find()
    if any(gazebo.program.is_relative_to(prefix) for prefix in prefixes):  # ROS brought both.
        return True
    return gazebo.major_version == GAZEBO_OF_DISTRIBUTION.get(os.environ.get("ROS_DISTRO", ""))

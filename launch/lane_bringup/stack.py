"""The arguments that every launch takes, and the nodes that launches are made of."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from pydantic import Field, create_model, field_validator
from pydantic.fields import FieldInfo

from lane_bringup import CONFIG
from lane_bringup.dds import large_image_environment
from lane_bringup.parameter_files import with_merged_parameters
from lane_bringup.programs import Node, Program
from lane_core.camera_settings import CameraSettings
from lane_core.camera_topics import HEALTH_TOPIC, camera_info_topic
from lane_core.errors import LanewayError
from lane_core.settings import Settings
from lane_core.vehicle import VEHICLE_HELP, VehicleName

PipelineName: TypeAlias = Literal["road", "taxi", "drive"]
Driver: TypeAlias = Literal["lanes", "taxiway", "cnn"]

PIPELINE_OF_DRIVER: dict[Driver, PipelineName] = {"lanes": "road", "taxiway": "taxi", "cnn": "drive"}
ROS_NAME = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
# Left alone, the BLAS of each node starts a thread for every core.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
CAMERA_ARGUMENTS = {"camera" if name == "file" else name: name for name in CameraSettings.model_fields}
"""Each launch argument that describes the camera, and the setting that it stands for."""

_camera_fields: dict[str, Any] = {
    argument: (CameraSettings.model_fields[name].annotation, CameraSettings.model_fields[name])
    for argument, name in CAMERA_ARGUMENTS.items()
}
CameraArguments = create_model("CameraArguments", __base__=Settings, **_camera_fields)


class CameraNodeKind(NamedTuple):
    module: str
    name: str
    model_parameter: str
    """Empty if it has no network."""


CAMERA_NODES: dict[PipelineName, CameraNodeKind] = {
    "road": CameraNodeKind("lane_perception.node", "lane_detector", "detector.model"),
    "taxi": CameraNodeKind("taxiway_scene.node", "taxiway_detector", ""),
    "drive": CameraNodeKind("steering_control.node", "steering_network", "model"),
}


class Stack(CameraArguments):  # type: ignore[misc,valid-type]
    """One launch. Its fields are the launch file's arguments and the options of `laneway run`."""

    namespace: str = Field("", description="Put every node and relative topic under this name.")
    vehicle: VehicleName | None = Field(None, description=VEHICLE_HELP)
    camera_topic: str = Field("camera/image_raw", description="The camera's images.")
    camera_info_topic: str = Field("", description="By default, camera_info beside the images.")
    odom_topic: str = Field("", description="The vehicle's nav_msgs/Odometry, if it is not on odom.")
    indicator_topic: str = Field("", description="The turn indicator's Int8, if it is not on indicator.")
    compressed: bool = Field(False, description="Prefer compressed images when both kinds are published.")
    model: str = Field("", description="A shipped model's name or a model file, for the network that runs.")
    params_file: str = Field("", description="A ROS parameter file, read after the packaged ones.")
    use_sim_time: bool = Field(False, description="Take the time from /clock.")
    rviz: bool = Field(False, description="Open rviz with the pipeline's displays.")

    @field_validator("namespace", "camera_topic", "camera_info_topic", "odom_topic", "indicator_topic")
    @classmethod
    def _is_ros_name(cls, name: str) -> str:
        if not ROS_NAME.fullmatch(name := name.rstrip("/")):
            raise ValueError(f"{name!r} is not a ROS name: use letters, digits, _ and /")
        return name

    def programs(self) -> list[Program]:
        raise NotImplementedError

    def checked_programs(self) -> list[Program]:
        """What the launchers start: every value of the user's has reached a node, or this has raised."""
        return with_merged_parameters(self.programs(), next(iter(self._users_files()), None), self.vehicle)

    def node(
        self,
        module: str,
        name: str,
        files: Sequence[str] = (),
        parameters: Mapping[str, Any] | None = None,
        remappings: Mapping[str, str] | None = None,
        publishes_images: bool = True,
    ) -> Program:
        """One of Laneway's nodes. Its executable is named as it is, and `files` are in the config folder."""
        node = Node(
            package=module.partition(".")[0],
            executable=name,
            name=name,
            module=module,
            namespace=self.namespace,
            parameter_files=[*(CONFIG / file for file in files), *self._users_files()],
            parameters={**self._given(use_sim_time=self.use_sim_time), **(parameters or {})},
            remappings={
                **self.camera_remappings(),
                **self._given(odom=self.odom_topic, indicator=self.indicator_topic),
                **(remappings or {}),
            },
        )
        return Program(node, ONE_THREAD | (large_image_environment() if publishes_images else {}))

    def camera_remappings(self) -> dict[str, str]:
        info = self.camera_info_topic or camera_info_topic(self.camera_topic)
        return {"camera/image_raw": self.camera_topic, "camera/camera_info": info}

    def camera_node(self, pipeline: PipelineName, remappings: Mapping[str, str] | None = None) -> Program:
        kind = CAMERA_NODES[pipeline]
        camera = self.model_dump(include=set(CAMERA_ARGUMENTS), exclude_defaults=True)
        parameters = {f"camera.{CAMERA_ARGUMENTS[argument]}": value for argument, value in camera.items()}
        parameters |= self._given(compressed=self.compressed)
        if self.model:
            if not kind.model_parameter:
                raise LanewayError(f"{kind.name} has no network: leave out the model")
            parameters[kind.model_parameter] = self.model
        return self.node(kind.module, kind.name, [f"{pipeline}.yaml"], parameters, remappings)

    def driving(
        self,
        driver: Driver,
        steering: Mapping[str, Any] | None = None,
        gate: Mapping[str, Any] | None = None,
        gate_remappings: Mapping[str, str] | None = None,
        detector: bool = True,
    ) -> list[Program]:
        """The camera node that the driver needs, then the steering node and the gate.

        With `detector`, the lane detector runs beside the network, which sees neither motion nor road users.
        """
        pipeline = PIPELINE_OF_DRIVER[driver]
        files = self.driving_files(driver)
        steering = {"source": "cnn" if driver == "cnn" else "follower", **(steering or {})}
        detectors = []
        if driver == "cnn" and detector:
            steering["needs_detector"] = True
            # The model is the network's, and one report on the camera's health is enough.
            stack = self.model_copy(update={"model": ""})
            detectors.append(stack.camera_node("road", {HEALTH_TOPIC: f"lane_detector/{HEALTH_TOPIC}"}))
        return [
            self.camera_node(pipeline),
            self.node("steering_control.control.node", "steering", files, steering, publishes_images=False),
            self.node("steering_control.control.gate_node", "gate", files, gate, gate_remappings, False),
            *detectors,
            *self.viewer(pipeline),
        ]

    def driving_files(self, driver: Driver) -> list[str]:
        """In the config folder, for the steering node and the gate."""
        return ["drive.yaml", "taxiing.yaml"] if driver == "taxiway" else ["drive.yaml"]

    def viewer(self, pipeline: PipelineName) -> list[Program]:
        node = Node(
            package="rviz2",
            executable="rviz2",
            name="rviz",
            namespace=self.namespace,
            parameters=self._given(use_sim_time=self.use_sim_time),
            arguments=["-d", str(CONFIG / f"{pipeline}.rviz")],
        )
        return [Program(node, essential=False)] if self.rviz else []

    @staticmethod
    def _given(**values: Any) -> dict[str, Any]:
        """An argument that was left alone must not override a parameter file."""
        return {name: value for name, value in values.items() if value}

    def _users_files(self) -> list[Path]:
        return [Path(self.params_file).expanduser().absolute()] if self.params_file else []


def describe_argument(field: FieldInfo) -> str:
    options = get_args(field.annotation)
    choices = [choice for choice in (*options, *sum(map(get_args, options), ())) if isinstance(choice, str)]
    return f"{field.description} One of {', '.join(choices)}." if choices else field.description or ""

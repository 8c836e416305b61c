"""The arguments that every launch takes, and the nodes that launches are made of."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import yaml
from pydantic import Field, field_validator
from pydantic.fields import FieldInfo

from lane_bringup import CONFIG
from lane_bringup.dds import large_image_environment
from lane_bringup.programs import Node, Program
from lane_core.errors import LanewayError
from lane_core.settings import Settings

PipelineName: TypeAlias = Literal["road", "taxi", "drive"]
Driver: TypeAlias = Literal["lanes", "taxiway", "cnn"]

PIPELINE_OF_DRIVER: dict[Driver, PipelineName] = {"lanes": "road", "taxiway": "taxi", "cnn": "drive"}
ROS_NAME = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
# Left alone, the BLAS of each node starts a thread for every core.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Stack(Settings):
    """One launch. Its fields are the launch file's arguments and the options of `laneway run`."""

    namespace: str = Field("", description="Put every node and relative topic under this name.")
    camera_topic: str = Field("camera/image_raw", description="The camera's images.")
    camera_info_topic: str = Field("", description="By default, camera_info beside the images.")
    compressed: bool = Field(False, description="Prefer compressed images when both kinds are published.")
    camera: str = Field("", description="ROS calibration YAML with an optional mount, or the preset a380.")
    fov: float | None = Field(
        None, description="Horizontal field of view in degrees, in place of CameraInfo."
    )
    height: float | None = Field(None, description="The camera's height in metres, in place of TF.")
    pitch: float | None = Field(None, description="Degrees, positive downward.")
    roll: float | None = Field(None, description="Degrees, positive right side down.")
    yaw: float | None = Field(None, description="Degrees, positive leftward.")
    model: str = Field("", description="A shipped model's name or a model file, for the network that runs.")
    params_file: str = Field("", description="A ROS parameter file, read after the packaged ones.")
    use_sim_time: bool = Field(False, description="Take the time from /clock.")
    rviz: bool = Field(False, description="Open rviz with the pipeline's displays.")

    @field_validator("namespace", "camera_topic", "camera_info_topic")
    @classmethod
    def _is_ros_name(cls, name: str) -> str:
        if not ROS_NAME.fullmatch(name := name.rstrip("/")):
            raise ValueError(f"{name!r} is not a ROS name: use letters, digits, _ and /")
        return name

    def programs(self) -> list[Program]:
        raise NotImplementedError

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
            remappings={**self.camera_remappings(), **(remappings or {})},
        )
        return Program(node, ONE_THREAD | (large_image_environment() if publishes_images else {}))

    def camera_remappings(self) -> dict[str, str]:
        folder, slash, _ = self.camera_topic.removesuffix("/compressed").rpartition("/")
        info = self.camera_info_topic or f"{folder}{slash}camera_info"
        return {"camera/image_raw": self.camera_topic, "camera/camera_info": info}

    def camera_node(self, pipeline: PipelineName, *files: str, **parameters: Any) -> Program:
        module, name, model_parameter = {
            "road": ("lane_perception.node", "lane_detector", "detector.model"),
            "taxi": ("taxiway_scene.node", "taxiway_detector", None),
            "drive": ("steering_control.node", "steering", "model"),
        }[pipeline]
        given = self._given(compressed=self.compressed, **{"camera.file": self.camera})
        given |= {f"camera.{key}": value for key, value in self.camera_geometry().items()}
        if self.model and parameters.get("source") != "follower":
            if model_parameter is None:
                raise LanewayError("the taxiway detector has no network: leave out the model")
            given[model_parameter] = self.model
        return self.node(module, name, [f"{pipeline}.yaml", *files], given | parameters)

    def camera_geometry(self) -> dict[str, float]:
        return self.model_dump(include={"fov", "height", "pitch", "roll", "yaw"}, exclude_none=True)

    def driving(
        self,
        driver: Driver,
        steering: Mapping[str, Any] | None = None,
        gate: Mapping[str, Any] | None = None,
        gate_remappings: Mapping[str, str] | None = None,
    ) -> list[Program]:
        """A detector unless the CNN drives, then the steering node and the gate."""
        source = {} if driver == "cnn" else {"source": "follower"}
        return [
            *([self.camera_node(PIPELINE_OF_DRIVER[driver])] if source else []),
            self.camera_node(
                "drive", *["taxiing.yaml"] * (driver == "taxiway"), **source, **(steering or {})
            ),
            self.node(
                "steering_control.control.gate_node", "gate", ["drive.yaml"], gate, gate_remappings, False
            ),
            *self.viewer(PIPELINE_OF_DRIVER[driver]),
        ]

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
        if not self.params_file:
            return []
        path = Path(self.params_file).expanduser().absolute()
        try:
            nodes = yaml.safe_load(path.read_bytes())
        except (OSError, yaml.YAMLError) as error:
            raise LanewayError(f"parameter file {path}: {' '.join(str(error).split())}") from None
        if not _holds_parameters(nodes):
            raise LanewayError(f"parameter file {path}: put the values under `/**/NODE: ros__parameters:`")
        return [path]


def describe_argument(field: FieldInfo) -> str:
    options = get_args(field.annotation)
    choices = [choice for choice in (*options, *sum(map(get_args, options), ())) if isinstance(choice, str)]
    return f"{field.description} One of {', '.join(choices)}." if choices else field.description or ""


def _holds_parameters(section: object) -> bool:
    if not isinstance(section, dict) or not section:
        return False
    return all(key == "ros__parameters" or _holds_parameters(value) for key, value in section.items())

"""Options that several commands share, as dataclasses that `option_groups` spreads into flags."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from lane_core.errors import LanewayError

if TYPE_CHECKING:
    from lane_core.camera_rig import CameraRig
    from lane_core.camera_settings import CameraSettings
    from lane_core.settings import Settings
    from lane_core.sources import FrameSource

S = TypeVar("S", bound="Settings")
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]


def _camera_option(description: str, metavar: str) -> Any:
    return typer.Option(help=description, metavar=metavar, rich_help_panel="Camera", show_default=False)


@dataclass(frozen=True)
class CameraOptions:
    camera: Annotated[
        str, _camera_option("ROS calibration YAML with an optional mount, or the preset a380.", "FILE")
    ] = ""
    fov: Annotated[float | None, _camera_option("Horizontal field of view.", "DEG")] = None
    height: Annotated[float | None, _camera_option("Height above the ground.", "M")] = None
    pitch: Annotated[float | None, _camera_option("Positive downward.", "DEG")] = None
    roll: Annotated[float | None, _camera_option("Positive right side down.", "DEG")] = None
    yaw: Annotated[float | None, _camera_option("Positive leftward.", "DEG")] = None
    x: Annotated[float | None, _camera_option("Ahead of the rear axle.", "M")] = None
    y: Annotated[float | None, _camera_option("Left of the vehicle's middle.", "M")] = None
    stretched: Annotated[bool, typer.Option("--stretched", rich_help_panel="Camera")] = False
    rectified: Annotated[
        bool, typer.Option("--rectified", help="The images are rectified already.", rich_help_panel="Camera")
    ] = False
    ground_frame: Annotated[
        str, _camera_option("The TF frame on the ground in a bag, if not base_footprint.", "FRAME")
    ] = "base_footprint"

    def settings(self) -> "CameraSettings":
        from lane_core.camera_settings import CameraSettings

        values = {name: getattr(self, name) for name in CameraSettings.model_fields if name != "file"}
        return CameraSettings.checked({"file": self.camera, **values})

    def rig(self) -> "CameraRig":
        from lane_core.camera_rig import CameraRig

        return CameraRig(self.settings(), self.ground_frame)


@dataclass(frozen=True)
class SourceOptions:
    path: Annotated[
        Path, typer.Argument(metavar="INPUT", help="An image, a folder of images, a video or a ROS bag.")
    ]
    camera: CameraOptions = CameraOptions()
    topic: Annotated[str | None, typer.Option(help="The camera topic, if a bag has several.")] = None
    fps: Annotated[
        float | None, typer.Option(help="A folder is a sequence at this rate, not unrelated stills.")
    ] = None

    def files(self) -> list[Path]:
        return [self.path, Path(self.camera.camera)] if self.camera.camera else [self.path]

    def open(self, rig: "CameraRig") -> "FrameSource":
        from lane_core.sources import open_source

        if self.fps is not None and not 0.01 <= self.fps <= 1000:
            raise LanewayError(f"--fps {self.fps:g} is outside 0.01 to 1000")
        return open_source(self.path, rig, self.topic, self.fps)


@dataclass(frozen=True)
class Batch:
    """One pipeline over one input."""

    source: SourceOptions
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
    overlay: Annotated[bool, typer.Option(help="Draw the results onto the frames.")] = True
    overwrite: Overwrite = False
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set any of the node's parameters. Repeatable."),
    ] = None

    def settings(self, kind: type[S], **flags: Any) -> S:
        """The pipeline's settings from a command's own flags, where given, and `--set`."""
        values = {name: value for name, value in flags.items() if value is not None}
        for change in self.changes or ():
            name, equals, text = change.partition("=")
            if not equals:
                raise LanewayError(f"--set takes NAME=VALUE, not {change!r}")
            _assign(values, kind, name.strip().split("."), text)
        return kind.checked(values)


def option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a Typer command take dataclasses, whose fields become its arguments and options."""

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        _call(command, values)

    parameters = _parameters(command)
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _parameters(target: Any) -> list[inspect.Parameter]:
    return [
        leaf.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(target).parameters.values()
        for leaf in (_parameters(parameter.annotation) if is_dataclass(parameter.annotation) else [parameter])
    ]


def _call(target: Any, values: dict[str, Any]) -> Any:
    arguments = {
        name: _call(parameter.annotation, values) if is_dataclass(parameter.annotation) else values[name]
        for name, parameter in inspect.signature(target).parameters.items()
    }
    return target(**arguments)


def _assign(values: dict[str, Any], kind: Any, names: list[str], text: str) -> None:
    """Text is left for pydantic to convert, since only it knows what each setting is."""
    name, *rest = names
    fields = getattr(kind, "model_fields", {})
    if name not in fields:
        raise LanewayError(f"--set: there is no setting {name!r}; there are {', '.join(fields) or 'none'}")
    field = fields[name]
    if hasattr(field.annotation, "model_fields"):
        if not rest:
            raise LanewayError(f"--set: {name} is a group of {', '.join(field.annotation.model_fields)}")
        values[name] = dict(values.get(name, field.get_default(call_default_factory=True)))
        _assign(values[name], field.annotation, rest, text)
    elif rest:
        raise LanewayError(f"--set: {name} has no setting {rest[0]!r}")
    else:
        values[name] = text[1:-1].split(",") if text.startswith("[") and text.endswith("]") else text

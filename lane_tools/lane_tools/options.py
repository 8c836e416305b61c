"""Options that several commands share, in groups that `option_groups` spreads into flags."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from lane_core.errors import LanewayError
from lane_core.settings import Settings
from lane_core.vehicle import VEHICLE_HELP, VehicleName
from lane_tools.inputs import Input, InputCamera
from lane_tools.pipelines import PIPELINES

if TYPE_CHECKING:
    from lane_tools.batch import Job

S = TypeVar("S", bound=Settings)
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
FiguresFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the figures as JSON.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace this command's earlier results, if they are unchanged.")
]
Topic = Annotated[str | None, typer.Option(help="The camera topic, if a bag has several.")]
SteeringTopic = Annotated[str | None, typer.Option(help="The driver's steering, if a bag has several.")]
Wheelbase = Annotated[
    float, typer.Option(min=0.01, metavar="M", help="Turns a recorded Twist into a steering angle.")
]


@dataclass(frozen=True)
class InputOptions(Input):
    path: Annotated[
        Path,
        typer.Argument(metavar="INPUT", help="An image, a folder of images, a video, a ROS bag or a tub."),
    ]
    topic: Topic = None
    fps: Annotated[
        float | None, typer.Option(help="A folder is a sequence at this rate, not unrelated stills.")
    ] = None
    odom_topic: Annotated[
        str | None, typer.Option(help="A bag's odometry, or none. By default, odom or the only one.")
    ] = None


@dataclass(frozen=True)
class Batch:
    """The options of a command that runs one pipeline over one input."""

    source: InputOptions
    out: Folder
    overlay: Annotated[bool, typer.Option(help="Draw the results onto the frames.")] = True
    overwrite: Overwrite = False
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set any of the node's parameters. Repeatable."),
    ] = None
    vehicle: Annotated[VehicleName | None, typer.Option(help=VEHICLE_HELP)] = None

    def job(self, name: str, model: str | None = None, **flags: Any) -> "Job":
        from lane_tools.batch import Job

        entry, changes = PIPELINES[name], self.changes or []
        if model:
            if not entry.model_setting:
                raise LanewayError(f"the {name} pipeline has no model: leave out --model")
            changes = [f"{entry.model_setting}={model}", *changes]
        kind = resolve_name(entry.settings)
        if self.vehicle:
            if "vehicle" not in kind.model_fields:
                raise LanewayError(f"the {name} pipeline has no vehicle: leave out --vehicle")
            flags["vehicle"] = self.vehicle
        settings = changed_settings(kind, changes, **flags)
        pipeline = resolve_name(entry.pipeline)(settings)
        return Job(entry, pipeline, settings, self.source, self.out, self.overlay, self.overwrite)


def changed_settings(kind: type[S], changes: list[str], **values: Any) -> S:
    """Settings from a command's own flags, and from `--set`, which has the last word."""
    for change in changes:
        name, equals, text = change.partition("=")
        if not equals:
            raise LanewayError(f"--set takes NAME=VALUE, not {change!r}")
        _assign(values, kind, name.strip().split("."), text)
    return kind.checked(values)


def option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a Typer command take dataclasses and the camera, whose fields become its arguments and options."""

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        _call(command, values)

    parameters = _parameters(command)
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _is_group(annotation: Any) -> bool:
    return annotation is InputCamera or is_dataclass(annotation)


def _parameters(target: Any) -> list[inspect.Parameter]:
    if target is InputCamera:
        return [_camera_flag(name) for name in InputCamera.model_fields]
    parameters = []
    for parameter in inspect.signature(target).parameters.values():
        if _is_group(parameter.annotation):
            parameters += _parameters(parameter.annotation)
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))
    return parameters


def _camera_flag(name: str) -> inspect.Parameter:
    field = InputCamera.model_fields[name]
    flag = "--camera" if name == "file" else f"--{name.replace('_', '-')}"
    option = typer.Option(
        flag, help=field.description, rich_help_panel="Camera", show_default=bool(field.default)
    )
    annotation = Annotated[field.annotation, option]  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )


def _call(target: Any, values: dict[str, Any]) -> Any:
    if target is InputCamera:
        return InputCamera.checked({name: values[name] for name in InputCamera.model_fields})
    arguments = {
        name: _call(parameter.annotation, values) if _is_group(parameter.annotation) else values[name]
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
        group = values.get(name, field.get_default(call_default_factory=True))
        # What is left alone stays unset, for the vehicle's preset to fill in.
        values[name] = group.model_dump(exclude_unset=True) if isinstance(group, Settings) else dict(group)
        _assign(values[name], field.annotation, rest, text)
    elif rest:
        raise LanewayError(f"--set: {name} has no setting {rest[0]!r}")
    else:
        values[name] = text[1:-1].split(",") if text.startswith("[") and text.endswith("]") else text

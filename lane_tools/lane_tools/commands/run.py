"""`laneway run`: the launch files' nodes, for machines without `ros2 launch`."""

import inspect
from typing import Annotated, Any

import typer

from lane_bringup.launcher import require_ros, supervise
from lane_bringup.pipelines import Drive, Road, Taxi, Vehicle
from lane_bringup.simulators import Carla, Gazebo, Sim
from lane_bringup.stack import Stack, describe_argument
from lane_tools.app import app

STACKS = (Road, Taxi, Drive, Vehicle, Sim, Gazebo, Carla)

run = typer.Typer(help="Start ROS 2 nodes, as the launch file of the same name does.", no_args_is_help=True)
app.add_typer(run, name="run")


@app.command()
def engage(
    off: Annotated[bool, typer.Option("--off", help="Disengage: come to a controlled stop.")] = False,
    namespace: Annotated[str, typer.Option(help="That of the steering node.")] = "",
) -> None:
    """Let a running steering node move the vehicle."""
    require_ros()
    from lane_tools.ros.engage import set_engaged

    print(set_engaged(not off, Stack.checked({"namespace": namespace}).namespace))


def _add_command(kind: type[Stack]) -> None:
    def command(**options: Any) -> None:
        supervise(kind.checked(options).checked_programs())

    parameters = []
    for name, field in kind.model_fields.items():
        # The stack checks the values, so that both launchers refuse the same ones in the same words.
        shown: Any = field.annotation if field.annotation in (bool, int, float, float | None) else str | None
        option = typer.Option(help=describe_argument(field), show_default=bool(field.default))
        annotation = Annotated[shown, option]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
            )
        )
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.command(kind.__name__.lower(), help=kind.__doc__)(command)


for stack in STACKS:
    _add_command(stack)

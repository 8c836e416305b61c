"""A `Stack` as a description for `ros2 launch`."""

from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node as NodeAction

from lane_bringup.programs import Node, Program
from lane_bringup.stack import Stack, describe_argument


def launch_description(kind: type[Stack]) -> LaunchDescription:
    defaults = {name: _text(field.default) for name, field in kind.model_fields.items()}

    def start(context: LaunchContext) -> list[Action]:
        values = {name: context.launch_configurations[name] for name in defaults}
        stack = kind.checked({name: value for name, value in values.items() if value != defaults[name]})
        return [_action(program) for program in stack.programs()]

    arguments = [
        DeclareLaunchArgument(name, default_value=defaults[name], description=describe_argument(field))
        for name, field in kind.model_fields.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _text(default: object) -> str:
    return "" if default is None else str(default).lower() if isinstance(default, bool) else str(default)


def _action(program: Program) -> Action:
    def on_exit(event: ProcessExited, context: LaunchContext) -> Action | None:
        if context.is_shutdown:
            return None
        if successor := program.successor(event.returncode):
            return _action(successor)
        return Shutdown(reason=f"{program.name} has ended") if program.essential else None

    common: dict[str, Any] = {"additional_env": program.environment, "on_exit": on_exit, "output": "screen"}
    node = program.what
    if not isinstance(node, Node):
        return ExecuteProcess(cmd=list(node), **common)
    return NodeAction(
        package=node.package,
        executable=node.executable,
        name=node.name,
        namespace=node.namespace or None,
        parameters=[*node.parameter_files, *([dict(node.parameters)] if node.parameters else [])],
        remappings=list(node.remappings.items()),
        arguments=list(node.arguments),
        **common,
    )

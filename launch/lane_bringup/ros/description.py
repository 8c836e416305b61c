"""A launch as a description for `ros2 launch`. `lane_bringup.queries` says why this imports so little."""

from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node as NodeAction

from lane_bringup.programs import Node, Program
from lane_bringup.queries import launch_arguments, launch_programs


def launch_description(launch: str) -> LaunchDescription:
    arguments = launch_arguments(launch)

    def start(context: LaunchContext) -> list[Action]:
        values = context.launch_configurations
        changed = {name: values[name] for name, default, _ in arguments if values[name] != default}
        return [_action(program) for program in launch_programs(launch, changed)]

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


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
    parameters: list[Any] = list(node.parameter_files)
    if node.parameters:
        parameters.append(dict(node.parameters))
    return NodeAction(
        package=node.package,
        executable=node.executable,
        name=node.name,
        namespace=node.namespace or None,
        parameters=parameters,
        remappings=list(node.remappings.items()),
        arguments=list(node.arguments),
        **common,
    )

"""Does for each installed launch file what `ros2 launch` does, short of calling the launch system.

It runs in the system's Python, takes a bag to replay, and prints the executables of each launch.
"""

import ast
import json
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from lane_bringup.programs import Node, package_executable
from lane_bringup.queries import launch_arguments, launch_programs

LAUNCH_SYSTEM = ("launch", "launch_ros")


def import_what_it_needs(file):
    """Our modules that need the launch system are read in their turn, since they cannot be imported."""
    for statement in ast.walk(ast.parse(Path(file).read_text())):
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        else:
            modules = [statement.module] if isinstance(statement, ast.ImportFrom) else []
        for module in modules:
            if module.startswith("lane_bringup.ros."):
                import_what_it_needs(find_spec(module).origin)
            elif module.partition(".")[0] not in LAUNCH_SYSTEM:
                import_module(module)


executables = {}
prefix = Path(package_executable("lane_bringup", "describe")).parents[2]
for file in prefix.glob("share/lane_bringup/*.launch.py"):
    import_what_it_needs(file)
    name = file.name.removesuffix(".launch.py")
    assert f'launch_description("{name}")' in file.read_text()
    arguments = [argument.name for argument in launch_arguments(name)]
    programs = launch_programs(name, {"bag": sys.argv[1]} if "bag" in arguments else {})
    nodes = [program.what for program in programs if isinstance(program.what, Node)]
    executables[name] = [package_executable(node.package, node.executable) for node in nodes]
print(json.dumps(executables))

"""What `ros2 launch` needs to know of a launch, found out with the standard library alone.

`ros2` runs in the system's Python whatever virtual environment is active, so it cannot import our
dependencies. It asks the `describe` executable instead, which colcon ties to the same Python as the nodes.
Putting the environment on PYTHONPATH would give every other ROS tool in the shell our windowless OpenCV.
"""

import json
import pickle
import subprocess
from collections.abc import Mapping
from typing import Any, NamedTuple

from lane_bringup.programs import Program, package_executable
from lane_core.errors import LanewayError


class Argument(NamedTuple):
    name: str
    default: str
    description: str


def launch_arguments(launch: str) -> list[Argument]:
    return _ask(launch)


def launch_programs(launch: str, values: Mapping[str, str]) -> list[Program]:
    """`values` holds the arguments that differ from their defaults."""
    return _ask(launch, json.dumps(dict(values)))


def _ask(*question: str) -> Any:
    reply = subprocess.run(
        [package_executable("lane_bringup", "describe"), *question], stdout=subprocess.PIPE
    )
    if reply.returncode:
        raise LanewayError(
            "Laneway failed to load, as shown above: build it with `python -m colcon build` in the virtual "
            "environment that has its dependencies (docs/ros.md)"
        )
    answer = pickle.loads(reply.stdout)
    if isinstance(answer, LanewayError):
        raise answer
    return answer

"""A process to start, in words that both launchers understand."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lane_bringup.dds import fresh_port_environment
from lane_core.errors import LanewayError

MAX_RESTARTS = 5


@dataclass(frozen=True)
class Node:
    """A ROS node. Laneway's own have a `module`, which `laneway run` starts with `python -m`."""

    package: str
    executable: str
    name: str
    module: str = ""
    namespace: str = ""
    parameter_files: Sequence[Path] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """These win over the files, and later files over earlier ones."""
    remappings: Mapping[str, str] = field(default_factory=dict)
    arguments: Sequence[str] = ()


@dataclass(frozen=True)
class Program:
    what: Node | Sequence[str]
    """A node, or a command line."""
    environment: Mapping[str, str] = field(default_factory=dict)
    essential: bool = True
    """Whether everything else stops when it has ended for good."""
    restarts: int = 0

    @property
    def name(self) -> str:
        return self.what.name if isinstance(self.what, Node) else Path(self.what[0]).name

    def successor(self, exit_code: int) -> "Program | None":
        """What to start in place of a node that a signal killed. One that exited would only exit again."""
        if exit_code >= 0 or self.restarts >= MAX_RESTARTS or not isinstance(self.what, Node):
            return None
        parameters = dict(self.what.parameters)
        if "start_engaged" in parameters:  # After a fault, a vehicle waits to be engaged again.
            parameters["start_engaged"] = False
        node = replace(self.what, parameters=parameters)
        environment = {**self.environment, **fresh_port_environment(self.environment)}
        return replace(self, what=node, environment=environment, restarts=self.restarts + 1)


def package_executable(package: str, executable: str) -> str:
    """The file that `ros2 run` would start."""
    for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep):
        if found := shutil.which(executable, path=f"{prefix}/lib/{package}"):
            return found
    raise LanewayError(f"the ROS package {package} is not installed, or not sourced")

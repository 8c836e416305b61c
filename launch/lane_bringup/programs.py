"""A process to start, in words that both launchers understand."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

CONFIG = Path(__file__).parent / "config"
MAX_RESTARTS = 5
DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_DDS_CHOICES = (DDS_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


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
        return replace(self, what=replace(self.what, parameters=parameters), restarts=self.restarts + 1)


def large_image_environment() -> dict[str, str]:
    """Gives a process that publishes images the large-image profile, unless the user has set up Fast DDS."""
    if any(map(os.environ.get, USERS_DDS_CHOICES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    localhost = (
        os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        or os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    )
    return {DDS_PROFILE: str(CONFIG / f"fastdds-large-images{'-localhost' * localhost}.xml")}


def private_domain_environment() -> dict[str, str]:
    """For tests and benchmarks, which publish images and commands: this machine only, and another domain."""
    others = [str(domain) for domain in range(1, 100) if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    return {
        "ROS_DOMAIN_ID": secrets.choice(others),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}),
    }

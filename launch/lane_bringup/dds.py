"""Environment variables that set up DDS for a process."""

import os
import re
import secrets
from collections.abc import Mapping
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from lane_bringup import CONFIG

DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
USERS_DDS_CHOICES = (DDS_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
OTHER_WAYS_TO_PEERS = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI")
MIDDLEWARES_WITH_A_RANGE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
# Other processes count up from 0, and discovery on localhost looks no further than 31.
_SPARE_PARTICIPANT_IDS = cycle(range(30, 14, -1))


def large_image_environment() -> dict[str, str]:
    """Gives a process that publishes images the large-image profile, unless the user has set up Fast DDS."""
    return _with_profile("fastdds-large-images.xml", os.environ)


def udp_only_environment() -> dict[str, str]:
    """For a peer whose Fast DDS cannot share memory with ROS's, unless the user has set up Fast DDS."""
    return _with_profile("fastdds-udp-only.xml", os.environ)


def fresh_port_environment(own_variables: Mapping[str, str] | None = None) -> dict[str, str]:
    """A process's profile, or the large-image one, on another port than a killed process has left behind.

    A process that takes over such a shared memory port now and then never receives anything.
    """
    own_variables = own_variables or {}
    usual = _with_profile("fastdds-large-images.xml", {**os.environ, **own_variables})
    source = own_variables.get(DDS_PROFILE) or usual.get(DDS_PROFILE)
    if source is None:
        return {}
    number = next(_SPARE_PARTICIPANT_IDS)
    text = re.sub(
        r"<rtps>(<participantID>\d+</participantID>)?",
        f"<rtps><participantID>{number}</participantID>",
        Path(source).read_text(),
    )
    profile = Path(_scratch().name, f"{secrets.token_hex(8)}.xml")
    profile.write_text(text)
    return {DDS_PROFILE: str(profile)}


def local_discovery_environment() -> dict[str, str]:
    """Asks the middleware to keep a process to this machine. `stays_on_this_machine` says if it will."""
    return {} if os.environ.get(DISCOVERY_RANGE) == "OFF" else {DISCOVERY_RANGE: "LOCALHOST"}


def stays_on_this_machine(own_variables: Mapping[str, str]) -> bool:
    """Whether it is certain that no other machine can discover a process with these variables."""
    variables = {**os.environ, **own_variables}
    middleware = variables.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if middleware not in MIDDLEWARES_WITH_A_RANGE:
        return False
    if _user_has_set_up_fast_dds() or any(variables.get(name) for name in OTHER_WAYS_TO_PEERS):
        return False
    return _discovery_range(variables) in ("LOCALHOST", "OFF")


def private_domain_environment() -> dict[str, str]:
    """For tests and benchmarks, which publish images and commands: this machine only, and another domain."""
    others = [str(domain) for domain in range(1, 100) if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    environment = {
        "ROS_DOMAIN_ID": secrets.choice(others),
        DISCOVERY_RANGE: "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if _discovery_range({**os.environ, **environment}) != "LOCALHOST":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


def _with_profile(name: str, variables: Mapping[str, str]) -> dict[str, str]:
    if _user_has_set_up_fast_dds():
        return {}
    if _discovery_range(variables) == "LOCALHOST":  # Any UDP transport of ours would open the network again.
        name = "fastdds-large-images-localhost.xml"
    return {DDS_PROFILE: str(CONFIG / name)}


def _user_has_set_up_fast_dds() -> bool:
    return any(map(os.environ.get, USERS_DDS_CHOICES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()


def _discovery_range(variables: Mapping[str, str]) -> str:
    """The one that ROS will use."""
    if variables.get("ROS_LOCALHOST_ONLY") == "1":
        return "LOCALHOST"
    if variables.get("ROS_DISTRO") == "humble":  # It is older than the variable.
        return "SUBNET"
    return variables.get(DISCOVERY_RANGE) or "SUBNET"


@cache
def _scratch() -> "TemporaryDirectory[str]":
    return TemporaryDirectory(prefix="laneway-dds-")

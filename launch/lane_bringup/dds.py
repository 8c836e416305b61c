"""Environment variables that set up DDS for a process."""

import os
import secrets
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from lane_bringup import CONFIG

DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_DDS_CHOICES = (DDS_PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
# Other processes count up from 0, and discovery on localhost looks no further than 31.
_SPARE_PARTICIPANT_IDS = cycle(range(30, 14, -1))


def large_image_environment() -> dict[str, str]:
    """Gives a process that publishes images the large-image profile, unless the user has set up Fast DDS."""
    if any(map(os.environ.get, USERS_DDS_CHOICES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    localhost = (
        os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        or os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    )
    return {DDS_PROFILE: str(CONFIG / f"fastdds-large-images{'-localhost' * localhost}.xml")}


def fresh_port_environment() -> dict[str, str]:
    """The large-image profile, on another port than a killed process has left behind.

    A process that takes over such a shared memory port now and then never receives anything.
    """
    environment = large_image_environment()
    if environment:
        number = next(_SPARE_PARTICIPANT_IDS)
        packaged = Path(environment[DDS_PROFILE]).read_text()
        profile = Path(_scratch().name, f"participant{number}.xml")
        profile.write_text(packaged.replace("<rtps>", f"<rtps><participantID>{number}</participantID>"))
        environment[DDS_PROFILE] = str(profile)
    return environment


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


@cache
def _scratch() -> "TemporaryDirectory[str]":
    return TemporaryDirectory(prefix="laneway-dds-")

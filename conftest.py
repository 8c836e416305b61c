import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from lane_bringup.dds import private_domain_environment

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared_data():
    """The real samples, which are not part of the repository."""
    folder = Path(__file__).resolve().parent.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real samples are not in ../shared/data")
    return folder


@pytest.fixture
def read_only(tmp_path):
    """Makes folders and a home read-only. Returns the start of a command line that must respect that."""
    home = tmp_path / "home"
    home.mkdir()
    locked = []

    def lock(*folders):
        locked.extend([home, *folders])
        subprocess.run(["chmod", "-R", "a-w", *locked], check=True)
        command = ["env", f"HOME={home}", f"TMPDIR={tmp_path}"]
        for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR", "ROS_HOME", "ROS_LOG_DIR"):
            command.insert(1, f"--unset={name}")
        if os.geteuid() == 0:  # This capability is what lets root ignore modes.
            command += ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        assert subprocess.run([*command, "touch", home / "file"], capture_output=True).returncode
        return command

    yield lock
    if locked:
        subprocess.run(["chmod", "-R", "u+w", *locked], check=True)


@pytest.fixture
def private_ros_domain(monkeypatch, tmp_path):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    for name, value in private_domain_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@pytest.fixture
def probe(private_ros_domain, tmp_path):
    from ros_probe import Probe

    probe = Probe(tmp_path)
    yield probe
    probe.close()

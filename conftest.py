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

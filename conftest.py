import os
import random
from pathlib import Path

import pytest
from hypothesis import settings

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
    """Tests publish vehicle commands, so they stay on this machine and off the user's own domain."""
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    others = [domain for domain in range(1, 100) if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    monkeypatch.setenv("ROS_DOMAIN_ID", str(random.SystemRandom().choice(others)))
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))


@pytest.fixture
def probe(private_ros_domain, tmp_path):
    from ros_probe import Probe

    probe = Probe(tmp_path)
    yield probe
    probe.close()

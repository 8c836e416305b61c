"""The loop closed through a real, headless Gazebo: `make test-gazebo`."""

import json
import os
import signal
from pathlib import Path

import pytest
from driving_launch import start_launch

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
if "LANEWAY_GAZEBO" not in os.environ:
    pytest.skip("LANEWAY_GAZEBO is not set: use `make test-gazebo`", allow_module_level=True)

from nav_msgs.msg import Odometry

DEADLINE_S = 400
LAUNCH = ["gazebo", "--bridge", "laneway"]


@pytest.fixture(autouse=True)
def ros_gz_is_sourced(monkeypatch, tmp_path):
    """Which points `gz` at commands other than those of the Gazebo under test."""
    monkeypatch.setenv("GZ_CONFIG_PATH", str(tmp_path))


def descendants(pid):
    """The command lines of the processes that this one started, by id."""
    found = {}
    for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        found |= {child: Path(f"/proc/{child}/cmdline").read_text(), **descendants(child)}
    return found


@pytest.mark.parametrize("driver", ["lanes", "cnn", "taxiway"])
def test_drives_20_seconds_without_a_departure(probe, tmp_path, driver):
    report = tmp_path / "report.json"
    options = ["--driver", driver, "--seconds", "20", "--report", report]
    launch = start_launch(probe, tmp_path, *LAUNCH, *options)
    assert launch.wait(DEADLINE_S) == 0, probe.output(launch)
    result = json.loads(report.read_text())
    assert result["outcome"] == "completed"
    assert result["metres"] > 70


def test_follows_a_car_that_stops_and_moves_off_again(probe, tmp_path):
    report = tmp_path / "report.json"
    options = ["--traffic", "stop_and_go", "--seconds", "32", "--report", report]
    launch = start_launch(probe, tmp_path, *LAUNCH, *options)
    assert launch.wait(2 * DEADLINE_S) == 0, probe.output(launch)
    result = json.loads(report.read_text())
    assert result["outcome"] == "completed"
    assert result["stops"] >= 1
    assert 2 < result["least_gap"] < 8
    assert result["metres"] > 55  # The car stood 50 m from the start.


def test_the_vehicle_stops_when_the_steering_node_is_killed(probe, tmp_path):
    odometry = probe.listen(Odometry, "/car/truth/odometry")
    launch = start_launch(probe, tmp_path, *LAUNCH, "--driver", "cnn", "--namespace", "car")
    probe.until(lambda: odometry and odometry[-1].twist.twist.linear.x > 4, DEADLINE_S)
    processes = descendants(launch.pid)
    (steering,) = (pid for pid, command in processes.items() if "steering_control.control.node" in command)
    os.kill(steering, signal.SIGKILL)
    probe.until(lambda: odometry[-1].twist.twist.linear.x < 0.01)

    probe.diagnosis("steering", "ready to engage")  # The launch has restarted it.
    odometry.clear()
    probe.until(lambda: len(odometry) >= 10)
    assert all(abs(message.twist.twist.linear.x) < 0.01 for message in odometry)

    launch.send_signal(signal.SIGINT)
    assert launch.wait(60) == 0
    assert not [command for pid, command in processes.items() if Path(f"/proc/{pid}").exists()]

"""Our own simulator, a detector, the steering node and the gate: four processes that meet over DDS."""

import json

import pytest
from driving_launch import start_launch

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from nav_msgs.msg import Odometry
from std_srvs.srv import SetBool

from lane_msgs.msg import LaneState

TIMEOUT_S = 2.0
"""Long enough that a loaded machine does not stop the vehicle by itself."""
NODES = {
    "steering_control.control.gate_node": {"timeout": TIMEOUT_S},
    "lane_perception.node": {},
    "steering_control.control.node": {
        "source": "follower",
        "follower.speed": 1.5,
        **dict.fromkeys(("input_timeout", "max_age", "stall_timeout"), TIMEOUT_S),
    },
    "lane_sim.node": {"length": 600, "frame_rate": 10},
}


def test_whichever_node_is_killed_the_vehicle_stops_and_waits_to_be_engaged(probe):
    processes = {module: probe.start(module, parameters) for module, parameters in NODES.items()}
    odometry, truth = probe.listen(Odometry, "truth/odometry"), probe.listen(LaneState, "truth/lane_state")

    def speed():
        return odometry[-1].twist.twist.linear.x

    def drive():
        probe.until(lambda: probe.call(SetBool, "steering/engage", data=True).success and speed() > 1)

    probe.until(lambda: odometry)
    for module, parameters in NODES.items():
        drive()
        processes[module].kill()
        if module != "steering_control.control.gate_node":  # Without a gate, nobody can send the stop.
            probe.diagnosis("gate", "closed")
        processes[module] = probe.start(module, parameters)
        probe.diagnosis("gate", "closed")
        probe.diagnosis("steering", "ready to engage")
        probe.until(lambda: speed() == 0)
        waited = len(odometry)
        probe.until(lambda waited=waited: len(odometry) > waited + 5)
        assert all(message.twist.twist.linear.x == 0 for message in odometry[waited:]), module
    drive()
    assert max(abs(state.lateral_offset) for state in truth) < 0.8


def test_the_sim_launch_drives_off_and_reports_without_overwriting(probe, tmp_path):
    report = tmp_path / "report.json"
    options = ["sim", "--namespace", "car", "--driver", "cnn", "--seconds", "4", "--report", report]
    first = start_launch(probe, tmp_path, *options)
    probe.until(lambda: first.poll() is not None)
    assert first.returncode == 0, probe.output(first)
    assert "Traceback" not in probe.output(first)
    text = report.read_text()
    assert json.loads(text)["outcome"] == "completed"

    second = start_launch(probe, tmp_path, *options)
    assert probe.until(second.poll)
    assert "already exists" in probe.output(second)
    assert report.read_text() == text

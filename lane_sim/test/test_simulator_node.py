import json

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

SMALL = {"length": 300, "frame_rate": 10, "image_width": 160}


@pytest.mark.parametrize("odometry", [True, False])
def test_odom_gives_the_speed_unless_it_is_turned_off(probe, odometry):
    odom, truth = probe.listen(Odometry, "odom"), probe.listen(Odometry, "truth/odometry")
    commands, forward = probe.node.create_publisher(Twist, "cmd_vel", 1), Twist()
    forward.linear.x = 1.0
    probe.start("lane_sim.node", SMALL | {"odometry": odometry})
    probe.until(lambda: truth and commands.get_subscription_count())
    commands.publish(forward)
    probe.until(lambda: sum(message.twist.twist.linear.x == 1 for message in truth) > 5)
    assert [message.twist.twist.linear.x for message in odom[-1:]] == ([1] if odometry else [])


def test_the_car_ahead_waits_for_the_vehicle_and_ramming_it_fails_the_drive(probe, tmp_path):
    report, truth = tmp_path / "report.json", probe.listen(Odometry, "truth/odometry")
    commands, forward = probe.node.create_publisher(Twist, "cmd_vel", 1), Twist()
    forward.linear.x = 20.0
    drive = {"traffic": "stop_and_go", "seconds": 20.0, "report": str(report)}
    simulator = probe.start("lane_sim.node", SMALL | drive)
    probe.until(lambda: len(truth) > 10 and commands.get_subscription_count())
    commands.publish(forward)
    probe.until(lambda: simulator.poll() is not None)
    summary = json.loads(report.read_text())
    assert (simulator.returncode, summary["outcome"], summary["least_gap"]) == (1, "made contact", 0)
    assert summary["metres"] > 14

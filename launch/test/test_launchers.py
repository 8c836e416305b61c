"""The real nodes, started by `laneway run` and, where it is installed, by `ros2 launch`."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import cycle, islice

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

import av
import psutil
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from lane_bringup.simulators import Sim
from lane_core.ros.messages import seconds
from lane_msgs.msg import LaneArray, TaxiwayScene
from lane_sim.roads.drives import road_drive
from lane_sim.vehicle import CAR_CAMERA
from lane_tools import LANEWAY

# Frames this small need no DDS profile, which the test's own process lacks.
CAMERA = CAR_CAMERA.resized(320, 180)


@pytest.fixture(scope="module")
def road():
    return next(road_drive(CAMERA, seed=1, seconds=1).frames()).image


@pytest.fixture(params=["laneway run", "ros2 launch"])
def launch(request, probe):
    if request.param == "ros2 launch" and not shutil.which("ros2"):
        pytest.skip("ros2 launch is not installed")

    def start(name, **arguments):
        if request.param == "laneway run":
            words = [f"--{key.replace('_', '-')}={value}" for key, value in arguments.items()]
            return probe.run([*LANEWAY, "run", name, *words])
        words = [f"{key}:={value}" for key, value in arguments.items()]
        return probe.run(["ros2", "launch", "--noninteractive", "lane_bringup", f"{name}.launch.py", *words])

    return start


def detector(launcher):
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(launcher.pid).children()
        return next((child for child in children if "__node:=lane_detector" in child.cmdline()), None)


def own_ports(process):
    """Those that RTPS assigns to one participant of the domain."""
    first = 7410 + 250 * int(os.environ["ROS_DOMAIN_ID"])
    return {connection.laddr.port for connection in process.net_connections("udp")} & {
        *range(first, first + 240)
    }


def stops_cleanly(probe, process):
    children = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGINT)
    probe.until(lambda: process.poll() is not None)
    assert not any(child.is_running() for child in children)
    assert process.returncode == 0
    assert not any(
        word in probe.output(process) for word in ("Traceback", "exit code 1", "unknown parameter")
    )


def test_road_and_taxi_answer_one_camera_side_by_side(probe, launch, road):
    lanes, scenes = probe.listen(LaneArray, "/a/lanes"), probe.listen(TaxiwayScene, "/b/taxiway/scene")
    processes = [
        launch("road", namespace="a", camera_topic="/front/image"),
        launch("taxi", namespace="b", camera_topic="/front/image"),
    ]
    probe.publisher(Image, "/front/image", qos_profile_sensor_data)
    stamps = []
    probe.every(0.1, lambda: stamps.append(seconds(probe.send_image(road, None, CAMERA, "/front/image"))))
    probe.until(lambda: scenes and lanes and any(lane.ground_points for lane in lanes[-1].lanes))
    assert {seconds(answer.header.stamp) for answer in lanes + scenes} <= set(stamps)
    for process in processes:
        stops_cleanly(probe, process)


def test_a_vehicle_stands_until_engaged_and_stops_for_good_when_its_detector_is_killed(probe, launch, road):
    commands = probe.listen(TwistStamped, "/controller/reference")
    process = launch("vehicle", output="twist_stamped", command_topic="/controller/reference")
    frames = cycle([road, road ^ 1])  # Identical frames would be taken for a frozen camera.
    probe.every(0.05, lambda: probe.send_image(next(frames), camera=CAMERA))
    probe.diagnosis("steering", "ready to engage")
    assert not any(command.twist.linear.x for command in probe.until(lambda: commands))

    def drives():
        engage = probe.run([*LANEWAY, "engage"])
        probe.until(lambda: engage.poll() is not None)
        return any(command.twist.linear.x > 0 for command in commands)

    probe.until(drives)
    killed = detector(process)
    old_ports = own_ports(killed)
    killed.kill()
    probe.until(lambda: detector(process) not in (None, killed) and own_ports(detector(process)))
    probe.diagnosis("steering", "ready to engage")
    probe.until(lambda: commands[-1].twist.linear.x == 0)
    assert old_ports and not old_ports & own_ports(detector(process))
    stops_cleanly(probe, process)


def test_a_node_that_cannot_start_ends_the_launch_and_says_why(probe, launch):
    process = launch("drive", model="absent.onnx")
    probe.until(lambda: process.poll() is not None)
    assert "absent.onnx" in probe.output(process)
    assert "Traceback" not in probe.output(process)


def test_nodes_do_not_outlive_a_killed_laneway_run(probe):
    process = probe.run([*LANEWAY, "run", "road"])
    probe.diagnosis("lane_detector", "nobody publishes /camera/image_raw")
    process.kill()
    probe.until(lambda: not probe.node.count_publishers("/lanes"))


def test_a_node_starts_with_a_read_only_home(probe, read_only):
    probe.run([*read_only(), *LANEWAY, "run", "road"])
    assert probe.diagnosis("lane_detector", "nobody publishes /camera/image_raw")


def test_a_simulation_that_cannot_be_kept_to_this_machine_drives_without_cmd_vel(probe, launch, monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    odometry = probe.listen(Odometry, "/truth/odometry")
    launch("sim", driver="cnn")
    probe.until(lambda: odometry and odometry[-1].twist.twist.linear.x > 0)
    assert probe.node.count_publishers("/simulator/cmd_vel") == 1
    assert probe.node.count_publishers("/cmd_vel") == 0


def test_a_real_video_gives_lanes(shared_data, probe, launch):
    with av.open(shared_data / "lanes" / "highway.mp4") as video:
        frames = cycle(
            [f.to_ndarray(width=320, height=180, format="bgr24") for f in islice(video.decode(video=0), 20)]
        )
    lanes = probe.listen(LaneArray, "/lanes")
    launch("road", fov=60, height=1.3)
    probe.every(0.1, lambda: probe.send_image(next(frames)))
    probe.until(lambda: lanes and len(lanes[-1].lanes) >= 2)


def test_replay_plays_a_bag_into_the_lane_node(probe, tmp_path):
    pytest.importorskip("rosbag2_py", reason="rosbag2 is not installed")
    subprocess.run(
        [*LANEWAY, "sim", "record", "road", "--seconds", "2", "--out", tmp_path / "drive"], check=True
    )
    bag = next((tmp_path / "drive").rglob("metadata.yaml")).parent
    lanes = probe.listen(LaneArray, "/lanes")
    command = [
        "ros2",
        "launch",
        "--noninteractive",
        "lane_bringup",
        "replay.launch.py",
        f"bag:={bag}",
        "loop:=true",
    ]
    probe.run(command)
    probe.until(lambda: any(lane.ground_points for answer in lanes for lane in answer.lanes))


def test_no_node_loads_torch():
    modules = ", ".join(
        {p.what.module for driver in ("lanes", "taxiway") for p in Sim(driver=driver).programs()}
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], check=True
    )

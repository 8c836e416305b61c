"""What the launches start, checked without starting it."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

from lane_bringup import CONFIG
from lane_bringup.dds import DDS_PROFILE, USERS_DDS_CHOICES, large_image_environment
from lane_bringup.pipelines import Drive, Road, Taxi, Vehicle
from lane_bringup.programs import MAX_RESTARTS
from lane_bringup.replay import Replay
from lane_bringup.simulators import Gazebo, Sim
from lane_core.bags.writer import new_bag
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields

ROOT = Path(__file__).resolve().parents[2]


def nodes(stack):
    return {program.name: program.what for program in stack.programs()}


def test_arguments_that_were_left_alone_do_not_override_parameter_files(tmp_path):
    own = tmp_path / "own.yaml"
    own.write_text("/**: {ros__parameters: {compressed: true}}")
    node = nodes(Road(params_file=str(own), pitch=0, model="erf"))["lane_detector"]
    assert node.parameter_files == [CONFIG / "road.yaml", own]
    assert node.parameters == {"camera.pitch": 0, "detector.model": "erf"}


@pytest.mark.parametrize(
    ("images", "info"),
    [
        ("/a/b/image", "/a/b/camera_info"),
        ("image", "camera_info"),
        *((f"/a/image/{transport}", "/a/camera_info") for transport in ("compressed", "ffmpeg", "foxglove")),
    ],
)
def test_camera_info_is_looked_for_beside_the_images(images, info):
    assert Road(camera_topic=images).camera_remappings()["camera/camera_info"] == info


@pytest.mark.parametrize(
    ("driver", "expected"),
    [("lanes", ["lane_detector"]), ("taxiway", ["taxiway_detector"]), ("cnn", ["steering_network"])],
)
def test_a_vehicle_gets_its_driver_and_the_gate_and_starts_disengaged(driver, expected):
    started = nodes(Vehicle(driver=driver, detector=False))
    assert list(started) == [*expected, "steering", "gate"]
    assert not any("start_engaged" in node.parameters for node in started.values())


@pytest.mark.parametrize("kind", [Drive, partial(Vehicle, driver="cnn")])
def test_the_network_drives_only_beside_the_lane_detector(kind):
    started = nodes(kind(model="udacity", height=1.5))
    assert started["steering"].parameters["needs_detector"]
    assert started["lane_detector"].parameters == {"camera.height": 1.5}
    assert started["lane_detector"].remappings["camera_health"] != "camera_health"


@pytest.mark.parametrize("text", ["", "height: 2", "lane_detector: {height: 2}", "a: [", None])
def test_a_file_that_is_no_parameter_file_is_refused(tmp_path, text):
    if text is not None:
        (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(LanewayError, match=r"own\.yaml"):
        Road(params_file=str(tmp_path / "own.yaml")).checked_programs()


@pytest.mark.parametrize("name", ["my car", "1st", "a//b", "vorn-links"])
def test_a_name_that_ros_would_refuse_is_refused_first(name):
    with pytest.raises(LanewayError, match="not a ROS name"):
        Road.checked({"namespace": name})


def test_a_killed_node_comes_back_disengaged_and_not_for_ever():
    program = Drive().driving("cnn", {"start_engaged": True})[1]
    assert program.successor(1) is None
    for _ in range(MAX_RESTARTS):
        program = program.successor(-9)
        assert program.what.parameters["start_engaged"] is False
    assert program.successor(-9) is None


@pytest.fixture
def default_dds(monkeypatch):
    for name in (*USERS_DDS_CHOICES, "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("choice", USERS_DDS_CHOICES)
def test_the_dds_profile_gives_way_to_the_users_own(default_dds, monkeypatch, choice):
    assert Path(large_image_environment()[DDS_PROFILE]).is_file()
    monkeypatch.setenv(choice, "own")
    assert large_image_environment() == {}


@pytest.mark.parametrize(
    "limit", [("ROS_LOCALHOST_ONLY", "1"), ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")]
)
def test_the_dds_profile_adds_no_network_transport_when_discovery_is_local(default_dds, monkeypatch, limit):
    monkeypatch.setenv(*limit)
    assert re.findall("<type>(.*)</type>", Path(large_image_environment()[DDS_PROFILE]).read_text()) == [
        "SHM"
    ]


@pytest.mark.parametrize("kind", [Road, Taxi, Drive])
def test_rviz_shows_the_topics_of_the_node_that_runs(kind):
    node, *_, rviz = nodes(kind(rviz=True)).values()
    displays = yaml.safe_load(Path(rviz.arguments[1]).read_text())["Visualization Manager"]["Displays"]
    shown = {
        display["Class"].split("/")[1]: display["Topic"]["Value"]
        for display in displays
        if "Topic" in display
    }
    name = node.name.removesuffix("_network")
    scan = {"LaserScan": "free_space"} if name == "lane_detector" else {}
    assert shown == {"MarkerArray": f"{name}/markers", "Image": f"{name}/overlay"} | scan


@pytest.mark.parametrize("driver", ["lanes", "taxiway", "cnn"])
def test_colcon_installs_an_executable_for_every_node(driver):
    for node in [*nodes(Sim(driver=driver)).values(), *nodes(Gazebo(bridge="laneway")).values()]:
        assert f"{node.executable} = {node.module}:main" in (ROOT / node.package / "setup.py").read_text()


def test_replay_finds_the_camera_and_plays_nothing_that_could_move_a_vehicle(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        bag.write("/front/image", IMAGE_TYPE, image_fields(np.zeros((4, 4, 3), np.uint8)), 1)
        bag.write("/cmd_vel", "geometry_msgs/msg/Twist", {"linear": {"x": 5.0}}, 2)
    started = nodes(Replay(bag=str(tmp_path / "bag"), pipeline="drive", height=1.5))
    assert list(started) == ["steering_network", "ros2"]
    assert started["steering_network"].remappings["camera/image_raw"] == "/front/image"
    assert started["ros2"][-2:] == ["--topics", "/front/image"]
    assert started["steering_network"].parameters["camera.height"] == 1.5


@pytest.mark.parametrize(("asked", "played"), [("", ["/car/odom"]), ("gps", ["/gps"]), ("none", [])])
def test_replay_plays_the_odometry_and_the_indicator_into_the_node(tmp_path, asked, played):
    with new_bag(tmp_path / "bag") as bag:
        bag.write("/image", IMAGE_TYPE, image_fields(np.zeros((4, 4, 3), np.uint8)), 1)
        bag.write("/car/indicator", "std_msgs/msg/Int8", {}, 2)
        for topic in ("/car/odom", "/gps", "/truth/odometry"):
            bag.write(topic, "nav_msgs/msg/Odometry", {}, 3)
    started = nodes(Replay(bag=str(tmp_path / "bag"), odom_topic=asked))
    player, remappings = started["ros2"], started["lane_detector"].remappings
    assert player[player.index("--topics") + 1 :] == ["/image", *played, "/car/indicator"]
    assert (remappings["odom"], remappings["indicator"]) == (played[0] if played else asked, "/car/indicator")

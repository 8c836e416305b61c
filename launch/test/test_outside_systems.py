"""What the launches must get right about ROS's distributions, middlewares and tools, Gazebo and CARLA."""

import json
import math
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from lane_bringup import CONFIG
from lane_bringup.dds import DDS_PROFILE, USERS_DDS_CHOICES, large_image_environment
from lane_bringup.replay import Replay
from lane_bringup.simulators import Carla, Gazebo, Sim
from lane_core.bags.writer import new_bag
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_sim.gazebo.installation import Gazebo as GazeboInstallation

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    """Starts from a machine where nothing is set up, and sets variables."""
    prefixes = ("ROS_", "RMW_", "GZ_", "CYCLONEDDS_", "LANEWAY_", "AMENT_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name in USERS_DDS_CHOICES:
            monkeypatch.delenv(name)

    def set_all(**values):
        for name, value in values.items():
            monkeypatch.setenv(name, str(value))

    return set_all


def programs(stack):
    return {program.name: program for program in stack.programs()}


def transports(environment):
    return re.findall("<type>(.*)</type>", Path(environment[DDS_PROFILE]).read_text())


def test_humble_keeps_a_network_transport_since_it_ignores_the_discovery_range(variables):
    variables(ROS_DISTRO="humble", ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    assert "UDPv4" in transports(large_image_environment())
    variables(ROS_LOCALHOST_ONLY="1")
    assert transports(large_image_environment()) == ["SHM"]


def test_humble_gets_the_plugin_that_plays_our_bags():
    assert "<exec_depend>rosbag2_storage_mcap<" in (ROOT / "launch" / "package.xml").read_text()


@pytest.mark.parametrize(
    ("machine", "topic"),
    [
        ({"ROS_DISTRO": "jazzy"}, "cmd_vel"),
        ({"ROS_DISTRO": "jazzy", "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, "cmd_vel"),
        ({"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}, "cmd_vel"),
        ({"ROS_DISTRO": "humble"}, "simulator/cmd_vel"),
        ({"RMW_IMPLEMENTATION": "rmw_zenoh_cpp", "ROS_LOCALHOST_ONLY": "1"}, "simulator/cmd_vel"),
        ({"ROS_STATIC_PEERS": "robot.invalid"}, "simulator/cmd_vel"),
        ({"ROS_DISCOVERY_SERVER": "robot.invalid"}, "simulator/cmd_vel"),
        ({DDS_PROFILE: "own.xml"}, "simulator/cmd_vel"),
    ],
)
def test_a_simulation_uses_cmd_vel_only_where_no_other_machine_can_hear_it(variables, machine, topic):
    variables(**machine)
    listeners = {"simulator": Sim(), "gazebo": Gazebo(), "gazebo_bridge": Gazebo(bridge="ros_gz")}
    for listener, stack in listeners.items():
        started = programs(stack)
        for name in ("gate", listener):
            assert started[name].what.remappings.get("cmd_vel", "cmd_vel") == topic


def test_a_simulations_gate_stays_on_this_machine_when_it_is_restarted():
    gate = programs(Sim())["gate"]
    for _ in range(2):
        gate = gate.successor(-9)
        assert transports(gate.environment) == ["SHM"]
        assert Path(gate.environment[DDS_PROFILE]).read_text().count("<participantID>") == 1


def install_gz(prefix, commands, version=""):
    """Answers as `gz` does, which has no commands if GZ_CONFIG_PATH leads elsewhere."""
    program = prefix / "bin" / "gz"
    program.parent.mkdir(parents=True)
    program.write_text(
        f'#!/bin/sh\n[ "${{GZ_CONFIG_PATH:-{prefix}}}" = {prefix} ] || exit 255\n'
        f'if [ "$1" = --commands ]; then printf "%s\\n" {commands}; else echo {version}; fi\n'
    )
    program.chmod(0o755)
    return program


@pytest.fixture
def jazzy(tmp_path, variables, monkeypatch):
    """A sourced ROS with ros_gz_bridge, and the folder where `make` puts a conda Gazebo."""
    ros = tmp_path / "ros"
    (ros / "lib" / "ros_gz_bridge").mkdir(parents=True)
    variables(ROS_DISTRO="jazzy", AMENT_PREFIX_PATH=ros, GZ_CONFIG_PATH=ros, PATH=ros / "bin")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    conda = tmp_path / "venv-gazebo"
    (conda / "conda-meta").mkdir(parents=True)
    return ros, conda


def test_the_gz_that_comes_with_the_bridge_is_no_simulator(jazzy):
    ros, conda = jazzy
    install_gz(ros, "msg topic")
    with pytest.raises(LanewayError, match="install ros_gz_sim"):
        GazeboInstallation.find()
    simulator = install_gz(conda, "msg sim topic")
    assert GazeboInstallation.find().program == simulator


@pytest.mark.parametrize(("version", "paired"), [("8.10.0", True), ("10.1.0", False)])
def test_the_bridge_is_paired_only_with_the_gazebo_that_it_was_built_for(jazzy, version, paired):
    ros, conda = jazzy
    install_gz(ros, "msg topic")
    install_gz(conda, "sim", version)
    started = programs(Gazebo())
    assert ("gazebo_bridge" in started) == paired
    assert started["gazebo"].what.parameters["own_bridge"] != paired


def test_the_bridge_is_paired_with_the_gazebo_of_its_own_distribution(jazzy, variables):
    variables(ROS_DISTRO="rolling")
    install_gz(jazzy[0], "sim", "11.0.0")
    assert "gazebo_bridge" in programs(Gazebo())


def test_traffic_takes_our_own_bridge_and_odometry_can_be_turned_off(jazzy):
    install_gz(jazzy[0], "sim", "8.10.0")
    assert not {"traffic", "odometry"} & programs(Gazebo())["gazebo"].what.parameters.keys()
    started = programs(Gazebo(traffic="ordinary", odometry=False))
    wanted = {"traffic": "ordinary", "odometry": False, "own_bridge": True}
    assert wanted.items() <= started["gazebo"].what.parameters.items()
    assert "gazebo_bridge" not in started


def test_our_carla_vehicle_has_the_camera_that_the_launch_assumes():
    vehicle = json.loads((CONFIG / "carla_stack.json").read_text())
    (sensor,) = vehicle["sensors"]
    detector = programs(Carla(interface="native"))["lane_detector"].what
    mount = yaml.safe_load(Path(detector.parameters["camera.file"]).read_text())["mount"]
    assert detector.remappings["camera/image_raw"] == f"/carla/{vehicle['id']}/{sensor['id']}/image"
    assert detector.parameters["camera.fov"] == sensor["attributes"]["fov"]
    place, middle_to_rear_axle = sensor["spawn_point"], 1.4
    assert (place["z"], place["pitch"]) == (mount["height"], mount["pitch_deg"])
    assert math.isclose(place["x"] + middle_to_rear_axle, mount["x"])
    assert place["y"] == place["roll"] == place["yaw"] == 0


def test_the_users_own_carla_camera_replaces_ours():
    stack = Carla(interface="native", camera="own.yaml", camera_topic="/own/image")
    detector = programs(stack)["lane_detector"].what
    assert detector.remappings["camera/image_raw"] == "/own/image"
    assert detector.parameters["camera.file"] == "own.yaml"
    assert "camera.fov" not in detector.parameters


def test_a_role_that_native_carla_would_not_obey_is_refused():
    with pytest.raises(LanewayError, match="hero and ego, not ego_vehicle"):
        Carla(interface="native", role="ego_vehicle").programs()
    assert Carla(interface="native", role="ego").programs()
    assert Carla(role="any_name").programs()


def test_native_carla_is_reached_without_shared_memory_also_after_a_restart():
    for program in Carla(interface="native").programs():
        assert transports(program.environment) == ["UDPv4"]
        assert transports(program.successor(-9).environment) == ["UDPv4"]


@pytest.mark.parametrize("file", sorted(CONFIG.glob("*.rviz")), ids=lambda file: file.name)
def test_rviz_is_told_to_show_its_docks(file):
    window = yaml.safe_load(file.read_text())["Window Geometry"]
    assert window["Hide Left Dock"] is window["Hide Right Dock"] is False


@pytest.mark.parametrize("loop", [False, True])
def test_a_looping_replay_does_not_pause_before_each_lap(tmp_path, loop):
    with new_bag(tmp_path / "bag") as bag:
        bag.write("/image", IMAGE_TYPE, image_fields(np.zeros((4, 4, 3), np.uint8)), 1)
    player = programs(Replay(bag=str(tmp_path / "bag"), loop=loop))["ros2"].what
    assert ("--loop" in player, "--delay" in player) == (loop, not loop)


def test_the_manual_prepares_a_fresh_ubuntu_before_it_needs_each_tool():
    manual = (ROOT / "docs" / "ros.md").read_text()
    steps = [
        "apt install python3-venv ros-dev-tools",
        "rosdep init",
        "rosdep update",
        "rosdep install",
        "-m venv",
        "pip install --upgrade pip",
        "pip install ./src",
    ]
    assert sorted(steps, key=manual.index) == steps

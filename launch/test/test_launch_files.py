"""launch_testing: each launch file for a live camera brings its nodes up, and they end cleanly."""

import os
import unittest

import pytest

pytest.importorskip("launch_testing", reason="the ROS 2 launch system is not installed")

import launch_testing
from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from lane_bringup.dds import private_domain_environment

NODES = {
    "road": ["lane_detector"],
    "taxi": ["taxiway_detector"],
    "drive": ["steering_network", "steering", "gate"],
    "vehicle": ["lane_detector", "steering", "gate"],
    "sim": ["simulator", "lane_detector", "steering", "gate"],
    "carla": ["lane_detector", "steering", "gate"],
}


@pytest.mark.launch_test
@launch_testing.parametrize("name", NODES)
def generate_test_description(name):
    os.environ.update(private_domain_environment())
    file = get_package_share_path("lane_bringup") / f"{name}.launch.py"
    include = IncludeLaunchDescription(PythonLaunchDescriptionSource(str(file)))
    return LaunchDescription([include, launch_testing.actions.ReadyToTest()])


class TestStart(unittest.TestCase):
    def test_every_node_reports(self, proc_output, name):
        for node in NODES[name]:
            proc_output.assertWaitFor(f"{node}]: ", timeout=90)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_with_zero(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)

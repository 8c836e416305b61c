from launch import LaunchDescription

from lane_bringup.ros.description import launch_description
from lane_bringup.simulators import Gazebo


def generate_launch_description() -> LaunchDescription:
    return launch_description(Gazebo)

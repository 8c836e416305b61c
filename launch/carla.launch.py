from launch import LaunchDescription

from lane_bringup.ros.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("carla")

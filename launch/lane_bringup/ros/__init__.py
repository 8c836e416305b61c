"""The part of lane_bringup that needs the ROS 2 launch system."""

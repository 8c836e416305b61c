"""The parts of lane_tools that need a ROS 2 installation."""

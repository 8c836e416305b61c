"""The parts of lane_core that need a ROS 2 installation."""

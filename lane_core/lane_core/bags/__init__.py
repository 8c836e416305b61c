"""Reading ROS 1 and ROS 2 bags, and writing MCAP ones, with no ROS installed."""

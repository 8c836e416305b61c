"""What the simulator node and the Gazebo nodes share."""

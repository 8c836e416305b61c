"""Our worlds in Gazebo: export, start, and talk to it."""

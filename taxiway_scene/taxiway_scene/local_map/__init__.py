"""What is remembered of the ground from frame to frame, and moved as the vehicle moves."""

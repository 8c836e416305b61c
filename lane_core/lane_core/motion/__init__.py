"""How the vehicle moves: from odometry where there is some, and from the camera otherwise."""

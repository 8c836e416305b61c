"""What the lines and lights mean, and the place of the vehicle among them."""

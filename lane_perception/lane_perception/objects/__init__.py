"""What follows the detection of road users: tracking, their place in metres, and the collision warning."""

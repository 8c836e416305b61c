# The bars across a taxiway at which an aircraft waits for clearance.

uint32 id                             # Kept from frame to frame.
float32 confidence                    # From 0 to 1.
float32 distance                      # Metres to the middle of the marking: along the followed line if on_route, else straight.
bool on_route                         # Whether it lies across the line being followed.
geometry_msgs/Point[] image_points    # Pixels of the original image; z is 0.
geometry_msgs/Point[] ground_points   # Metres in the header's frame.

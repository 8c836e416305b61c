# A painted line or the edge of the pavement, from near to far.

uint32 id                             # Kept from frame to frame.
float32 confidence                    # From 0 to 1.
string color                          # "yellow", "white" or "unknown"; empty for an unpainted pavement edge.
geometry_msgs/Point[] image_points    # Pixels of the original image; z is 0.
geometry_msgs/Point[] ground_points   # Metres in the header's frame.

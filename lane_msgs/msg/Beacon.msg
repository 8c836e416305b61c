# A blue edge light, placed at its foot.

uint32 id                             # Kept from frame to frame.
float32 confidence                    # From 0 to 1.
geometry_msgs/Point image_point       # Pixels of the original image; z is 0.
geometry_msgs/Point ground_point      # Metres in the header's frame.

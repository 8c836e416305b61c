# The lane boundaries in one camera frame.

std_msgs/Header header  # The image's stamp and the ground frame.
Lane[] lanes            # From left to right.

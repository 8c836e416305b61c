# Whether a camera frame can be driven by. Every camera node publishes one with each frame's results.

std_msgs/Header header  # The image's stamp.
bool blank              # The picture is black, or of one shade.
bool repeated           # It shows nothing new. That is a fault only while the vehicle moves.
string interruption     # Why it does not follow from the frame before; empty if it does.

# One lane boundary: a single line through dashes and occlusions.

string UNKNOWN="unknown"
string SOLID="solid"
string DASHED="dashed"
string WHITE="white"
string YELLOW="yellow"

uint32 id           # Stays the same for as long as the boundary is tracked.
float32 confidence  # From 0 to 1.
int8 position       # +1, +2 ... leftward from the vehicle; -1, -2 ... rightward.
bool predicted      # Not seen in this frame, but carried on from earlier ones.
string marking      # SOLID, DASHED or UNKNOWN.
string color        # WHITE, YELLOW or UNKNOWN.

geometry_msgs/Point[] image_points   # Pixels of the original image, near to far. z is zero.
geometry_msgs/Point[] ground_points  # Metres in the header's frame, near to far. Empty while the camera is unknown.

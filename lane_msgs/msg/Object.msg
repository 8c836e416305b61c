# A road user, or something else that stands on the ground.

string CAR="car"
string TRUCK="truck"
string BUS="bus"
string PERSON="person"
string CYCLIST="cyclist"
string OTHER="other"

uint32 id                         # Stays the same for as long as it is tracked.
string kind                       # One of the constants.
float32 confidence                # From 0 to 1.
float32[4] box                    # Left, top, right and bottom, in pixels of the original image.
bool predicted                    # Not seen in this frame, but carried on from earlier ones.

bool located                      # The rest means nothing unless this is true. It takes a known camera.
geometry_msgs/Point ground_point  # Metres in the header's frame: x of its nearest face, y of its middle.
float32 width                     # Metres, along y.
geometry_msgs/Vector3 velocity    # m/s over the ground, in the header's frame. NaN while it is unknown.
bool in_path                      # Whether it is in the vehicle's way.
float32 time_to_collision         # Seconds at the present speeds. Infinite unless it is in the path and closing.

# How the vehicle moved up to one camera frame: the estimate that the frame's other results rest on.

string ODOMETRY="odometry"
string CAMERA="camera"

std_msgs/Header header   # The image's stamp and the ground frame.
bool valid               # The numbers mean nothing unless this is true.
float64 speed            # m/s, forward positive.
float64 yaw_rate         # rad/s, left positive.
string source            # ODOMETRY or CAMERA.
float64 speed_stddev
float64 yaw_rate_stddev
string problem           # Why it is not valid.

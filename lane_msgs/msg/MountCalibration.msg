# The camera's pitch and yaw as found from the lanes while driving.

string OFF="off"                  # Switched off, or the camera is unknown.
string CALIBRATING="calibrating"
string CALIBRATED="calibrated"

std_msgs/Header header  # The image's stamp and the ground frame.
string status           # OFF, CALIBRATING or CALIBRATED.
float32 progress        # From 0 to 1.
float64 pitch           # Radians in use, positive downward.
float64 yaw             # Radians in use, positive leftward.

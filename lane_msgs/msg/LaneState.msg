# The vehicle's place in its lane or on its taxiway, measured at the origin of the ground frame.

int8 DEPARTURE_NONE=0
int8 DEPARTURE_LEFT=1
int8 DEPARTURE_RIGHT=-1

std_msgs/Header header    # The image's stamp and the ground frame.
bool valid                # The numbers are within their standard deviations, and mean nothing unless this is true.
float64 lateral_offset    # Metres from the centre line, positive when the vehicle is to its left.
float64 heading_error     # Radians, positive when the vehicle points to the left of the line.
float64 curvature         # 1/m, positive when the line bends left.
float64 width             # Metres; zero when unknown.
int8 departure_warning    # One of the DEPARTURE constants.
float64 time_to_crossing  # Seconds until the side named by departure_warning is crossed.

float64 age                    # Seconds since paint was last measured. Above zero, the state is a prediction.
float64 lateral_offset_stddev  # Standard deviations, in the units above; zero when the source gives none.
float64 heading_error_stddev
float64 curvature_stddev
string problem                 # Why it is not valid.

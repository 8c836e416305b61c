# What one camera frame shows of an airfield.

std_msgs/Header header                # The frame's stamp, and the ground frame.
TaxiwayLine[] lines                   # Painted guidance lines. An enhanced centre line counts once.
TaxiwayLine[] edges                   # Edge markings, and where pavement meets grass.
Beacon[] beacons
HoldingPosition[] holding_positions   # Nearest first.
uint32 followed_line                  # The id of the line that the lane state describes; 0 for none.

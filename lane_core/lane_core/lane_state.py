"""The vehicle's place in its lane or on its taxiway: lane_msgs/LaneState as plain data."""

from dataclasses import dataclass

DEPARTURE_NONE, DEPARTURE_LEFT, DEPARTURE_RIGHT = 0, 1, -1


@dataclass(frozen=True)
class LaneState:
    """Measured at the origin of the ground frame. The other fields mean nothing unless `valid`."""

    valid: bool = False
    lateral_offset: float = 0.0
    """Metres from the centre line, positive when the vehicle is to its left."""
    heading_error: float = 0.0
    """Radians, positive when the vehicle points to the left of the line."""
    curvature: float = 0.0
    """1/m, positive when the line bends left."""
    width: float = 0.0
    """Metres; zero when unknown."""
    departure_warning: int = DEPARTURE_NONE
    time_to_crossing: float = 0.0
    """Seconds until the side named by `departure_warning` is crossed."""
    age: float = 0.0
    """Seconds since paint was last measured. Above zero, the state is a prediction."""
    lateral_offset_stddev: float = 0.0
    heading_error_stddev: float = 0.0
    curvature_stddev: float = 0.0
    problem: str = ""
    """Why it is not valid."""

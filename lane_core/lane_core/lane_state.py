"""The vehicle's place in its lane or on its taxiway: lane_msgs/LaneState as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lane_core.arrays import Points

DEPARTURE_NONE, DEPARTURE_LEFT, DEPARTURE_RIGHT = 0, 1, -1
PATH_TOPIC, PATH_TYPE = "lane_path", "nav_msgs/msg/Path"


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


def path_fields(centre_line: Points) -> dict[str, Any]:
    """The followed line as a nav_msgs/Path, whose poses each get the message's header."""
    if len(centre_line) < 2:
        return {"poses": []}
    along_x, along_y = np.gradient(centre_line, axis=0).T
    half_turns = np.arctan2(along_y, along_x) / 2
    rows = np.column_stack([centre_line, np.sin(half_turns), np.cos(half_turns)]).tolist()
    poses = [{"position": {"x": x, "y": y}, "orientation": {"z": z, "w": w}} for x, y, z, w in rows]
    return {"poses": [{"header": None, "pose": pose} for pose in poses]}

"""A place and a heading on flat ground."""

import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points


class Pose(NamedTuple):
    """The vehicle frame in the world, in metres and radians."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def rotation(self) -> Array:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin], [sin, cos]])

    def to_vehicle(self, points: Points) -> Points:
        return (points - (self.x, self.y)) @ self.rotation

    def to_world(self, points: Points) -> Points:
        return points @ self.rotation.T + (self.x, self.y)

    def after(self, step: "Pose") -> "Pose":
        """Where a step that is given in this frame leads."""
        x, y = self.to_world(np.array(step[:2])).tolist()
        return Pose(x, y, self.yaw + step.yaw)

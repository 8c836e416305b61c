"""What makes a drive hard for the lane state. Angles are in radians, and are positive to the left or down."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.errors import LanewayError

BODY_PITCH_HZ, ROAD_WAVE_HZ = (0.9, 1.6), (0.3, 0.6)
BODY_PITCH_SHARE = 0.8


class Knock(NamedTuple):
    """From this time on, the camera is turned."""

    time: float
    pitch: float = 0.0
    yaw: float = 0.0


@dataclass(frozen=True)
class Conditions:
    speed: float | None = None
    """m/s. By default the seed chooses one that suits the road."""
    bounce: float = 0.0
    """The most that the camera pitches to either side."""
    knock: Knock | None = None
    hill_radius: float = 0.0
    """Metres, of crests and dips. Zero is flat."""
    hairpin_radius: float = 0.0
    """Metres. The road becomes a row of hairpins, and the sign gives the side of the first."""
    exit_angle: float = 0.0
    """The line on this side peels off, and nothing guides the through lane until the exit is a lane wide."""
    painted: bool = True
    seams: bool = False
    """Lines of tar, which run along the vehicle's lane and across its path."""
    textured: bool = False
    """Coarse asphalt. Otherwise the seed may choose one that is almost smooth."""
    traffic: bool = False
    parked_at: float | None = None
    """The vehicle stands, at this angle to its lane. With `traffic`, a dense line passes on its left."""
    scale: float = 1.0
    """Shrinks the road, the lengths above and the default speed, but not the camera's mount."""

    def __post_init__(self) -> None:
        if self.traffic and self.scale != 1:
            raise LanewayError("road users come in full size only: a scaled road has no traffic")

    def camera_turns(self, rng: Generator, times: Array) -> Array:
        """Pitch and yaw at each time, on top of the mount's."""
        body, road = (
            np.sin(math.tau * (rng.uniform(*band) * times + rng.random()))
            for band in (BODY_PITCH_HZ, ROAD_WAVE_HZ)
        )
        turns = np.zeros((len(times), 2))
        turns[:, 0] = self.bounce * (BODY_PITCH_SHARE * body + (1 - BODY_PITCH_SHARE) * road)
        if self.knock:
            turns[times >= self.knock.time] += self.knock.pitch, self.knock.yaw
        return turns


PLAIN = Conditions()

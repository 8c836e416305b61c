"""What a steering source asks for."""

from typing import NamedTuple


class Demand(NamedTuple):
    """A source's wish, before the safety envelope."""

    steering_angle: float
    """Road wheel, radians, left positive."""
    speed: float
    """m/s."""

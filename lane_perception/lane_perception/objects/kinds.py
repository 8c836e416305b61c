"""What is known of a road user from its kind alone. Lengths are metres, and spreads are relative."""

from typing import NamedTuple


class Build(NamedTuple):
    height: float
    height_spread: float
    width: float
    width_spread: float
    length: float
    overhang: float
    """How far its nearest face is in front of its wheels and its widest part, which make its box."""
    roof_end: float
    """How far behind that face its top ends. That is the top of its box, for a camera that is higher."""
    usual_speed: float | None = None
    """m/s, in any direction. None for what may go as fast as the traffic."""

    @property
    def flank_length(self) -> float:
        return self.length - 2 * self.overhang

    @property
    def is_vehicle(self) -> bool:
        return self.usual_speed is None


BUILDS = {
    "car": Build(1.62, 0.13, 1.8, 0.07, length=4.3, overhang=0.75, roof_end=2.6),
    "truck": Build(2.8, 0.25, 2.3, 0.13, length=6.5, overhang=0.4, roof_end=5.0),
    "bus": Build(3.1, 0.12, 2.5, 0.07, length=11.0, overhang=0.4, roof_end=10.0),
    "person": Build(1.7, 0.10, 0.6, 0.3, length=0.5, overhang=0.1, roof_end=0.3, usual_speed=1.5),
    "cyclist": Build(1.75, 0.09, 0.65, 0.25, length=1.7, overhang=0.2, roof_end=0.8, usual_speed=6.0),
}

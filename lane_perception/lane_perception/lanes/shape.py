"""The lane's shape: the curve through the vehicle's origin that runs parallel to its boundaries.

Curvature is linear between knots, as on a road built of straights, arcs and clothoids. The knots stay where
they are on the ground, so what was seen of a bend ahead is still known when the vehicle gets there.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points

KNOTS = 16
KNOT_SPACING_M = 3.0
SAMPLES_PER_KNOT = 3
LONGEST_M = (KNOTS - 3) * KNOT_SPACING_M
"""How far ahead the curve is sure to reach."""


class Knots:
    """Where the knots lie, and how much each adds to the heading at evenly spaced stations."""

    def __init__(self, spacing: float, behind: float) -> None:
        """The first knot is `behind` metres behind the vehicle, which is less than `spacing`."""
        self.spacing, self.behind = spacing, behind
        self.step = spacing / SAMPLES_PER_KNOT
        self.stations = self.step * np.arange((KNOTS - 2) * SAMPLES_PER_KNOT + 1)
        places = (self.stations[:, None] + behind) / spacing - np.arange(KNOTS)
        self.weights = np.maximum(1 - np.abs(places), 0)
        """Stations × knots: each knot's share in the curvature there."""
        self.turns = integrate(self.weights, self.step)


@lru_cache(maxsize=4)
def knots_at(spacing: float, behind: float) -> Knots:
    """The several beliefs of one frame share their knots."""
    return Knots(spacing, behind)


class Location(NamedTuple):
    """Of some points, beside the curve."""

    samples: Array
    """The index of the curve's nearest sample."""
    lateral: Array
    """Metres to its left."""


class LaneShape:
    """Points of the ground are complex numbers here: x + iy."""

    def __init__(self, knots: Knots, direction: float, curvatures: Array) -> None:
        self.knots = knots
        self.curvatures = knots.weights @ curvatures
        turns = knots.turns @ curvatures
        self.turns = np.abs(turns)
        """Radians by which the lane has turned at each sample."""
        self.tangents = np.exp(1j * (direction + turns))
        self.points = integrate(self.tangents, knots.step)

    def locate(self, points: Array) -> Location:
        samples = np.abs(points[:, None] - self.points).argmin(axis=1)
        local = (points - self.points[samples]) * self.tangents[samples].conj()
        return Location(samples, local.imag - self.curvatures[samples] * local.real**2 / 2)

    def swing(self, points: Array, samples: Array) -> Array:
        """Points × (1 + knots): how far left the curve moves at each, with its direction and curvatures."""
        # Turning the curve at one place swings all that lies beyond about that place.
        moments = integrate(self.knots.weights * self.points[:, None], self.knots.step)
        levers = points[:, None] * self.knots.turns[samples] - moments[samples]
        return (np.column_stack([points, levers]) * self.tangents[samples, None].conj()).real

    def parallel(self, lateral: float, reach: float) -> Points:
        """The line `lateral` metres to the left, for `reach` metres along."""
        line = (self.points + 1j * lateral * self.tangents)[self.knots.stations <= reach]
        return np.column_stack([line.real, line.imag])


def integrate(values: Array, step: float) -> Array:
    """The running integral down the first axis, by trapezoids."""
    return step * (np.cumsum(values, axis=0) - (values + values[0]) / 2)

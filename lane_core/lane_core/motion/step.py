"""The camera's step between two pictures, and how well the pictures bear it out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.fit import ASIDE, FITS_GROUND, GROUND, ROAD_SHARE, SCENERY, SENSITIVITY
from lane_core.motion.geometry import DISTANCE
from lane_core.motion.patches import CORNER_PX, LOST, RIDING, STATUS, VAR_X, VAR_Y, Y

TELLING_DEVIATIONS = 3.0
CREEP_HEIGHTS = 0.03
"""In a shorter step, a bonnet can pass for the ground."""
STANDSTILL_PROOF_HEIGHTS = 0.2
"""Ground that would show a step this long, and did not, stands still."""
FEWEST_MATCHES, FEWEST_CORNERS = 10.0, 1.5
LEAST_FOUND_SHARE = 0.2
"""A few patches match any two pictures by chance."""
AMPLE_CORNERS = 10.0
VAGUEST_DISTANCE_SHARE = 0.15
LEAST_AGREEMENT, CONTESTED_AGREEMENT = 0.15, 0.4


@dataclass(frozen=True)
class Step:
    values: Array
    """Indexed by the names in `geometry`."""
    covariance: Array
    matches: Array
    verdicts: Array

    def stddev(self, parameter: int) -> float:
        return float(self.covariance[parameter, parameter]) ** 0.5

    @property
    def distance(self) -> float:
        return float(self.values[DISTANCE])

    @cached_property
    def explained(self) -> Array:
        """For each match, the probability that it is of something that stands still."""
        return self.verdicts[:, GROUND] + self.verdicts[:, SCENERY]

    @cached_property
    def support(self) -> float:
        return float(self.explained.sum())

    @property
    def witnesses(self) -> float:
        """The patches that were found, and those of the road that were not, since it may have moved away."""
        is_lost = self.matches[:, STATUS] == LOST
        return float(np.count_nonzero(~is_lost) + self.verdicts[:, ROAD_SHARE] @ is_lost)

    @cached_property
    def moving_ground(self) -> float:
        """The number of corners that moved as the ground would."""
        return float(self.verdicts[:, GROUND] @ self._telling(self.distance))

    @cached_property
    def still_ground(self) -> float:
        """In a step of no length, the number of corners that would have moved."""
        return float(self.explained @ self._telling(STANDSTILL_PROOF_HEIGHTS))

    @property
    def is_doubtful(self) -> bool:
        """Whether another step might explain much more. A bonnet stands still also after setting off."""
        if abs(self.distance) > CREEP_HEIGHTS:
            return self.moving_ground < AMPLE_CORNERS
        moved = self.verdicts[:, ROAD_SHARE] * (1 - self.explained) @ self._telling(STANDSTILL_PROOF_HEIGHTS)
        return bool(moved >= FEWEST_CORNERS)

    @property
    def shows_distance(self) -> bool:
        """Enough for a step that is about as long as expected."""
        if self.stddev(DISTANCE) > max(VAGUEST_DISTANCE_SHARE * abs(self.distance), CREEP_HEIGHTS / 2):
            return False
        creeps = abs(self.distance) < CREEP_HEIGHTS
        return self.moving_ground >= FEWEST_CORNERS or (creeps and self.still_ground >= 2 * FEWEST_CORNERS)

    @cached_property
    def shows_travel(self) -> bool:
        """Enough for a step that nothing foretold: a whole stretch of road moved as one."""
        if self.moving_ground < 2 * FEWEST_CORNERS or not self.shows_distance:
            return False
        accounted_for = self.support + np.count_nonzero(self.matches[:, STATUS] == RIDING)
        if self.support < FEWEST_MATCHES or accounted_for < LEAST_FOUND_SHARE * len(self.matches):
            return False
        if self._is_outnumbered:
            return self.agreement >= CONTESTED_AGREEMENT and self._is_on_both_sides
        return self.agreement >= LEAST_AGREEMENT

    @cached_property
    def agreement(self) -> float:
        """The share of corners on the road ahead that moved as ground, down to the lowest that did.

        Below that may be a bonnet. The side of a passing lorry moves as ground would, but only in one stripe.
        """
        counted = self._telling(self.distance) & (self.matches[:, STATUS] != LOST)
        fits, rows = self.verdicts[counted, FITS_GROUND], self.matches[counted, Y]
        weights = self.verdicts[counted, ROAD_SHARE] ** 2 * (rows <= (rows * fits).max(initial=0))
        return float(weights @ fits / (weights.sum() + 1e-9))

    @property
    def _is_on_both_sides(self) -> bool:
        moving = self.verdicts[:, GROUND] * self._telling(self.distance)
        on_the_left = moving @ (self.verdicts[:, ASIDE] > 0)
        return bool(min(on_the_left, self.moving_ground - on_the_left) >= FEWEST_CORNERS)

    @property
    def _is_outnumbered(self) -> bool:
        """By corners that did not move: a bonnet, a car at our own speed, or else the road itself."""
        rides = self._telling(self.distance) & (self.matches[:, STATUS] == RIDING)
        return bool(np.count_nonzero(rides) > self.moving_ground)

    def _telling(self, distance: float) -> Array:
        """The corners that would show a step of this length, if they lay on the ground."""
        is_corner = self.matches[:, VAR_X] + self.matches[:, VAR_Y] < CORNER_PX**2
        return is_corner & (self.verdicts[:, SENSITIVITY] * abs(distance) > TELLING_DEVIATIONS)

"""Measures the camera's step between two pictures."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.motion import geometry, patches
from lane_core.motion.geometry import DISTANCE, GROUND, PARAMETERS, ROAD_SHARE, SCENERY, SENSITIVITY, YAW
from lane_core.motion.patches import EARLIER_X, EARLIER_Y, LOST, STATUS, UNMOVED, X, Y
from lane_core.motion.view import LEVELS, Pyramid

CELL_BLOCKS = 6, 4
BLURS_PX = (2.0, 0.8, 0.3, 0.12, 0.12)
"""One for each round of the fit, which so closes in on the matches that agree."""
TELLING_DEVIATIONS = 3.0
STILL_PX = 0.2
CREEP_HEIGHTS = 0.03
"""In a shorter step, a bonnet can pass for the ground."""
FEWEST_MATCHES, FEWEST_ON_GROUND = 10.0, 4.0
LEAST_AGREEMENT = 0.5
SEARCHED_HEIGHTS = (0.12, -0.12, 0.35, -0.4, 0.65, 1.0, 1.4, 1.9, 2.5, 3.2, 4.0, 5.0)
"""Lengths of step, so spaced that patches are found from the nearest."""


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
    def support(self) -> float:
        """The number of matches that it explains."""
        return float(self.verdicts[:, GROUND].sum() + self.verdicts[:, SCENERY].sum())

    @cached_property
    def _telling(self) -> Array:
        """Which patches would show this step's travel, if they lay on the ground."""
        return self.verdicts[:, SENSITIVITY] * abs(self.distance) > TELLING_DEVIATIONS

    @cached_property
    def moving_ground(self) -> float:
        """The number of patches that moved as the ground would."""
        return float(self.verdicts[:, GROUND] @ self._telling)

    @cached_property
    def shows_travel(self) -> bool:
        """Whether a whole stretch of road moved as one. A passing lorry's side does so only in a stripe."""
        if self.moving_ground < FEWEST_ON_GROUND or self.support < FEWEST_MATCHES:
            return False
        return self.agreement >= LEAST_AGREEMENT

    @cached_property
    def agreement(self) -> float:
        """The share of the road's patches that moved as ground, in the rows where any did."""
        rows, ground = self.matches[:, Y], self.verdicts[:, GROUND]
        weights = self.verdicts[:, ROAD_SHARE] * self._telling * (self.matches[:, STATUS] != LOST)
        moved = rows[(ground > 0.5) & self._telling]
        if not len(moved):
            return 0.0
        weights *= (rows >= moved.min()) & (rows <= moved.max())
        return float(weights @ ground / weights.sum())


class PicturePair:
    def __init__(self, picture: Pyramid, earlier: Pyramid, to_pixels: Array, ignored: Array) -> None:
        """`to_pixels` takes vehicle-frame directions to pixels. Patches in `ignored` boxes are left out."""
        self._pictures = picture, earlier
        self._frames = cv2.invert(to_pixels)[1], np.ascontiguousarray(to_pixels)
        rows, columns = picture[1].shape
        cells = (rows // (2 * CELL_BLOCKS[1]) + 1) * (columns // (2 * CELL_BLOCKS[0]) + 1)
        places = np.zeros((cells, STATUS + 1))
        places = places[: patches.pick_patches(picture[1], *CELL_BLOCKS, places)]
        if len(ignored):
            inside = (places[:, None, :2] >= ignored[:, :2]) & (places[:, None, :2] <= ignored[:, 2:])
            places = places[~inside.all(axis=2).any(axis=1)]
        self._places = places

    def follow(self, expected: Array, stddevs: Array, levels: int = LEVELS - 1) -> Step:
        """The step nearest to the one expected."""
        matches = self._match(expected, levels)
        step = self._fit(matches, expected, stddevs)
        if abs(step.distance) > CREEP_HEIGHTS:
            return step
        without_still = matches.copy()
        without_still[_shifts(matches) < STILL_PX, STATUS] = UNMOVED
        creep = self._fit(without_still, expected, stddevs)
        return creep if abs(creep.distance) > 2 * abs(step.distance) and creep.shows_travel else step

    def search(self, stddevs: Array, farthest: float) -> Step:
        """The best step of any length up to `farthest`, when none is expected."""
        best = nearest = self.follow(np.zeros(PARAMETERS), stddevs, LEVELS)
        start = np.zeros(PARAMETERS)
        if nearest.support >= FEWEST_MATCHES:
            start[: YAW + 1] = nearest.values[: YAW + 1]
        for distance in SEARCHED_HEIGHTS:
            if abs(distance) <= farthest:
                start[DISTANCE] = distance
                step = self._fit(self._match(start, LEVELS), start, stddevs)
                if (step.shows_travel, step.moving_ground) > (best.shows_travel, best.moving_ground):
                    best = step
        if best.moving_ground >= FEWEST_ON_GROUND:
            for _ in range(2):  # Patches that were sought in the wrong shape are now found.
                best = self._fit(self._match(best.values, LEVELS - 1), best.values, stddevs)
        return best if best.shows_travel else nearest

    def _match(self, expected: Array, levels: int) -> Array:
        matches, warps = self._places.copy(), np.empty((len(self._places), 4))
        geometry.predict(*self._frames, expected, matches, warps)
        picture, earlier = self._pictures
        for level in reversed(range(levels)):
            patches.refine(picture[level], earlier[level], 1 << level, warps, matches)
        return matches

    def _fit(self, matches: Array, expected: Array, stddevs: Array) -> Step:
        values, weights = expected.copy(), stddevs**-2.0
        information = np.diag(weights)
        normal, verdicts = np.empty((PARAMETERS, PARAMETERS + 1)), np.empty((len(matches), ROAD_SHARE + 1))
        for blur in BLURS_PX:
            geometry.accumulate(*self._frames, values, matches, blur, normal, verdicts)
            covariance = cv2.invert(normal[:, :-1] + information, flags=cv2.DECOMP_CHOLESKY)[1]
            values += covariance @ (normal[:, -1] + weights * (expected - values))
        return Step(values, covariance, matches, verdicts)


def _shifts(matches: Array) -> Array:
    return np.hypot(matches[:, EARLIER_X] - matches[:, X], matches[:, EARLIER_Y] - matches[:, Y])

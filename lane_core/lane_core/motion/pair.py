"""Measures the camera's step between two pictures."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.motion import fit, geometry, patches
from lane_core.motion.geometry import DISTANCE, PARAMETERS, PITCH, SIDEWAYS, TILT, YAW
from lane_core.motion.grid import Grid
from lane_core.motion.patches import EXPECTED_SHIFT, FOUND, LOST, RIDING, SCRATCH_SHAPE, SHIFT, STATUS
from lane_core.motion.step import Step
from lane_core.motion.view import LEVELS, Pyramid

BLURS_PX = (2.0, 0.8, 0.3, 0.12, 0.12)
"""One for each round of the fit, which so closes in on the matches that agree."""
STILL_PX, SHAKING_PX = 0.3, 1.5
RIDING_SHARE = 0.3
"""A patch that makes less of its expected shift rides along with the camera."""
SEARCHED_HEIGHTS = (0.0, 0.15, -0.15, 0.35, -0.4, 0.65, 1.0, 1.4, 1.9, 2.5, 3.2, 4.0, 5.0)
"""Lengths of step, so spaced that patches are found from the nearest."""
SEARCH_STDDEV_HEIGHTS, PINNED = 0.5, 1e-4
FOLLOWED_RAD = 0.015
"""Patches follow a rotation of this size unaided."""
FINALISTS, RIVAL_SHARE, WINNING_MARGIN = 3, 0.3, 1.6
"""The best step needs this many times the evidence of any whose length differs by that share."""
WIDEST_SWING = 0.15, 0.4
"""Of the picture's width and height: how far the distance is sought when the rotation is unknown."""


class Search(NamedTuple):
    on_the_spot: Step
    travel: Step
    """The best step of any length."""
    has_travelled: bool


class PicturePair:
    def __init__(
        self, picture: Pyramid, earlier: Pyramid, to_pixels: Array, grid: Grid, ignored: Array
    ) -> None:
        """`to_pixels` takes vehicle-frame directions to pixels. Patches in `ignored` boxes are left out."""
        self._pictures = picture, earlier
        self._frames = cv2.invert(to_pixels)[1], np.ascontiguousarray(to_pixels)
        self._places = grid.pick(picture, ignored)
        self._rode = grid.rides(self._places)

    @property
    def are_equal(self) -> bool:
        """As only a simulator's are, or a frozen camera's."""
        return np.array_equal(self._pictures[0][0], self._pictures[1][0])

    def follow(self, expected: Array, stddevs: Array) -> Step:
        """The step nearest to the one expected."""
        return self._fit(self._match(expected, LEVELS - 1), expected, stddevs)

    def follow_jump(self, expected: Array, stddevs: Array) -> Step:
        """The step as long as expected, in which the camera was turned on its mount."""
        jumped, swing = expected.copy(), self._swing()
        jumped[PITCH] = jumped[TILT] = swing[PITCH]
        jumped[YAW] = swing[YAW]
        jumped[SIDEWAYS] += expected[YAW] - swing[YAW]
        return self._fit(self._match(jumped, LEVELS), jumped, stddevs)

    def search(self, stddevs: Array, farthest: float) -> Search:
        """Tries steps of every length up to `farthest`, with nothing expected."""
        free, pinned = stddevs.copy(), stddevs.copy()
        free[DISTANCE], pinned[DISTANCE:] = SEARCH_STDDEV_HEIGHTS, PINNED
        swing = self._swing()
        starts = (
            [np.zeros(PARAMETERS), swing] if np.abs(swing).max() > FOLLOWED_RAD else [np.zeros(PARAMETERS)]
        )
        on_the_spot = [self._fit(self._match(start, LEVELS), start, pinned) for start in starts]
        # A bonnet may outnumber the ground, so travel is sought in the rest of the picture.
        unturned = on_the_spot[0]
        stayed = unturned.matches[:, SHIFT] < np.where(unturned.explained > 0.5, SHAKING_PX, STILL_PX)
        may_ride = stayed & (unturned.matches[:, STATUS] != LOST)
        steps = []
        for start, distance in product(starts, SEARCHED_HEIGHTS):
            if abs(distance) <= farthest:
                start[DISTANCE] = distance
                steps.append(self._fit(_without(self._match(start, LEVELS), may_ride), start, free))
        steps.sort(key=_evidence, reverse=True)
        finalists = [self._refined(step, may_ride, free) for step in steps[:FINALISTS]]
        best = self._refined(max(finalists, key=_evidence), may_ride, free)
        rivals = [
            step
            for step in finalists + steps
            if abs(step.distance - best.distance) > RIVAL_SHARE * abs(best.distance)
        ]
        is_clear = all(_evidence(best) > WINNING_MARGIN * _evidence(rival) for rival in rivals)
        still = max(on_the_spot, key=lambda step: step.support)
        return Search(still, best, best.shows_travel and is_clear)

    def _refined(self, step: Step, may_ride: Array, stddevs: Array) -> Step:
        """Patches that were sought in the wrong shape are now found."""
        expected = step.values.copy()
        expected[DISTANCE + 1 :] = 0
        matches = self._match(step.values, LEVELS - 1)
        matches = _without(matches, may_ride & (matches[:, EXPECTED_SHIFT] > STILL_PX))
        return self._fit(matches, expected, stddevs, step.values)

    def _swing(self) -> Array:
        """The pitch and yaw that best lay the upper middles of the pictures on each other."""
        picture, earlier = (pyramid[2] for pyramid in self._pictures)
        height, width = picture.shape
        side, top = int(WIDEST_SWING[0] * width), int(WIDEST_SWING[1] * height / 2)
        middle = picture[top : height // 2 + 1, side : width - side]
        likeness = cv2.matchTemplate(earlier[: height // 2 + 1 + top], middle, cv2.TM_CCOEFF_NORMED)
        _, best, _, (left, upper) = cv2.minMaxLoc(likeness)
        swing = np.zeros(PARAMETERS)
        if best > likeness[top, side]:
            here = np.array([2.0 * width, height, 1.0])
            rays = np.array([here, here + 4 * np.array([left - side, upper - top, 0])]) @ self._frames[0].T
            swing[YAW] = np.diff(np.arctan2(rays[:, 1], rays[:, 0]))[0]
            swing[PITCH] = -np.diff(np.arctan2(rays[:, 2], np.hypot(rays[:, 0], rays[:, 1])))[0]
        return swing

    def _match(self, expected: Array, levels: int) -> Array:
        matches = self._places.copy()
        scratch = np.empty(SCRATCH_SHAPE, np.float32), np.empty(SCRATCH_SHAPE, np.int32)
        geometry.predict(*self._frames, expected, matches)
        picture, earlier = self._pictures
        for level in reversed(range(levels)):
            patches.refine(picture[level], earlier[level], 1 << level, matches, *scratch)
        shifts, expected_shifts = matches[:, SHIFT], matches[:, EXPECTED_SHIFT]
        lags = (shifts < RIDING_SHARE * expected_shifts) & (expected_shifts > 2 * STILL_PX)
        rides = (shifts < SHAKING_PX) & (lags | self._rode) & (matches[:, STATUS] == FOUND)
        matches[rides, STATUS] = RIDING
        return matches

    def _fit(self, matches: Array, expected: Array, stddevs: Array, start: Array | None = None) -> Step:
        values, weights = (expected if start is None else start).copy(), stddevs**-2.0
        information = np.diag(weights)
        jacobian, verdicts = np.empty((PARAMETERS + 1, 2)), np.zeros((len(matches), fit.VERDICTS))
        for blur in BLURS_PX:
            normal = np.zeros((PARAMETERS, PARAMETERS + 1))
            fit.accumulate(*self._frames, values, matches, blur, normal, jacobian, verdicts)
            covariance = cv2.invert(normal[:, :-1] + information, flags=cv2.DECOMP_CHOLESKY)[1]
            values += covariance @ (normal[:, -1] + weights * (expected - values))
        return Step(values, covariance, matches, verdicts)


def _evidence(step: Step) -> float:
    return step.moving_ground * (1 + step.agreement)


def _without(matches: Array, riding: Array) -> Array:
    rest = matches.copy()
    rest[riding & (rest[:, STATUS] == FOUND), STATUS] = RIDING
    return rest

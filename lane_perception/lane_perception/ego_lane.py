"""The vehicle's place in its lane, from the ground points of the boundaries on either side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Mount
from lane_core.lane_state import LaneState

FIT_RANGE = 22.0
"""In camera heights, as are the lengths in the fit."""
MIN_POINTS = 4
# Priors on curvature and on its rate of change, as the price of each against the points' angular errors.
CURVATURE_PRIOR, SPIRAL_PRIOR = 1e-2, 300.0
MAX_RESIDUAL_RAD = 0.03
MAX_HEADING_RAD = math.radians(40)
WIDTH_TIME_S = 2.0


@dataclass(frozen=True)
class LaneFit:
    """Parallel arcs through one boundary or two, at the origin of the ground frame."""

    distances: list[float]
    """Metres to the left, for each boundary."""
    direction: float
    curvature: float
    pitch_error: float | None
    """How much further down the camera is thought to look than it does. It takes two boundaries."""


def fit_lane(boundaries: Sequence[Points], mount: Mount) -> LaneFit | None:
    """Fit y = c + h·x + k·(x² + y²)/2 + s·x³/6, which is exact for concentric circles.

    Each boundary has its own c and h, so that a wrong pitch only shows as lines that converge.
    """
    count, height = len(boundaries), mount.height
    near = [points[points[:, 0] < mount.x + FIT_RANGE * height] for points in boundaries]
    if min(map(len, near)) < MIN_POINTS:
        return None
    x, y = np.concatenate(near).T / height
    design = np.zeros((2 * count + 3, len(x)))
    start = 0
    for index, points in enumerate(near):
        own = slice(start, start := start + len(points))
        design[index, own], design[count + index, own] = 1.0, x[own]
    design[-3], design[-2], design[-1] = (x * x + y * y) / 2, x * x * x / 6, y
    design /= np.hypot(x - mount.x / height, 1.0)  # A pixel's error on the ground grows with distance.
    products = design @ design.T / len(x)
    priors = np.diag([1e-12] * 2 * count + [CURVATURE_PRIOR, SPIRAL_PRIOR])
    solution = np.linalg.solve(products[:-1, :-1] + priors, products[:-1, -1])
    if products[-1, -1] - solution @ products[:-1, -1] > MAX_RESIDUAL_RAD**2:
        return None
    *lines, bend, _ = solution.tolist()
    intercepts, slopes = lines[:count], lines[count:]
    slope, pitch_error = slopes[0], None
    if count == 2:
        converging = slopes[1] - slopes[0]
        apart = intercepts[0] - intercepts[1] - converging * mount.x / height
        if apart < 0.1:
            return None
        pitch_error = math.atan(converging / apart)
        # Pitch does not turn a line that passes straight under the camera.
        slope += converging * (intercepts[0] + (slope * mount.x - mount.y) / height) / apart
    secant = math.hypot(1.0, slope)
    distances = [2 * c / (secant + math.sqrt(max(secant**2 - 2 * c * bend, 0.0))) for c in intercepts]
    return LaneFit([d * height for d in distances], math.atan(slope), bend / secant / height, pitch_error)


class EgoLane:
    """Remembers the lane's width, so that one boundary is enough once both have been seen."""

    def __init__(self, min_width: float, max_width: float) -> None:
        self._min_width, self._max_width = min_width, max_width
        self._width = 0.0
        self.fit: LaneFit | None = None
        """The last frame's fit, if it found a lane between two boundaries."""
        self.problem = ""
        """Why the last state was not valid."""

    def update(self, left: Points | None, right: Points | None, mount: Mount, elapsed: float) -> LaneState:
        self.fit, self.problem = None, "no boundary on each side"
        if left is not None and right is not None and (fit := fit_lane([left, right], mount)):
            width = fit.distances[0] - fit.distances[1]
            if self._min_width <= width <= self._max_width:
                kept = math.exp(-elapsed / WIDTH_TIME_S) if self._width else 0.0
                self.fit, self._width = fit, width + kept * (self._width - width)
                return self._state(fit, sum(fit.distances) / 2, width)
            self.problem = f"a lane {width:.1f} m wide: check the camera's height"
        return self._from_one_side(left, right, mount) if self._width else LaneState()

    def _from_one_side(self, left: Points | None, right: Points | None, mount: Mount) -> LaneState:
        options = [
            (fit, fit.distances[0] - side * self._width / 2)
            for side, points in ((1, left), (-1, right))
            if points is not None and (fit := fit_lane([points], mount))
        ]
        # A boundary further away than that belongs to another lane.
        options = [(fit, centre) for fit, centre in options if abs(centre) < 0.6 * self._width]
        if not options:
            return LaneState()
        return self._state(*min(options, key=lambda option: abs(option[1])), self._width)

    def _state(self, fit: LaneFit, centre: float, width: float) -> LaneState:
        if abs(fit.direction) > MAX_HEADING_RAD or abs(fit.curvature * centre) > 0.5:
            self.problem = "the lane does not run along the vehicle"
            return LaneState()
        self.problem = ""
        return LaneState(True, -centre, -fit.direction, fit.curvature / (1 - fit.curvature * centre), width)

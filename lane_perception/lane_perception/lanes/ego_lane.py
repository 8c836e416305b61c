"""The vehicle's place in its lane, from the ground points of the boundaries on either side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Mount
from lane_core.lane_state import LaneState

# Lengths in the fit are in camera heights, so that it serves a scale model and a lorry alike.
FIT_RANGE = 18.0
MAX_RESIDUAL = 0.3
MIN_POINTS = 4
STRAIGHTNESS_PRIOR = 1.0
"""Keeps a short stretch, which says little about curvature, nearly straight."""
# Curvature is measured well ahead of the vehicle, and most of the heading's noise comes through it.
# So it is smoothed, which also delays it until about when the vehicle gets there.
CURVATURE_TIME_S = 0.5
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


def fit_lane(
    boundaries: Sequence[Points], mount: Mount, earlier_curvature: float = 0.0, kept: float = 0.0
) -> LaneFit | None:
    """Fit y = c + h·x + k·(x² + y²)/2, which is exact for concentric circles.

    Each boundary has its own c and h, so that a wrong pitch only shows as lines that converge.
    The share `kept` of k comes from `earlier_curvature`.
    """
    count, height = len(boundaries), mount.height
    near = [points[points[:, 0] < mount.x + FIT_RANGE * height] for points in boundaries]
    if min(map(len, near)) < MIN_POINTS:
        return None
    x, y = np.concatenate(near).T / height
    design = np.zeros((2 * count + 2, len(x)))
    start = 0
    for index, points in enumerate(near):
        own = slice(start, start := start + len(points))
        design[index, own], design[count + index, own] = 1.0, x[own]
    design[-2], design[-1] = (x * x + y * y) / 2, y
    products = design @ design.T / len(x)
    # Straight lines through the bend term and through y. What they leave over gives k.
    straight = np.linalg.solve(products[:-2, :-2] + 1e-9 * np.eye(2 * count), products[:-2, -2:])
    (bend_bend, bend_y), (_, y_y) = (products[-2:, -2:] - products[-2:, :-2] @ straight).tolist()
    bend = bend_y / (bend_bend + STRAIGHTNESS_PRIOR)
    if y_y - bend * bend_y > MAX_RESIDUAL**2:
        return None
    bend += kept * (earlier_curvature * height - bend)
    lines = [through_y - bend * through_bend for through_bend, through_y in straight.tolist()]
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
        self._curvature: float | None = None
        self.fit: LaneFit | None = None
        """The last frame's fit, if it found a lane between two boundaries."""
        self.problem = ""
        """Why the last state was not valid."""

    def update(self, left: Points | None, right: Points | None, mount: Mount, elapsed: float) -> LaneState:
        kept = math.exp(-elapsed / CURVATURE_TIME_S) if self._curvature is not None else 0.0
        fit_to = partial(fit_lane, mount=mount, earlier_curvature=self._curvature or 0.0, kept=kept)
        self.fit, self._curvature, self.problem = None, None, "no boundary on each side"
        if left is not None and right is not None and (fit := fit_to([left, right])):
            width = fit.distances[0] - fit.distances[1]
            if self._min_width <= width <= self._max_width:
                kept = math.exp(-elapsed / WIDTH_TIME_S) if self._width else 0.0
                self.fit, self._width = fit, width + kept * (self._width - width)
                return self._state(fit, sum(fit.distances) / 2, width)
            self.problem = f"a lane {width:.1f} m wide: check the camera's height"
        return self._from_one_side(left, right, fit_to) if self._width else LaneState()

    def _from_one_side(
        self, left: Points | None, right: Points | None, fit_to: Callable[[list[Points]], LaneFit | None]
    ) -> LaneState:
        options = [
            (fit, fit.distances[0] - side * self._width / 2)
            for side, points in ((1, left), (-1, right))
            if points is not None and (fit := fit_to([points]))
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
        self.problem, self._curvature = "", fit.curvature
        return LaneState(True, -centre, -fit.direction, fit.curvature / (1 - fit.curvature * centre), width)

"""The nearest stretch of a line that one arc explains, carried back to the vehicle's origin."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.tracing.traces import Trace

# The arc is fitted over windows of these multiples of the shortest.
WINDOWS = 1.5 ** np.arange(7)
SHORTEST_WINDOW_M, SHORTEST_WINDOW_PER_LEAD, FEWEST_POINTS = 3.5, 0.3, 6
FIT_TOLERANCE_PX, FIT_TOLERANCE_M = 0.2, 0.008
# Paint is sound if it is as broad as it is nearby, which is until the scale has fallen by this ratio.
BREADTH_TOLERANCE_SHARE, BREADTH_TOLERANCE_PX, NEAR_SCALE_RATIO = 0.12, 0.5, 6
LEAST_VARIANCE = 0.03
AGREEMENT_SIGMAS = 3.0
TIGHTEST_RADIUS_M, STRAIGHT_CURVATURE = 8.0, 1 / 300


class Arc(NamedTuple):
    """The first three are as in a lane state. Stations are metres along it, from beside the origin."""

    offset: float
    heading: float
    curvature: float
    line: Trace
    """The sound samples of the line that it was fitted to."""
    fitted: int
    """How many of them, from the first."""
    covariance: Array
    """Of the terms of a parabola in the distance from the first sample."""

    @property
    def is_long_straight(self) -> bool:
        """For further than it is carried back, so that neither a bend nor a fork's paint skews it much."""
        length, lead = self.line.stations[self.fitted - 1], math.hypot(*self.line.ground[0])
        return bool(abs(self.curvature) < STRAIGHT_CURVATURE and length > lead)

    def at(self, stations: Array, leftward: Array | float = 0.0) -> Array:
        """Ground points, as complex numbers."""
        turns = self.curvature * stations
        chords = stations * np.sinc(turns / math.tau) * np.exp(0.5j * turns)
        return (chords + 1j * (leftward * np.exp(1j * turns) - self.offset)) * cmath.exp(-1j * self.heading)

    def station_of(self, sample: int) -> float:
        local = complex(*self.line.ground[sample]) * cmath.exp(1j * self.heading) + 1j * self.offset
        if self.curvature == 0:
            return local.real
        return math.atan2(self.curvature * local.real, 1 - self.curvature * local.imag) / self.curvature


def nearest_arc(whole: Trace, usual_breadth: float) -> Arc:
    """`whole` leads away from the vehicle. `usual_breadth` is its paint's in earlier frames, or infinite.

    Ground points are complex numbers here, so dividing by a direction turns it onto the x axis.
    """
    line = _sound_stretches(whole, min(typical_breadth(whole), usual_breadth))
    direction = complex(*line.tangents[min(3, len(line) - 1)])
    start = complex(*line.ground[0])
    local = (line.ground @ (1, 1j) - start) / direction
    origin = -start / direction
    shortest = max(SHORTEST_WINDOW_M, SHORTEST_WINDOW_PER_LEAD * math.hypot(*whole.ground[0]))
    fit, covariance, fitted = _fit(local.real, local.imag, line, shortest, origin)
    height, slope, bend = fit.tolist()
    # The arc is y = height + slope × x + bend × (x² + y²): a circle, or with no bend a straight line.
    excess = origin.imag - height - slope * origin.real - bend * abs(origin) ** 2
    gradient = complex(-slope - 2 * bend * origin.real, 1 - 2 * bend * origin.imag)
    norm = math.sqrt(max(1 + slope * slope - 4 * bend * height, 1e-9))
    offset, curvature = 2 * excess / (abs(gradient) + norm), 2 * bend / norm
    heading = -float(np.angle(gradient * direction * -1j))
    return Arc(offset, heading, curvature, line, fitted, covariance)


def _sound_stretches(line: Trace, typical: float) -> Trace:
    """Where paint is unusually broad two lines overlap, and where it is narrow one side has worn away."""
    breadths = paint_breadths(line)
    single = (
        np.abs(breadths - typical) < BREADTH_TOLERANCE_SHARE * typical + BREADTH_TOLERANCE_PX / line.scales
    )
    return Trace(line.samples[single], line.view) if np.count_nonzero(single) > 2 * FEWEST_POINTS else line


def typical_breadth(line: Trace) -> float:
    near = np.sort(paint_breadths(line)[line.scales > line.scales[0] / NEAR_SCALE_RATIO])
    return float(near[len(near) * 3 // 5])  # A little above the median.


def paint_breadths(line: Trace) -> Array:
    """In metres, with the blur taken off."""
    return np.sqrt(np.maximum(line.widths**2 - BLUR_PX**2, 0)) / line.scales


def _fit(x: Array, y: Array, line: Trace, shortest: float, origin: complex) -> tuple[Array, Array, int]:
    """Least squares over the longest window that agrees, at the origin, with every shorter one.

    Returns the coefficients, their covariance and the number of samples in that window.
    """
    weights = 1 / np.hypot(FIT_TOLERANCE_PX / line.scales, FIT_TOLERANCE_M)
    terms = np.column_stack([np.ones(len(x)), x, x * x + y * y, y]) * weights[:, None]
    counts = np.clip(line.stations.searchsorted(shortest * WINDOWS), FEWEST_POINTS, len(line))
    # Running sums give the normal equations of every window at once.
    terms = terms[: counts[-1]]
    moments = np.cumsum(terms[:, :, None] * terms[:, None], axis=0)[counts - 1]
    prior = np.diag([1e-9, 1e-9, (2 * TIGHTEST_RADIUS_M) ** 2])
    inverses = np.linalg.inv(moments[:, :3, :3] + prior)
    fits = (inverses @ moments[:, :3, 3:])[..., 0]
    variances = (moments[:, 3, 3] - np.sum(fits * moments[:, :3, 3], axis=1)) / (counts - 3)
    roughness = math.sqrt(max(variances[:2].mean(), LEAST_VARIANCE))
    # Wear and shade move neighbouring points alike, so a rough line is worse than its scatter says.
    noise = AGREEMENT_SIGMAS * roughness * min(0.8 + roughness, 3.0)
    at_origin = np.array([1, origin.real, origin.real**2])
    offsets, margins = fits @ at_origin, noise * np.sqrt(inverses @ at_origin @ at_origin)
    agreed = np.maximum.accumulate(offsets - margins) <= np.minimum.accumulate(offsets + margins)
    fitting = np.maximum.accumulate(variances) < noise**2
    longest = max(int(np.count_nonzero(agreed & fitting)) - 1, 0)
    fit, inverse = fits[longest], inverses[longest]
    if abs(fit[2]) < noise * math.sqrt(inverse[2, 2]):  # The bend is within the noise: take it out.
        fit = fit - inverse[2] * fit[2] / inverse[2, 2]
    return fit, inverse * (noise / AGREEMENT_SIGMAS) ** 2, int(counts[longest])

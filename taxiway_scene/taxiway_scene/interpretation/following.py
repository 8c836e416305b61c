"""The line being followed, and the vehicle's place on it.

The camera cannot see the ground at the vehicle's origin, so the nearest stretch that one arc explains is
carried back to there.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.lane_state import LaneState
from taxiway_scene.interpretation.holding import REACH_M
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.tracing.traces import Trace, locate

WINDOWS = 1.5 ** np.arange(7)
"""Lengths to try, as multiples of the shortest."""
SHORTEST_WINDOW_M, FEWEST_POINTS = 3.5, 6
FIT_TOLERANCE_PX, FIT_TOLERANCE_M = 0.2, 0.008
LEAST_VARIANCE = 0.03
DOUBT = 3.0
"""Standard errors within which two fits agree."""
TIGHTEST_RADIUS_M = 8.0
WIDEST_HEADING = math.radians(50)
HEADING_SPREAD = math.radians(3)
"""How far a taxiing vehicle usually points off its line."""
HIDDEN_M, HIDDEN_HEIGHTS = 25.0, 5.0
"""A line may come into view this far away, in metres or camera heights: a nose hides the ground."""
UNSEEN_SWING_M, UNSEEN_OFFSET_M = 2.7, 2.1
BRANCH_M = 1.5
"""Lines are compared in metres of offset. This keeps the vehicle straight on at a fork."""
WIDEST_TAXIWAY_M = 60.0


class Followed(NamedTuple):
    chosen: int
    """Its index among the lines."""
    line: Trace
    """Starting nearest the vehicle and leading away from it."""
    state: LaneState
    lead: float
    """Metres from the vehicle to the start of `line`."""


def follow(
    lines: list[Trace], preferences: list[float], edges: list[Trace], max_offset: float
) -> Followed | None:
    """A line with a preference of one metre beats another that lies up to that much closer."""
    leading = {index: line for index, whole in enumerate(lines) if (line := _leading_away(whole))}
    best, lowest = None, math.inf
    for index, line in leading.items():
        lead = math.hypot(*line.ground[0])
        state = _state_at_origin(_sound_stretches(line), lead)
        cost = abs(state.lateral_offset) + 6 * abs(state.heading_error) + 20 * abs(state.curvature)
        cost += (
            0.1 * lead + 10 / line.length + BRANCH_M * _is_branch(line, leading.values()) - preferences[index]
        )
        allowed = _allow_for_hidden_bend(state, lead)
        near = abs(allowed.lateral_offset) < max_offset and abs(allowed.heading_error) < WIDEST_HEADING
        if near and cost < lowest:
            best, lowest = Followed(index, line, allowed, lead), cost
    if best is None or _may_bend_unseen(best):
        return None
    return best._replace(state=replace(best.state, width=_width(best.line, edges)))


def distance_to_bar(bar: Points, followed: Followed | None) -> tuple[float, bool]:
    """Metres to a holding position, and whether they are measured along the followed line that it crosses."""
    if followed:
        distances, _ = locate(followed.line.ground, bar)
        nearest = int(distances.argmin())
        if distances[nearest] < REACH_M:
            place, tangent = followed.line.ground[nearest], followed.line.tangents[nearest]
            normal = (bar[-1] - bar[0])[::-1] * (-1, 1)
            rest = np.clip((bar[0] - place) @ normal / (tangent @ normal + 1e-9), -REACH_M, REACH_M)
            return followed.lead + float(followed.line.stations[nearest] + rest), True
    return float(locate(np.zeros((1, 2)), bar)[0][0]), False


def _may_bend_unseen(followed: Followed) -> bool:
    """A line that comes into view askew, and seems to pass well beside the vehicle, bends out of sight."""
    line, state = followed.line, followed.state
    first = line.tangents[: max(int(line.stations.searchsorted(followed.lead)), 1), 1]
    swing = followed.lead * np.abs(first).max()
    return bool(swing > UNSEEN_SWING_M and abs(state.lateral_offset) > UNSEEN_OFFSET_M)


def _is_branch(line: Trace, others: Iterable[Trace]) -> bool:
    """Whether it starts on a line that comes from nearer the vehicle."""
    places = (locate(line.ground[:1], other.ground) for other in others if other is not line)
    return any(distance[0] < 0.8 and station[0] > 1 for distance, station in places)


def _leading_away(line: Trace) -> Trace | None:
    ranges = np.hypot(line.ground[:, 0], line.ground[:, 1])
    start = int(ranges.argmin())
    if ranges[start] > max(HIDDEN_M, HIDDEN_HEIGHTS * line.view.camera.mount.height):
        return None
    way = 1 if line.tangents[start] @ line.ground[start] > 0 else -1
    length = line.length - line.stations[start] if way > 0 else line.stations[start]
    if length < max(SHORTEST_WINDOW_M, 0.4 * ranges[start]) or len(line.samples[start::way]) < FEWEST_POINTS:
        return None
    return line[start::way]


def _sound_stretches(line: Trace) -> Trace:
    """Where paint is unusually broad two lines overlap, and where it is narrow one side has worn away."""
    breadths = np.sqrt(np.maximum(line.widths**2 - BLUR_PX**2, 0)) / line.scales
    near = np.sort(breadths[line.scales > line.scales[0] / 6])
    typical = near[len(near) * 3 // 5]
    single = np.abs(breadths - typical) < 0.12 * typical + 0.5 / line.scales
    return Trace(line.samples[single], line.view) if np.count_nonzero(single) > 2 * FEWEST_POINTS else line


def _state_at_origin(line: Trace, lead: float) -> LaneState:
    direction = complex(*line.tangents[min(3, len(line) - 1)])
    start = complex(*line.ground[0])
    local = (line.ground @ (1, 1j) - start) / direction
    origin = -start / direction
    height, slope, bend = _fit_arc(local.real, local.imag, line, max(SHORTEST_WINDOW_M, 0.3 * lead), origin)
    # The arc is y = height + slope × x + bend × (x² + y²): a circle, or with no bend a straight line.
    excess = origin.imag - height - slope * origin.real - bend * abs(origin) ** 2
    gradient = complex(-slope - 2 * bend * origin.real, 1 - 2 * bend * origin.imag)
    norm = math.sqrt(max(1 + slope * slope - 4 * bend * height, 1e-9))
    offset, curvature = 2 * excess / (abs(gradient) + norm), 2 * bend / norm
    heading = -float(np.angle(gradient * direction * -1j))
    return LaneState(True, offset, heading, curvature)


def _allow_for_hidden_bend(state: LaneState, lead: float) -> LaneState:
    """If the arc, carried back, points well off the vehicle's heading, it begins in the unseen stretch."""
    heading, curvature = state.heading_error, state.curvature
    straight = heading / curvature if curvature else math.inf
    if not 0 < straight < 1.2 * lead or abs(heading) < 1.5 * HEADING_SPREAD:
        return state
    straight = min(straight, lead)
    return LaneState(True, state.lateral_offset + curvature * straight**2 / 2, heading - curvature * straight)


def _fit_arc(x: Array, y: Array, line: Trace, shortest: float, origin: complex) -> tuple[float, float, float]:
    """Least squares over the longest window that agrees, at the origin, with every shorter one."""
    weights = 1 / np.hypot(FIT_TOLERANCE_PX / line.scales, FIT_TOLERANCE_M)
    terms = np.column_stack([np.ones(len(x)), x, x * x + y * y, y]) * weights[:, None]
    counts = np.clip(line.stations.searchsorted(shortest * WINDOWS), FEWEST_POINTS, len(line))
    moments = np.cumsum(terms[: counts[-1], :, None] * terms[: counts[-1], None], axis=0)[counts - 1]
    inverses = np.linalg.inv(moments[:, :3, :3] + np.diag([1e-9, 1e-9, (2 * TIGHTEST_RADIUS_M) ** 2]))
    fits = (inverses @ moments[:, :3, 3:])[..., 0]
    variances = (moments[:, 3, 3] - np.sum(fits * moments[:, :3, 3], axis=1)) / (counts - 3)
    roughness = math.sqrt(max(variances[:2].mean(), LEAST_VARIANCE))
    # Wear and shade move neighbouring points alike, so a rough line is worse than its scatter says.
    noise = DOUBT * roughness * min(0.8 + roughness, 3.0)
    there = np.array([1, origin.real, origin.real**2])
    offsets, doubts = fits @ there, noise * np.sqrt(inverses @ there @ there)
    agreed = np.maximum.accumulate(offsets - doubts) <= np.minimum.accumulate(offsets + doubts)
    window = int(np.count_nonzero(agreed & (np.maximum.accumulate(variances) < noise**2))) - 1
    fit, inverse = fits[max(window, 0)], inverses[max(window, 0)]
    if abs(fit[2]) < noise * math.sqrt(inverse[2, 2]):  # The bend is within the noise: take it out.
        fit = fit - inverse[2] * fit[2] / inverse[2, 2]
    return tuple(fit.tolist())


def _width(line: Trace, edges: list[Trace]) -> float:
    """Between the nearest edges on the two sides, a little way ahead; zero unless both are in view."""
    at = min(int(line.stations.searchsorted(10.0)), len(line) - 1)
    (cos, sin), sides = line.tangents[at], [math.inf, math.inf]
    for edge in edges:
        (distance,), (station,) = locate(line.ground[at : at + 1], edge.ground)
        if 0 < station < edge.length - 1e-3:
            x, y = edge.ground[min(int(edge.stations.searchsorted(station)), len(edge) - 1)] - line.ground[at]
            left = int(cos * y - sin * x > 0)
            sides[left] = min(sides[left], float(distance))
    return sum(sides) if sum(sides) < WIDEST_TAXIWAY_M else 0.0

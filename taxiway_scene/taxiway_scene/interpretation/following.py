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

# The line that costs least is followed. Its cost is its lateral offset in metres, plus these.
HEADING_COST_M_PER_RAD = 6.0
CURVATURE_COST_M2 = 20.0
LEAD_COST = 0.1  # For each metre to where the line comes into view.
SHORTNESS_COST_M2 = 10.0  # Divided by the line's length.
BRANCH_COST_M = 1.5  # Keeps the vehicle straight on at a fork.
# A line is a branch if it starts this near another, and this far along it.
BRANCH_GAP_M, SHORTEST_STEM_M = 0.8, 1.0
# A line may come into view this far away, in metres or camera heights: a nose hides the ground.
HIDDEN_M, HIDDEN_HEIGHTS = 25.0, 5.0
LEAST_LENGTH_PER_LEAD = 0.4
WIDEST_HEADING = math.radians(50)
USUAL_HEADING = 1.5 * math.radians(3)  # A taxiing vehicle's heading error, at 1.5 standard deviations.
FARTHEST_BEND_PER_LEAD = 1.2
UNSEEN_SWING_M, UNSEEN_OFFSET_M = 2.7, 2.1
# The arc is fitted over windows of these multiples of the shortest.
WINDOWS = 1.5 ** np.arange(7)
SHORTEST_WINDOW_M, SHORTEST_WINDOW_PER_LEAD, FEWEST_POINTS = 3.5, 0.3, 6
FIT_TOLERANCE_PX, FIT_TOLERANCE_M = 0.2, 0.008
# Paint is sound if it is as broad as it is nearby, which is until the scale has fallen by this ratio.
BREADTH_TOLERANCE_SHARE, BREADTH_TOLERANCE_PX, NEAR_SCALE_RATIO = 0.12, 0.5, 6
LEAST_VARIANCE = 0.03
AGREEMENT_SIGMAS = 3.0
TIGHTEST_RADIUS_M = 8.0
WIDTH_AHEAD_M, WIDEST_TAXIWAY_M = 10.0, 60.0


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
        branch = _is_branch(line, leading.values())
        cost = abs(state.lateral_offset) + HEADING_COST_M_PER_RAD * abs(state.heading_error)
        cost += CURVATURE_COST_M2 * abs(state.curvature)
        handicap = LEAD_COST * lead + SHORTNESS_COST_M2 / line.length + BRANCH_COST_M * branch
        cost += handicap - preferences[index]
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
    (from_vehicle,), _ = locate(np.zeros((1, 2)), bar)
    return float(from_vehicle), False


def _may_bend_unseen(followed: Followed) -> bool:
    """A line that comes into view askew, and seems to pass well beside the vehicle, bends out of sight."""
    line, state = followed.line, followed.state
    first_stretch = line.tangents[: max(int(line.stations.searchsorted(followed.lead)), 1)]
    swing = followed.lead * np.abs(first_stretch[:, 1]).max()
    return bool(swing > UNSEEN_SWING_M and abs(state.lateral_offset) > UNSEEN_OFFSET_M)


def _is_branch(line: Trace, others: Iterable[Trace]) -> bool:
    """Whether it starts on a line that comes from nearer the vehicle."""
    places = (locate(line.ground[:1], other.ground) for other in others if other is not line)
    return any(distance[0] < BRANCH_GAP_M and station[0] > SHORTEST_STEM_M for distance, station in places)


def _leading_away(line: Trace) -> Trace | None:
    ranges = np.hypot(line.ground[:, 0], line.ground[:, 1])
    start = int(ranges.argmin())
    if ranges[start] > max(HIDDEN_M, HIDDEN_HEIGHTS * line.view.camera.mount.height):
        return None
    way = 1 if line.tangents[start] @ line.ground[start] > 0 else -1
    length = line.length - line.stations[start] if way > 0 else line.stations[start]
    shortest = max(SHORTEST_WINDOW_M, LEAST_LENGTH_PER_LEAD * ranges[start])
    if length < shortest or len(line.samples[start::way]) < FEWEST_POINTS:
        return None
    return line[start::way]


def _sound_stretches(line: Trace) -> Trace:
    """Where paint is unusually broad two lines overlap, and where it is narrow one side has worn away."""
    breadths = np.sqrt(np.maximum(line.widths**2 - BLUR_PX**2, 0)) / line.scales
    near = np.sort(breadths[line.scales > line.scales[0] / NEAR_SCALE_RATIO])
    typical = near[len(near) * 3 // 5]  # A little above the median.
    single = (
        np.abs(breadths - typical) < BREADTH_TOLERANCE_SHARE * typical + BREADTH_TOLERANCE_PX / line.scales
    )
    return Trace(line.samples[single], line.view) if np.count_nonzero(single) > 2 * FEWEST_POINTS else line


def _state_at_origin(line: Trace, lead: float) -> LaneState:
    """Ground points are complex numbers here, so dividing by a direction turns it onto the x axis."""
    direction = complex(*line.tangents[min(3, len(line) - 1)])
    start = complex(*line.ground[0])
    local = (line.ground @ (1, 1j) - start) / direction
    origin = -start / direction
    shortest = max(SHORTEST_WINDOW_M, SHORTEST_WINDOW_PER_LEAD * lead)
    height, slope, bend = _fit_arc(local.real, local.imag, line, shortest, origin)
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
    if not 0 < straight < FARTHEST_BEND_PER_LEAD * lead or abs(heading) < USUAL_HEADING:
        return state
    straight = min(straight, lead)
    return LaneState(True, state.lateral_offset + curvature * straight**2 / 2, heading - curvature * straight)


def _fit_arc(x: Array, y: Array, line: Trace, shortest: float, origin: complex) -> tuple[float, float, float]:
    """Least squares over the longest window that agrees, at the origin, with every shorter one."""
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
    return tuple(fit.tolist())


def _width(line: Trace, edges: list[Trace]) -> float:
    """Between the nearest edges on the two sides, a little way ahead; zero unless both are in view."""
    at = line.index_at(WIDTH_AHEAD_M)
    (cos, sin), sides = line.tangents[at], [math.inf, math.inf]
    for edge in edges:
        (distance,), (station,) = locate(line.ground[at : at + 1], edge.ground)
        if 0 < station < edge.length - 1e-3:
            x, y = edge.ground[edge.index_at(station)] - line.ground[at]
            left = int(cos * y - sin * x > 0)
            sides[left] = min(sides[left], float(distance))
    return sum(sides) if sum(sides) < WIDEST_TAXIWAY_M else 0.0

"""The lines that the vehicle could be following, and what is measured along the one that it does."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.polylines import arc_lengths
from taxiway_scene.interpretation.arcs import FEWEST_POINTS, SHORTEST_WINDOW_M, Arc, nearest_arc
from taxiway_scene.interpretation.holding import REACH_M
from taxiway_scene.interpretation.junctions import carried_on, with_stem
from taxiway_scene.interpretation.sighting import REACH_IN_VIEW_M
from taxiway_scene.tracing.traces import Trace, locate

# The line that costs least is followed. Its cost is its lateral offset in metres, plus these.
HEADING_COST_M_PER_RAD = 6.0
CURVATURE_COST_M2 = 20.0
LEAD_COST = 0.1  # For each metre to where the line comes into view.
SHORTNESS_COST_M2 = 10.0  # Divided by the line's length.
BRANCH_COST_M = 1.5  # Keeps the vehicle straight on at a fork.
WHITE_COST_M = 2.0
# A line may come into view this far away, in metres or camera heights: a nose hides the ground.
HIDDEN_M, HIDDEN_HEIGHTS = 25.0, 5.0
LEAST_LENGTH_PER_LEAD = 0.4
UNSEEN_SWING_M = 2.7
WIDTH_AHEAD_M, WIDEST_TAXIWAY_M = 10.0, 60.0


class Candidate(NamedTuple):
    number: int
    """Its index among the lines."""
    line: Trace
    """Starting nearest the vehicle and leading away from it. A branch begins with its stem."""
    arc: Arc
    handicap: float
    """The part of its cost that does not depend on the vehicle's place."""

    @property
    def cost(self) -> float:
        return self.handicap + place_cost(self.arc.offset, self.arc.heading, self.arc.curvature)

    @property
    def comes_in_askew(self) -> bool:
        """If so, and it seems to pass well beside the vehicle, it bends out of sight."""
        lead = _lead(self.line)
        first_stretch = self.line.tangents[: max(int(self.line.stations.searchsorted(lead)), 1)]
        return bool(lead * np.abs(first_stretch[:, 1]).max() > UNSEEN_SWING_M)


def place_cost(offset: float, heading: float, curvature: float) -> float:
    return abs(offset) + HEADING_COST_M_PER_RAD * abs(heading) + CURVATURE_COST_M2 * abs(curvature)


def find_candidates(groups: Mapping[str, list[Trace]], usual_breadth: float) -> list[Candidate]:
    """Those that come into view near enough, the cheapest first. `groups` are keyed by colour."""
    lines = [line for group in groups.values() for line in group]
    colors = [color for color, group in groups.items() for _ in group]
    if not lines:
        return []
    farthest_lead = max(HIDDEN_M, HIDDEN_HEIGHTS * lines[0].view.camera.mount.height)
    leading = [(index, line) for index, whole in enumerate(lines) if (line := _leading_away(whole))]
    candidates: list[Candidate] = []
    for index, line in sorted(leading, key=lambda pair: _lead(pair[1])):
        trunks = [c.line for c in candidates if _lead(line) < _lead(c.line) + REACH_IN_VIEW_M]
        branch = with_stem(line, trunks) if line.length > SHORTEST_WINDOW_M else None
        line = branch or line
        if _lead(line) > farthest_lead:
            continue
        line = carried_on(line, [o for i, o in enumerate(lines) if i != index and colors[i] == colors[index]])
        if line.length > max(SHORTEST_WINDOW_M, LEAST_LENGTH_PER_LEAD * _lead(line)):
            handicap = LEAD_COST * _lead(line) + SHORTNESS_COST_M2 / line.length
            handicap += BRANCH_COST_M * bool(branch) + WHITE_COST_M * (colors[index] == "white")
            candidates.append(Candidate(index, line, nearest_arc(line, usual_breadth), handicap))
    return sorted(candidates, key=lambda candidate: candidate.cost)


def distance_to_bar(bar: Points, path: Points) -> tuple[float, bool]:
    """Metres to a holding position, and whether they are measured along the followed line that it crosses."""
    if len(path) > 1:
        distances, _ = locate(path, bar)
        nearest = int(distances.argmin())
        if distances[nearest] < REACH_M:
            place = path[nearest]
            tangent = path[min(nearest + 2, len(path) - 1)] - path[max(nearest - 2, 0)]
            normal = (bar[-1] - bar[0])[::-1] * (-1, 1)
            rest = math.hypot(*tangent) * (bar[0] - place) @ normal / (tangent @ normal + 1e-9)
            along = arc_lengths(path)[nearest] + np.clip(rest, -REACH_M, REACH_M)
            return max(float(along), 0.0), True
    (from_vehicle,), _ = locate(np.zeros((1, 2)), bar)
    return float(from_vehicle), False


def width_between(line: Trace, edges: list[Trace]) -> float:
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


def _lead(line: Trace) -> float:
    """Metres to where it comes into view."""
    return math.hypot(*line.ground[0])


def _leading_away(line: Trace) -> Trace | None:
    start = int(np.hypot(line.ground[:, 0], line.ground[:, 1]).argmin())
    way = 1 if line.tangents[start] @ line.ground[start] > 0 else -1
    if len(line.samples[start::way]) < FEWEST_POINTS:
        return None
    return line if (start, way) == (0, 1) else line[start::way]

"""Routes along an airfield's painted centre lines, for a pilot who is told which branch to take."""

import math
from typing import Literal, TypeAlias

import numpy as np
from scipy.spatial import cKDTree

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths, resample, true_runs
from lane_core.pose import Pose
from lane_sim.airfields.layout import Airfield
from lane_sim.roads.layout import CentreLine

Branch: TypeAlias = Literal["left", "straight", "right"]

SPACING_M, PREVIEW_M = 1.0, 25.0
SAME_LINE_M, SAME_HEADING_RAD, LONGEST_GAP_M = 0.35, math.radians(15), 4.0
DETACHED_M = 1.5
"""A line that begins this near, but not on the way, may or may not be meant as its branch."""
PARTED_M = 2.0
"""Two ways fork if they are this far apart after PREVIEW_M."""
STRAIGHTER_SHARE = 0.5
"""Of how far they part. Between ways that turn more equally, neither goes straight on."""


class Network:
    """Every centre line in both directions, as one list of points."""

    def __init__(self, airfield: Airfield) -> None:
        lines = [marking.points for marking in airfield.markings if marking.kind == "centre"]
        lines = [resample(line, SPACING_M) for line in lines if arc_lengths(line)[-1] > LONGEST_GAP_M]
        ways = [CentreLine(way) for line in lines for way in (line, line[::-1])]
        self._points = np.vstack([way.points for way in ways])
        self._headings = np.concatenate([way.headings for way in ways])
        counts = [len(way.points) for way in ways]
        self._lasts = np.repeat(np.cumsum(counts) - 1, counts)
        """For each point, the last of its way."""
        self._tree = cKDTree(self._points)
        self._bars = [resample(m.points, SPACING_M / 2) for m in airfield.markings if m.kind == "holding"]
        self.starts = [way.pose_at(0.0) for way in ways]
        """Where lines begin, which is also where they branch off."""
        self.places = [way.pose_at(station) for way in ways for station in way.stations[:: round(PREVIEW_M)]]
        near_bars = [self._tree.query(bar) for bar in self._bars]
        self.holding_positions = [
            self._pose(index)
            for distances, nearest in near_bars
            for index in self._tree.query_ball_point(self._points[nearest[distances.argmin()]], SAME_LINE_M)
            if distances.min() < LONGEST_GAP_M / 2
        ]
        """On the line that crosses each, in both directions."""

    def route(self, start: Pose, branch: Branch, length: float) -> CentreLine | None:
        """None if the lines end too soon, or if a fork is ambiguous."""
        index, points = self._choose(start, None, branch), [np.array(start[:2])]
        while index is not None and len(points) * SPACING_M < length:
            points.append(self._points[index])
            index = self._choose(self._pose(index), index + 1 if index < self._lasts[index] else None, branch)
        return None if index is None else CentreLine(resample(np.array(points), 2 * SPACING_M))

    def behind(self, place: Pose, distance: float) -> Pose | None:
        """From where one would come to this place."""
        way_back = self.route(_reversed(place), "straight", distance)
        return _reversed(way_back.pose_at(way_back.stations[-1])) if way_back else None

    def holding_stations(self, route: CentreLine) -> list[float]:
        """Along the route, where it crosses the middle of a holding position."""
        points = resample(route.points, SPACING_M / 10)
        bars = cKDTree(np.vstack([np.empty((0, 2)), *self._bars]))
        stations, is_on_a_bar = arc_lengths(points), bars.query(points)[0] < SPACING_M
        return [float(stations[run].mean()) for run in true_runs(is_on_a_bar)]

    def _pose(self, index: int) -> Pose:
        x, y = self._points[index].tolist()
        return Pose(x, y, float(self._headings[index]))

    def _choose(self, here: Pose, onward: int | None, branch: Branch) -> int | None:
        """The next point. `onward` is that of the present way, unless it has ended."""
        reach = LONGEST_GAP_M if onward is None else 2 * SPACING_M
        near = np.array(self._tree.query_ball_point(here[:2], reach), int)
        ahead, aside = here.to_vehicle(self._points[near]).T
        is_along = np.cos(self._headings[near] - here.yaw) > math.cos(SAME_HEADING_RAD)
        is_next = (ahead > SPACING_M / 2) & (np.abs(aside) < SAME_LINE_M * (2 if onward is None else 1))
        begins = self._lasts[near - 1] != self._lasts[near]
        is_beside = (np.abs(aside) > SAME_LINE_M) & (np.abs(aside) < DETACHED_M)
        if onward is not None and np.any(begins & is_along & is_beside):
            return None
        options = near[is_along & is_next][np.argsort(ahead[is_along & is_next])]
        options = options if onward is None else np.append(onward, options)
        if not len(options):
            return None
        turns = here.to_vehicle(self._previews(options))[:, 1]
        best = {"left": -turns, "straight": np.abs(turns), "right": turns}[branch].argmin()
        parted = np.abs(turns - turns[best])
        is_rival = (parted > PARTED_M) & (np.abs(turns) - abs(turns[best]) < STRAIGHTER_SHARE * parted)
        if branch == "straight" and is_rival.any():
            return None
        return int(options[np.argmax(parted <= PARTED_M)])

    def _previews(self, indices: Array) -> Points:
        """Where each way gets to after PREVIEW_M, carried straight on from its end."""
        wanted = indices + round(PREVIEW_M / SPACING_M)
        reached = np.minimum(wanted, self._lasts[indices])
        onward = (wanted - reached) * SPACING_M * np.exp(1j * self._headings[reached])
        return self._points[reached] + np.column_stack([onward.real, onward.imag])


def _reversed(pose: Pose) -> Pose:
    return pose._replace(yaw=pose.yaw + math.pi)

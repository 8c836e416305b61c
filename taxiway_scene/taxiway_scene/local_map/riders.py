"""What keeps its place in the picture while the ground moves across it is part of the aircraft."""

from collections.abc import Iterator, Mapping

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths
from lane_core.pose import Pose
from taxiway_scene.detection import Detections
from taxiway_scene.local_map.travel import Travel
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.tracing.traces import Trace, locate

BASELINE_M = 2.0
"""Frames this far apart are compared."""
SAME_PLACE_PX = 2.5
LEAST_FLOW_PX, LEAST_FLOW_M, LEAST_FLOW_PER_RANGE = 8.0, 0.3, 0.015
"""How far the ground must have moved across it. Across the line that the vehicle follows, it does not."""
PROBES, MOST_PROBES = 7, 5
END_M = 0.01
FORGOTTEN_S = 5.0


class Riders:
    """Holding positions are never removed, since a needless stop is the lesser harm."""

    def __init__(self) -> None:
        self._riders: list[tuple[Points, float]] = []
        """The outline of each in the strip, and when it was last seen."""
        self._earlier: list[Points] = []
        self._since = Pose()
        """The outlines of an earlier frame, and where the vehicle has got to since."""
        self._view: TopView | None = None
        self._now = 0.0

    def remove(self, found: Detections, view: TopView) -> Detections:
        if not self._riders:
            return found
        probes = _probes(found, view)
        rides = np.zeros(len(probes) // PROBES, bool)
        for index, (outline, _) in enumerate(self._riders):
            if (lie_on_it := _mostly(locate(probes, outline)[0] < SAME_PLACE_PX)).any():
                rides, self._riders[index] = rides | lie_on_it, (outline, self._now)
        verdicts = iter(rides)
        lines, edges = _without(found.lines, verdicts), _without(found.edges, verdicts)
        kept = ~np.fromiter(verdicts, bool)
        return found._replace(
            lines=lines,
            edges=edges,
            beacons=found.beacons[kept],
            beacon_confidences=found.beacon_confidences[kept],
        )

    def learn(self, found: Detections, view: TopView, travel: Travel) -> None:
        """`found` is what `remove` has left."""
        self._now += travel.seconds
        self._riders = [(outline, seen) for outline, seen in self._riders if self._now - seen < FORGOTTEN_S]
        self._since = self._since.after(travel.pose)
        if not travel.is_known or view is not self._view:  # Each view has a strip of its own.
            self._earlier, self._view = [], view
        elif abs(self._since.x) >= BASELINE_M or not self._earlier:
            self._compare(found, view)

    def _compare(self, found: Detections, view: TopView) -> None:
        probes = _probes(found, view)
        ground = view.ground(probes)
        rows = probes[:, 1].astype(int).clip(0, view.shape[0] - 1)
        least_flows = np.maximum(
            LEAST_FLOW_PX / view.rows_per_metre[rows],
            LEAST_FLOW_M + LEAST_FLOW_PER_RANGE * np.hypot(*ground.T),
        )
        came_from = self._since.to_world(ground)
        for outline in self._earlier:
            stays = locate(probes, outline)[0] < SAME_PLACE_PX
            if np.count_nonzero(stays) >= MOST_PROBES:
                was = view.ground(outline)
                flows, stations = locate(came_from, was)
                if length := arc_lengths(was)[-1]:  # The ends of a line come and go, which is no flow.
                    flows[(stations < END_M) | (stations > length - END_M)] = 0.0
                if _mostly(stays & (flows > least_flows)).any():
                    self._riders.append((outline, self._now))
        feet = view.pixels(found.beacons)
        self._earlier = [trace.corners for trace in _traces(found)] + list(np.stack([feet, feet], axis=1))
        self._since = Pose()


def _probes(found: Detections, view: TopView) -> Points:
    """In the strip: PROBES for each line, then for each edge, then for each beacon."""
    shares = (np.arange(PROBES) + 0.5) / PROBES
    on_lines = [trace.pixels[(shares * len(trace)).astype(int)] for trace in _traces(found)]
    return np.vstack([*on_lines, view.pixels(found.beacons).repeat(PROBES, axis=0)])


def _traces(found: Detections) -> list[Trace]:
    return [trace for groups in (found.lines, found.edges) for group in groups.values() for trace in group]


def _mostly(flags: Array) -> Array:
    return flags.reshape(-1, PROBES).sum(axis=1) >= MOST_PROBES


def _without(groups: Mapping[str, list[Trace]], rides: Iterator[bool]) -> dict[str, list[Trace]]:
    return {color: [trace for trace in group if not next(rides)] for color, group in groups.items()}

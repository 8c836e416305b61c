"""Whole ways through junctions: a branch gets the stem that leads to it, and goes on where it merges."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from taxiway_scene.tracing.traces import Trace, locate

# A line leaves or joins another if its tip lies this near it, at no more than this angle.
WIDEST_GAP_M, WIDEST_GAP_PX, WIDEST_ANGLE_RAD = 1.2, 2.0, math.radians(40)
TIP_M = 3.0
"""The stretch that gives a tip's direction."""
SHORTEST_STEM_M = 1.0
# An arc leaves its tangent twice as far back as its tip points. A link to there would cut the corner.
LINK_SHARE, LONGEST_LINK_M = 1.5, 8.0


class _Meeting(NamedTuple):
    line: Trace
    station: float
    """Where the tip, carried on, is taken to join the line."""
    way: int
    """1 if the tip points the way that the line runs, else -1."""


def with_stem(branch: Trace, trunks: Iterable[Trace]) -> Trace | None:
    """If it starts on one of the trunks. All lead away from the vehicle."""
    for trunk, station, way in _meetings(branch, 0, branch.index_at(TIP_M), trunks):
        if way < 0 and station > SHORTEST_STEM_M:
            return Trace(np.vstack([trunk.samples[: trunk.index_at(station)], branch.samples]), branch.view)
    return None


def carried_on(line: Trace, others: Iterable[Trace]) -> Trace:
    """Along the line into which its far end merges, if there is one."""
    inner = min(line.index_at(line.length - TIP_M), len(line) - 2)
    for other, station, way in _meetings(line, -1, inner, others):
        if SHORTEST_STEM_M < station < other.length - SHORTEST_STEM_M:
            return Trace(np.vstack([line.samples, other.samples[other.index_at(station) :: way]]), line.view)
    return line


def _meetings(line: Trace, tip: int, inner: int, others: Iterable[Trace]) -> Iterable[_Meeting]:
    place = line.ground[[tip]]
    outward = complex(*(line.ground[tip] - line.ground[inner]))
    for other in others:
        (gap,), (station,) = locate(place, other.ground)
        if gap < WIDEST_GAP_M + WIDEST_GAP_PX / line.scales[tip]:
            turn = outward / complex(*other.tangents[other.index_at(station)])
            angle, way = math.atan2(abs(turn.imag), abs(turn.real)), 1 if turn.real > 0 else -1
            if angle < WIDEST_ANGLE_RAD:
                link = min(LINK_SHARE * gap / (angle + 1e-9), LONGEST_LINK_M)
                yield _Meeting(other, station + way * link, way)

"""Airfield layouts: pavement, markings and lights, in world metres."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from lane_core.arrays import Array, Points
from lane_core.polylines import arc_lengths, left_normals, points_at, resample, true_runs
from lane_core.pose import Pose
from lane_sim.rendering.world import stripe
from lane_sim.roads.layout import STATION_SPACING_M, CentreLine

MarkingKind: TypeAlias = Literal[
    "centre", "enhancement", "broken", "edge", "broken_edge", "holding", "white", "broken_white", "runway"
]
"""An enhancement is the row of dashes on each side of a centre line. "runway" is a runway's centre line."""

SIGHT_M = 300.0
ENHANCED_LENGTH_M = 45.0
RUNWAY_WIDTH_M = 45.0
HOLDING_DISTANCE_M = 60.0
"""From the runway's centre line."""


class Marking(NamedTuple):
    kind: MarkingKind
    points: Points
    bordered: bool = False
    """Whether it has a black outline."""


class Pavement(NamedTuple):
    quads: Array
    concrete: bool = False


@dataclass(frozen=True, eq=False)
class Airfield:
    pavements: list[Pavement]
    """From the bottom up."""
    markings: list[Marking]
    beacons: Points
    """The feet of the blue edge lights."""
    routes: list[CentreLine]
    """Centre lines to taxi along."""
    green_lights: Points = field(default_factory=lambda: np.empty((0, 2)))

    def around(self, pose: Pose, reach: float = SIGHT_M) -> "Airfield":
        """Less the markings and lights that are too far away to show, which saves time at a large airport."""

        def near(points: Points) -> Array:
            return np.hypot(points[:, 0] - pose.x, points[:, 1] - pose.y) < reach

        markings = [marking for marking in self.markings if near(marking.points).any()]
        beacons, green = (lights[near(lights)] for lights in (self.beacons, self.green_lights))
        return replace(self, markings=markings, beacons=beacons, green_lights=green)


def runway(start: Points, end: Points, width: float) -> tuple[Array, list[Marking]]:
    """The pavement's quads, the centre line and the side stripes."""
    axis = resample(np.array([start, end]), 50.0)
    side = left_normals(axis) * (width / 2 - 1.0)
    markings = [Marking("runway", axis), Marking("white", axis + side), Marking("white", axis - side)]
    return stripe(axis, width), markings


def spaced_along(line: Points, spacing: float) -> Points:
    """Evenly spaced places for lights, clear of the line's ends."""
    length = arc_lengths(line)[-1]
    count = round(length / spacing)
    return points_at(line, (np.arange(count) + 0.5) * length / max(count, 1))


def random_airfield(
    rng: Generator, length: float = 900.0, tightest_radius: float = 35.0, junctions: bool = True
) -> Airfield:
    """One route from the origin along +x, through bends, forks, crossings and holding positions.

    At every junction the route goes straight on.
    """
    width = rng.uniform(15.0, 25.0)
    route, straights = _route(rng, length, tightest_radius)
    taxiways, runways = [route.points], []
    markings: list[Marking] = []
    for start, end in straights if junctions else []:
        here = route.pose_at((start + end) / 2)
        if end - start > 2 * (HOLDING_DISTANCE_M + ENHANCED_LENGTH_M) + 6 and rng.random() < 0.8:
            runways.append(here.to_world(np.array([[0.0, -300.0], [0.0, 300.0]])))
            markings += _holding_positions(here, width)
        elif end - start > 90:
            taxiways += [here.to_world(line) for line in _junction(rng, (end - start) / 2)]
    markings += [Marking("centre", line) for line in taxiways]

    shoulder = rng.choice([0.6, 1.5, 4.0])
    concrete = bool(rng.random() < 0.3)
    pavements = [Pavement(np.vstack([stripe(line, width + 2 * shoulder) for line in taxiways]), concrete)]
    for ends in runways:
        quads, paint = runway(ends[0], ends[1], RUNWAY_WIDTH_M)
        pavements.append(Pavement(quads))
        markings += paint
    if rng.random() < 0.6:
        markings += [Marking("edge", line) for line in _outlines(taxiways, runways, width / 2)]
    spacing, setback = rng.uniform(20.0, 60.0), rng.uniform(0.8, 3.0)
    beacons = [spaced_along(line, spacing) for line in _outlines(taxiways, runways, width / 2 + setback)]
    markings = [marking._replace(bordered=concrete) for marking in markings]
    return Airfield(pavements, markings, np.vstack(beacons), [route])


def _route(rng: Generator, length: float, tightest: float) -> tuple[CentreLine, list[tuple[float, float]]]:
    """Straights and circular arcs by turns, and the stations between which each straight lies."""
    curvature: list[float] = []
    straights, heading = [], 0.0
    while (station := len(curvature) * STATION_SPACING_M) < length:
        straight = rng.uniform(80.0, 290.0)
        straights.append((station, station + straight))
        # The heading stays within a half circle, so the route never crosses itself.
        turn = np.clip(rng.uniform(-1.4, 1.4) - heading, -math.pi / 2, math.pi / 2)
        steps = max(1, round(abs(turn) * rng.uniform(tightest, 3 * tightest) / STATION_SPACING_M))
        curvature += [0.0] * round(straight / STATION_SPACING_M) + [turn / steps / STATION_SPACING_M] * steps
        heading += turn
    return CentreLine.from_curvature(np.array(curvature)), straights


def _junction(rng: Generator, room: float) -> list[Points]:
    """The lines that meet a taxiway lying along x, of which `room` metres each way are straight."""
    radius, arm = rng.uniform(25.0, min(45.0, room)), rng.uniform(60.0, 160.0)
    side = rng.choice([-1.0, 1.0])

    def turn_off(angle: float, onward: float, flip: tuple[float, float]) -> Points:
        swept = np.linspace(0.0, angle, 40)
        arc = radius * np.column_stack([np.sin(swept) - math.tan(angle / 2), 1 - np.cos(swept)])
        if onward:
            arc = np.vstack([arc, arc[-1] + onward * np.array([math.cos(angle), math.sin(angle)])])
        return resample(arc, 1.0) * flip

    kind = rng.choice(["fork", "tee", "crossing"])
    if kind == "fork":
        return [turn_off(rng.uniform(0.5, 1.2), arm, (rng.choice([1.0, 1.0, -1.0]), side))]
    if kind == "tee":
        return [turn_off(math.pi / 2, arm, (1.0, side)), turn_off(math.pi / 2, 0.0, (-1.0, side))]
    corners = [(x, y) for x in (1.0, -1.0) for y in (1.0, -1.0) if rng.random() < 0.6]
    across = resample(np.array([[0.0, -radius - arm], [0.0, radius + arm]]), 2.0)
    return [across, *(turn_off(math.pi / 2, 0.0, corner) for corner in corners)]


def _holding_positions(crossing: Pose, width: float) -> list[Marking]:
    """On both sides of a runway, each with the enhanced centre line that leads up to it."""
    bar = np.array([[-HOLDING_DISTANCE_M, -width / 2], [-HOLDING_DISTANCE_M, width / 2]])
    approach = np.array([[-HOLDING_DISTANCE_M - 2, 0.0], [-HOLDING_DISTANCE_M - ENHANCED_LENGTH_M, 0.0]])
    return [
        *(Marking("holding", crossing.to_world(bar * way)) for way in (1, -1)),
        *(Marking("enhancement", crossing.to_world(approach * way)) for way in (1, -1)),
    ]


def _outlines(taxiways: list[Points], runways: list[Points], offset: float) -> list[Points]:
    """The lines `offset` metres beside the taxiways, less what lies on another taxiway or a runway."""
    dense = [resample(line, 1.0) for line in taxiways]
    centres = cKDTree(np.vstack(dense))
    axes = cKDTree(np.vstack([np.empty((0, 2)), *(resample(ends, 1.0) for ends in runways)]))
    outlines = []
    for line in dense:
        for side in (offset, -offset):
            beside = line + left_normals(line) * side
            clear = (centres.query(beside)[0] > offset - 0.02) & (axes.query(beside)[0] > RUNWAY_WIDTH_M / 2)
            outlines += [beside[run] for run in true_runs(clear) if run.stop - run.start > 3]
    return outlines

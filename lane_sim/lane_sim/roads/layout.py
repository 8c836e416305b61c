"""Road layouts and their exact truth."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.spatial import cKDTree

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.polylines import arc_lengths, left_normals, resample, true_runs
from lane_core.pose import Pose
from lane_sim.rendering.hills import Hills

STATION_SPACING_M = 2.0
HAIRPIN_SPACING_M = 0.25
HAIRPIN_TURN, HAIRPIN_STRAIGHT_M = math.radians(165), (15.0, 40.0)
HAIRPIN_TRANSITION = 0.6
"""The length over which a hairpin tightens and opens, as a share of its radius."""
WIDEST_EXIT_LANES = 3.0
LABEL_RANGE_M = 120.0
# A lane this narrow, as a fraction of the image's width, is too far away to make out.
NARROWEST_LANE = 0.03
SHORTEST_LABEL_SHARE, LABEL_POINTS = 0.04, 48  # The share is of the image's width.


@dataclass(frozen=True, eq=False)
class CentreLine:
    """The path that a vehicle should follow, in world metres."""

    points: Points

    @classmethod
    def from_curvature(cls, curvature: Array, spacing: float = STATION_SPACING_M) -> "CentreLine":
        """From the origin along +x, with one curvature (1/m, left positive) every `spacing` metres."""
        heading = (np.cumsum(curvature) - curvature / 2) * spacing
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * spacing
        return cls(np.vstack([[0.0, 0.0], np.cumsum(steps, axis=0)]))

    @cached_property
    def stations(self) -> Array:
        return arc_lengths(self.points)

    @cached_property
    def normals(self) -> Points:
        return left_normals(self.points)

    @cached_property
    def headings(self) -> Array:
        return np.unwrap(np.arctan2(-self.normals[:, 0], self.normals[:, 1]))

    @cached_property
    def curvatures(self) -> Array:
        return np.gradient(self.headings, self.stations)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.points)

    def shifted(self, offset: float | Array) -> Points:
        """A parallel line, `offset` metres to the left."""
        return self.points + self.normals * np.reshape(offset, (-1, 1))

    def pose_at(self, station: float, offset: float = 0.0, heading: float = 0.0) -> Pose:
        """`station` metres along, `offset` to the left and turned left by `heading`."""
        x, y, yaw = (float(np.interp(station, self.stations, v)) for v in (*self.points.T, self.headings))
        return Pose(x - offset * math.sin(yaw), y + offset * math.cos(yaw), yaw + heading)

    def curvature_at(self, station: float) -> float:
        return float(np.interp(station, self.stations, self.curvatures))

    def locate(self, pose: Pose) -> tuple[float, float]:
        """The station and leftward offset of a pose: the inverse of `pose_at`."""
        station = float(self.stations[self._tree.query(pose[:2])[1]])
        for _ in range(2):
            ahead, offset = self.pose_at(station).to_vehicle(np.array(pose[:2]))
            station += float(ahead)
        return station, float(offset)

    def state_at(self, pose: Pose, width: float = 0.0) -> LaneState:
        station, offset = self.locate(pose)
        heading = math.remainder(pose.yaw - self.pose_at(station).yaw, math.tau)
        return LaneState(True, offset, heading, self.curvature_at(station), width)


@dataclass(frozen=True, eq=False)
class Boundary:
    offsets: Array
    """Metres to the left of the centre line, at each of its points."""
    marking: Literal["solid", "dashed"]
    color: Literal["white", "yellow"] = "white"
    start: float = 0.0
    """The station at which its paint begins."""


@dataclass(frozen=True, eq=False)
class Road:
    centre: CentreLine
    """The middle of the vehicle's lane."""
    lane_width: float
    boundaries: list[Boundary]
    """From left to right."""

    @classmethod
    def along(
        cls,
        centre: CentreLine,
        lanes: int = 2,
        own_lane: int = 1,
        lane_width: float = 3.6,
        yellow: bool = False,
    ) -> "Road":
        """Solid edges with dashes between. Lanes count from 0 on the left; `yellow` is for the left edge."""
        boundaries = [
            Boundary(
                np.full(len(centre.points), (own_lane + 0.5 - index) * lane_width),
                "solid" if index in (0, lanes) else "dashed",
                "yellow" if yellow and index == 0 else "white",
            )
            for index in range(lanes + 1)
        ]
        return cls(centre, lane_width, boundaries)

    def with_fork(self, leftward: bool, station: float, length: float) -> "Road":
        """The edge on one side splits at `station` and opens a new lane within `length` metres."""
        edge = self.boundaries[0 if leftward else -1]
        progress = np.clip((self.centre.stations - station) / length, 0, 1)
        opening = np.sin(progress * math.pi / 2) * self.lane_width * (1 if leftward else -1)
        branch = Boundary(edge.offsets + opening, "solid", edge.color)
        inner = Boundary(edge.offsets, "dashed")
        if leftward:
            return Road(self.centre, self.lane_width, [branch, inner, *self.boundaries[1:]])
        return Road(self.centre, self.lane_width, [*self.boundaries[:-1], inner, branch])

    def with_exit(self, station: float, angle: float) -> "Road":
        """The edge on one side peels off at `station`, leftward for a positive angle, with no guide line.

        Paint returns to that side where the exit is a lane wide, at the nose of the gore.
        """
        edge, side = self.boundaries[0 if angle > 0 else -1], math.copysign(1, angle)
        slope, width = math.tan(abs(angle)), self.lane_width
        opening = np.clip((self.centre.stations - station) * slope, 0, WIDEST_EXIT_LANES * width)
        through = replace(edge, start=station + width / slope)
        gore = replace(through, offsets=edge.offsets + side * np.maximum(opening - width, 0))
        peeled = replace(edge, offsets=edge.offsets + side * opening)
        if angle > 0:
            return replace(self, boundaries=[peeled, gore, through, *self.boundaries[1:]])
        return replace(self, boundaries=[*self.boundaries[:-1], through, gore, peeled])

    def without_paint(self) -> "Road":
        return replace(self, boundaries=[replace(boundary, start=math.inf) for boundary in self.boundaries])

    def scaled(self, scale: float) -> "Road":
        boundaries = [
            replace(boundary, offsets=boundary.offsets * scale, start=boundary.start * scale)
            for boundary in self.boundaries
        ]
        return Road(CentreLine(self.centre.points * scale), self.lane_width * scale, boundaries)

    def offset_of(self, boundary: Boundary, station: float) -> float:
        return float(np.interp(station, self.centre.stations, boundary.offsets))

    def state_at(self, pose: Pose) -> LaneState:
        return self.centre.state_at(pose, self.lane_width)

    def visible_boundaries(
        self, camera: Camera, pose: Pose, hills: Hills | None = None
    ) -> list[tuple[Boundary, Points, Points]]:
        """Each boundary in view with its image and ground points, from the frame's edge outward."""
        station, _ = self.centre.locate(pose)
        lens = camera.intrinsics
        reach = min(LABEL_RANGE_M, lens.fx * self.lane_width / (NARROWEST_LANE * lens.width))
        visible = []
        for boundary in self.boundaries:
            first = max(station - 6, boundary.start)
            near = slice(*np.searchsorted(self.centre.stations, [first, station + reach]))
            line = self.centre.points[near] + self.centre.normals[near] * boundary.offsets[near, None]
            if len(line) < 2:
                continue
            line = resample(line, 0.05)
            points = hills.to_vehicle(pose, line) if hills else pose.to_vehicle(line)
            if label := label_in_view(camera, points):
                visible.append((boundary, *label))
        return visible


def label_in_view(camera: Camera, points: Array) -> tuple[Points, Points] | None:
    """Image and ground points of a dense line in the vehicle frame, where it first rises in view."""
    ground, pixels = points[:, :2], camera.to_image(points)
    rising = np.diff(pixels[:, 1], append=-np.inf) < 0
    for run in true_runs(camera.sees(pixels) & rising):
        length = arc_lengths(pixels[run])
        if length[-1] > SHORTEST_LABEL_SHARE * camera.intrinsics.width:
            kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], LABEL_POINTS)))
            return pixels[run][kept], ground[run][kept]
    return None


def random_centre_line(rng: np.random.Generator, length: float, tightest_radius: float) -> CentreLine:
    """Straights and bends joined by gradual transitions."""
    knots = np.cumsum(rng.uniform(30, 140, int(length / 30) + 2)) - 140
    bends = rng.uniform(-1, 1, len(knots)) * (rng.random(len(knots)) < 0.7) / tightest_radius
    return CentreLine.from_curvature(np.interp(np.arange(0, length, STATION_SPACING_M), knots, bends))


def hairpin_centre_line(rng: np.random.Generator, length: float, first: float, radius: float) -> CentreLine:
    """Hairpins to either side by turns, from station `first`. A positive radius starts to the left."""
    transition = HAIRPIN_TRANSITION * abs(radius)
    arc = HAIRPIN_TURN * abs(radius) - transition
    stations, bends, bend = [0.0, first], [0.0, 0.0], 1 / radius
    while stations[-1] < length:
        lengths = [transition, arc, transition, rng.uniform(*HAIRPIN_STRAIGHT_M)]
        stations += (stations[-1] + np.cumsum(lengths)).tolist()
        bends += [bend, bend, 0.0, 0.0]
        bend = -bend
    curvature = np.interp(np.arange(0, length, HAIRPIN_SPACING_M), stations, bends)
    return CentreLine.from_curvature(curvature, HAIRPIN_SPACING_M)

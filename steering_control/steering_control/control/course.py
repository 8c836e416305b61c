"""The line ahead of the vehicle, in its own frame."""

import math

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.lane_state import LaneState
from lane_core.polylines import arc_lengths, points_at
from lane_core.pose import Pose

NO_PATH: Points = np.empty((0, 2))


def course(state: LaneState, path: Points, distances: Array) -> Points:
    """The points so far along the line: on `path` as far as that goes, and on an arc beyond it."""
    if len(path) < 2:
        return _arc(Pose(0.0, -state.lateral_offset, -state.heading_error), state.curvature, distances)
    length = arc_lengths(path)[-1]
    along_x, along_y = np.diff(path, axis=0).T
    headings = np.unwrap(np.arctan2(along_y, along_x))
    end = Pose(path[-1, 0], path[-1, 1], headings[-1])
    beyond = _arc(end, (headings[-1] - headings[0]) / length, distances - length)
    return np.where((distances > length)[:, None], beyond, points_at(path, distances))


def bends(path: Points, spacing: float) -> tuple[Array, Array]:
    """Distances from the vehicle along the path, `spacing` apart, and its unsigned curvature at each."""
    distances = np.arange(0.0, arc_lengths(path)[-1], spacing)
    along_x, along_y = np.diff(points_at(path, distances), axis=0).T
    turns = np.diff(np.unwrap(np.arctan2(along_y, along_x)))
    return path[0, 0] + distances[1:-1], np.abs(turns) / spacing


def moved(pose: Pose, distance: float, turn: float) -> Pose:
    """After `distance` metres on an arc that turns left by `turn` radians."""
    chord = pose.yaw + turn / 2
    return Pose(pose.x + distance * math.cos(chord), pose.y + distance * math.sin(chord), pose.yaw + turn)


def _arc(start: Pose, curvature: float, distances: Array) -> Points:
    half_turns = curvature * distances / 2
    chords = distances * np.sinc(half_turns / np.pi)
    return start.to_world(np.column_stack([chords * np.cos(half_turns), chords * np.sin(half_turns)]))

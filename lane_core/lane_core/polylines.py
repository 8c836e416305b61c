"""Measuring and resampling polylines."""

import numpy as np

from lane_core.arrays import Array, Points


def arc_lengths(points: Points) -> Array:
    """The distance along the line to each point."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def points_at(points: Points, distances: Array) -> Points:
    """The points at these distances along the line, held at its ends."""
    lengths = arc_lengths(points)
    return np.column_stack([np.interp(distances, lengths, axis) for axis in points.T])


def resample(points: Points, spacing: float) -> Points:
    """Evenly spaced points from end to end, at most `spacing` apart."""
    length = arc_lengths(points)[-1]
    return points_at(points, np.linspace(0.0, length, max(2, int(np.ceil(length / spacing)) + 1)))


def left_normals(points: Points) -> Points:
    """Unit vectors that point to the left of the direction of travel, on the ground."""
    tangents = np.gradient(points, axis=0)
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-12)
    return tangents[:, ::-1] * (-1.0, 1.0)


def true_runs(mask: Array) -> list[slice]:
    """The stretches in which a boolean sequence is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]

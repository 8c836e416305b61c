"""Upright boxes, as rows of left, top, right and bottom."""

import numpy as np

from lane_core.arrays import Array


def box_areas(boxes: Array) -> Array:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersections(first: Array, second: Array) -> Array:
    """The area that each of `first` shares with each of `second`."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    sides = np.maximum(sides, 0)
    return sides[..., 0] * sides[..., 1]


def box_ious(first: Array, second: Array) -> Array:
    """The intersection over union of each of `first` with each of `second`."""
    shared = intersections(first, second)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-12)

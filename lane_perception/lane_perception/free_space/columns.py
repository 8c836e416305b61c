"""Where the free road begins and ends in each column of the road map."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_perception.free_space.road_map import ROAD, RoadMap

SURELY_NOT_ROAD = 0.25
LOWEST_OBSTACLE, FEWEST_ROWS = 0.12, 2
"""The road ends at a patch of such cells that is two wide, and as high as something of this share of the
camera's height would be, or this many rows. Anything less is a stain, a shadow or noise."""
PAIR = np.ones((1, 2), np.uint8)
FADE_CELLS = 2
"""The end is placed at most this far before that patch, however wide the unsure band in front of it."""
SMALLEST_ROAD = 0.005
SMALLEST_PIECE = 0.15
"""Shares of the map, and of its largest piece of road."""
BONNET_CURVE = 0.15
"""The share of the frame's height by which a bonnet's edge may rise and fall."""
USUALLY_ROAD, USUAL_MEMORY_S = 0.75, 10.0
COVERED = 0.04
"""The share of the frame's height by which the road must begin late, for something to be standing on it."""


class Columns(NamedTuple):
    """Rows are counted in cells from the top of the map, and lie on the cells' edges."""

    has_road: Array
    near: Array
    far: Array
    limit: Array
    """The row at which driving on from the vehicle ends; NaN where that is not seen."""

    def outline(self, road: RoadMap) -> Points:
        """In pixels: along the far edge from the left, and back along the near one."""
        columns = np.flatnonzero(self.has_road)
        if len(columns) < 2:
            return np.empty((0, 2))
        columns = np.arange(columns[0], columns[-1] + 1)
        # Across something that hides the road altogether, the two edges run together.
        near = np.interp(columns, np.flatnonzero(self.has_road), self.near[self.has_road])
        far = np.where(self.has_road[columns], self.far[columns], near)
        across = columns + 0.5
        across[[0, -1]] += -0.5, 0.5
        cells = np.column_stack([np.concatenate([across, across[::-1]]), np.concatenate([far, near[::-1]])])
        return cells * road.cell - 0.5


class ColumnFinder:
    """It learns where the road usually begins: what hides it there is an obstacle, not the bonnet."""

    def __init__(self) -> None:
        self._usual: Array | None = None

    def update(self, road: RoadMap, moving_for: float) -> Columns:
        """`moving_for` is the seconds since the last frame, or zero at a standstill."""
        probability = road.probability
        height, width = probability.shape
        is_road = _main_pieces(probability > ROAD)
        if self._usual is None:
            self._usual = is_road.astype(np.float32)
        cv2.accumulateWeighted(is_road.view(np.uint8), self._usual, -math.expm1(-moving_for / USUAL_MEMORY_S))
        near = _lowest(is_road)
        has_road = near > 0
        rows = np.arange(height, dtype=np.int16)[:, None]
        feet = _obstacle_feet(probability < SURELY_NOT_ROAD, int(is_road.any(axis=1).argmax()))
        end = _lowest(feet & (rows < near))
        first = (is_road & (rows >= end)).argmax(axis=0)
        far = _crossing(probability, first)

        limit = np.where(end > 0, np.minimum(far, end + FADE_CELLS), 0.0)
        begins_at_vehicle = has_road & (near > near.max() - BONNET_CURVE * height)
        limit[~begins_at_vehicle] = np.nan
        if has_road.any():
            usual_near = _lowest(self._usual > USUALLY_ROAD)
            is_covered = (usual_near > near.max() - BONNET_CURVE * height) & (
                near < usual_near - COVERED * height
            )
            is_covered &= feet[np.maximum(usual_near - 2, 0), np.arange(width)]
            limit[is_covered] = usual_near[is_covered]
        return Columns(has_road, near, far, limit)


def _main_pieces(is_road: Array) -> Array:
    """Without the specks that walls, the sky and reflections on the bonnet give."""
    count, labels = cv2.connectedComponents(is_road.view(np.uint8), connectivity=4)
    if count <= 2:
        return is_road & (np.count_nonzero(is_road) > SMALLEST_ROAD * is_road.size)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    return (areas > max(SMALLEST_PIECE * areas.max(), SMALLEST_ROAD * is_road.size)).take(labels)


def _obstacle_feet(is_not_road: Array, horizon: int) -> Array:
    """The cells that have enough of their like above them. The highest road stands in for the horizon."""
    wide = cv2.erode(is_not_road.view(np.uint8), PAIR, anchor=(0, 0))
    sums = cv2.integral(cv2.dilate(wide, PAIR, anchor=(1, 0)))
    sums = sums[:, 1:] - sums[:, :-1]
    feet = np.arange(1, len(sums))
    rows = np.maximum(LOWEST_OBSTACLE * (feet - horizon), FEWEST_ROWS).astype(sums.dtype)
    return sums[1:] - sums[np.maximum(feet - rows, 0)] == rows[:, None]


def _lowest(mask: Array) -> Array:
    """The lower edge of each column's lowest true cell; zero where there is none."""
    lower_edges = np.arange(1, len(mask) + 1, dtype=np.int16)
    return (mask * lower_edges[:, None]).max(axis=0)


def _crossing(probability: Array, first: Array) -> Array:
    """Where the probability passes ROAD, between each column's first road cell and the one above it."""
    columns = np.arange(len(first))
    inside, outside = probability[first, columns], probability[np.maximum(first - 1, 0), columns]
    share = np.minimum((inside - ROAD) / np.maximum(inside - outside, 1e-6), 1.0)
    return np.maximum(first + 0.5 - np.maximum(share, 0.0), 0.0)

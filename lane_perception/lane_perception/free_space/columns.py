"""Where the free road begins and ends in each column of the road map."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_core.jit import compiled
from lane_perception.free_space.road_map import ROAD, RoadMap

SURELY_NOT_ROAD = 0.25
LOWEST_OBSTACLE, FEWEST_ROWS = 0.12, 2
"""The road ends at a patch of such cells that is two wide, and as high as something of this share of the
camera's height would be, or this many rows. Anything less is a stain, a shadow or noise."""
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
        near = np.where(self.has_road[columns], self.near[columns], self.near.max())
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
        is_road = _main_pieces(road.probability > ROAD)
        if self._usual is None:
            self._usual = is_road.astype(np.float32)
        cv2.accumulateWeighted(is_road.view(np.uint8), self._usual, -math.expm1(-moving_for / USUAL_MEMORY_S))
        near, usual_near = _lowest(is_road), _lowest(self._usual > USUALLY_ROAD)
        # The highest road stands in for the horizon, so that this needs no camera.
        horizon = int(is_road.argmax()) // is_road.shape[1]
        far, limit = _ends(road.probability, is_road, near, usual_near, horizon)
        return Columns(near > 0, near, far, limit)


@compiled
def _ends(
    probability: Array, is_road: Array, near: Array, usual_near: Array, horizon: int
) -> tuple[Array, Array]:
    """The `far` and the `limit` of each column."""
    height, width = probability.shape
    far, limit = np.zeros(width), np.full(width, np.nan)
    nearest = near.max()
    highest_bonnet = nearest - BONNET_CURVE * height
    for column in range(width):
        end = last_road = near[column]
        while end > 0 and not _is_obstacle(probability, end, column, horizon):
            end -= 1
            if is_road[end, column]:
                last_road = end
        if near[column]:
            inside, outside = probability[last_road, column], probability[max(last_road - 1, 0), column]
            crossing = min((inside - ROAD) / max(inside - outside, 1e-6), 1.0)
            far[column] = max(last_road + 0.5 - crossing, 0.0)
            if near[column] > highest_bonnet:
                limit[column] = min(far[column], end + FADE_CELLS) if end else 0.0
        usual = usual_near[column]
        begins_late = nearest > 0 and usual > highest_bonnet and near[column] < usual - COVERED * height
        if begins_late and _is_obstacle(probability, usual - 1, column, horizon):
            limit[column] = usual
    return far, limit


@compiled
def _is_obstacle(probability: Array, foot: int, column: int, horizon: int) -> bool:
    """Whether something stands on this row's edge, in this column and one beside it."""
    rows = max(int(LOWEST_OBSTACLE * (foot - horizon)), FEWEST_ROWS)
    for row in range(foot - 1, max(foot - rows, 0) - 1, -1):
        left = probability[row, column - 1] if column else 1.0
        right = probability[row, column + 1] if column + 1 < probability.shape[1] else 1.0
        if max(probability[row, column], min(left, right)) >= SURELY_NOT_ROAD:
            return False
    return True


def _main_pieces(is_road: Array) -> Array:
    """Without the specks that walls, the sky and reflections on the bonnet give."""
    count, labels = cv2.connectedComponents(is_road.view(np.uint8), connectivity=4)
    if count <= 2:
        return is_road & (np.count_nonzero(is_road) > SMALLEST_ROAD * is_road.size)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    is_kept: Array = areas > max(SMALLEST_PIECE * areas.max(), SMALLEST_ROAD * is_road.size)
    return is_kept.take(np.asarray(labels, np.int32))


def _lowest(mask: Array) -> Array:
    """The lower edge of each column's lowest true cell; zero where there is none."""
    lower_edges = np.arange(1, len(mask) + 1, dtype=np.int16)
    return (mask * lower_edges[:, None]).max(axis=0).astype(int)

"""The cells of the picture, each of which gives a patch, and which of them ride along with the camera."""

import math

import numpy as np

from lane_core.arrays import Array
from lane_core.motion.patches import COLUMNS, X, Y, pick_patches
from lane_core.motion.view import Pyramid

CELLS, CELL_ASPECT = 200, 2.0
BLOCK_PX, SMALLEST_CELL_BLOCKS = 4, 2
FIRST_PATCH_PX = 10


class Grid:
    def __init__(self, width: int, height: int) -> None:
        blocks = width * height / BLOCK_PX**2 / CELLS
        down = max(round(math.sqrt(blocks / CELL_ASPECT)), SMALLEST_CELL_BLOCKS)
        self._cell_blocks = max(round(blocks / down), SMALLEST_CELL_BLOCKS), down
        self.cell_px = BLOCK_PX * np.array(self._cell_blocks)
        self._tensors = np.empty((3, height // BLOCK_PX + 1, width // BLOCK_PX + 1), np.int32)
        self._rides = np.zeros((height // self.cell_px[1] + 1, width // self.cell_px[0] + 1), bool)
        """Cells that last showed a bonnet, a cockpit or a car at our own speed. It is remembered through a
        stop, where they look like everything else."""

    def pick(self, picture: Pyramid, ignored: Array) -> Array:
        """Matches that have only their places yet. Those in the `ignored` boxes are left out."""
        places = np.zeros((self._rides.size, COLUMNS))
        places = places[: pick_patches(self._tensors, picture[1], *self._cell_blocks, places)]
        if len(ignored):
            inside = (places[:, None, :2] >= ignored[:, :2]) & (places[:, None, :2] <= ignored[:, 2:])
            places = places[~np.any(np.all(inside, axis=2), axis=1)]
        return places

    def rides(self, matches: Array) -> Array:
        return self._rides[self._cells(matches)]

    def remember(self, matches: Array, rides: Array) -> None:
        self._rides[self._cells(matches)] = rides

    def _cells(self, matches: Array) -> tuple[Array, Array]:
        columns, rows = ((matches[:, X : Y + 1].astype(int) - FIRST_PATCH_PX) // self.cell_px).T
        return rows, columns

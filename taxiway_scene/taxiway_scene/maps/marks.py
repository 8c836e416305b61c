"""Marks: the points of the strip that may lie on a line, which is all that the particle filter sees."""

import math

import numpy as np

from lane_core.arrays import Array
from taxiway_scene.compiled import compiled
from taxiway_scene.maps.top_view import TopView

MARK = np.dtype(
    [
        *((name, np.float32) for name in ("x", "y")),  # In the strip, to a fraction of a pixel.
        *((name, np.float32) for name in ("nx", "ny")),  # The unit normal, from the Sobel gradient.
        ("width", np.float32),  # Pixels, at half the contrast.
        ("scale", np.float32),  # Pixels to a metre across the line.
        ("contrast", np.float32),  # Above the pavement, in the plane that was searched.
        ("sobel", np.float32),  # The gradient on its flanks, as a multiple of the least that counts.
        *((name, np.float32) for name in ("darker", "lighter")),  # The brightness on its two sides.
        ("brightness", np.float32),  # Its own.
        *((name, np.float32) for name in ("blue", "green", "red")),  # Its colour, less the pavement's.
        ("weight", np.float32),  # The product of the maps, from 0 to 1.
    ]
)
MOST_MARKS = 32_000
"""Bounds the time that a frame of noise can take, and lets an index fit 16 bits."""
REACH_PX = 3


def nearest_marks(marks: Array, view: TopView) -> Array:
    """For each pixel of the strip, the index of the nearest mark, or −1 where none is within reach."""
    nearest = view.scratch("nearest", np.int16)
    nearest.fill(-1)
    _distance_transform(marks, nearest)
    return nearest


@compiled
def closeness(distance: float, width: float) -> float:
    """The line-width map's value at this many pixels from the middle of a line."""
    spread = 1.0 + (distance / (1.1 + min(0.1 * width, 1.5))) ** 2
    return 1.0 / (spread * spread)


@compiled
def sobel(plane: Array, x: int, y: int) -> tuple[float, float]:
    """The gradient, in levels a pixel. Being five pixels broad steadies it on faint lines."""
    x, y = min(max(x, 2), plane.shape[1] - 3), min(max(y, 2), plane.shape[0] - 3)
    gx, gy = 0.0, 0.0
    for offset in range(-2, 3):
        share = (3 - abs(offset)) / 18.0
        gx += share * (plane[y + offset, x + 1] - plane[y + offset, x - 1])
        gy += share * (plane[y + 1, x + offset] - plane[y - 1, x + offset])
    return gx, gy


@compiled
def _distance_transform(marks: Array, nearest: Array) -> None:
    """Exact, but only within reach of a mark: farther off the weight is zero anyway."""
    height, width = nearest.shape
    xs, ys = np.empty(len(marks), np.float32), np.empty(len(marks), np.float32)
    for index in range(len(marks)):
        x, y = marks[index].x, marks[index].y
        xs[index], ys[index] = x, y
        reach = REACH_PX + min(int(0.12 * marks[index].width), 5)
        column, row = math.floor(x + 0.5), math.floor(y + 0.5)
        for v in range(max(row - reach, 0), min(row + reach + 1, height)):
            for u in range(max(column - reach, 0), min(column + reach + 1, width)):
                rival = nearest[v, u]
                if rival < 0 or (u - x) ** 2 + (v - y) ** 2 < (u - xs[rival]) ** 2 + (v - ys[rival]) ** 2:
                    nearest[v, u] = index

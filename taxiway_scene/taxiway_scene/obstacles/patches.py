"""Small squares of a picture, and how well they match places in another."""

import math

import numpy as np

from lane_core.arrays import Array, Points
from taxiway_scene.compiled import compiled

RADIUS_PX = 3
SIDE_PX = 2 * RADIUS_PX + 1
AREA = SIDE_PX * SIDE_PX
FRACTION_BITS = 8
OUTSIDE = -1.0
"""The likeness of a place that is not in the picture."""


def cut_patches(picture: Array, centres: Points) -> tuple[Array, Array]:
    """Around whole pixels, each with a mean of zero and a norm of one; and their contrasts in grey levels."""
    patches, contrasts = np.empty((len(centres), SIDE_PX, SIDE_PX), np.float32), np.empty(len(centres))
    _cut(picture, centres.astype(int), patches, contrasts)
    return patches, contrasts


def likeness(patches: Array, picture: Array, places: Array) -> Array:
    """Normalised cross-correlations. `places` is trials × patches × 3: a column, a row and a scale."""
    out = np.empty(places.shape[:2])
    _correlate(np.ascontiguousarray(patches), picture, np.ascontiguousarray(places, float), out)
    return out


def in_place(centres: Points) -> Array:
    """The one trial that leaves patches where and as they are."""
    return np.column_stack([centres, np.ones(len(centres))])[None]


def evenly(items: Array, most: int) -> Array:
    """At most so many of them, from the first to the last."""
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, most, dtype=int)]


@compiled
def _cut(picture: Array, centres: Array, patches: Array, contrasts: Array) -> None:
    for index in range(len(centres)):
        left, top = centres[index, 0] - RADIUS_PX, centres[index, 1] - RADIUS_PX
        total = squares = 0.0
        for row in range(SIDE_PX):
            for column in range(SIDE_PX):
                value = float(picture[top + row, left + column])
                total, squares = total + value, squares + value * value
        mean, norm = total / AREA, math.sqrt(abs(squares - total * total / AREA) + 1.0)
        for row in range(SIDE_PX):
            for column in range(SIDE_PX):
                patches[index, row, column] = (picture[top + row, left + column] - mean) / norm
        contrasts[index] = norm / SIDE_PX


@compiled
def _correlate(patches: Array, picture: Array, places: Array, out: Array) -> None:
    """It samples in fixed point, and with unsigned indices, which need no check for wrapping round."""
    height, width = picture.shape
    whole, one = 1 << FRACTION_BITS, np.uint64(1)
    for index in range(places.shape[1]):
        for trial in range(places.shape[0]):
            x, y, scale = places[trial, index, 0], places[trial, index, 1], places[trial, index, 2]
            reach = RADIUS_PX * scale
            if not (scale > 0 and reach <= x < width - 1.01 - reach and reach <= y < height - 1.01 - reach):
                out[trial, index] = OUTSIDE
                continue
            first_u, first_v, step = int((x - reach) * whole), int((y - reach) * whole), int(scale * whole)
            total = squares = product = 0.0
            for row in range(SIDE_PX):
                v = first_v + row * step
                top, down = np.uint64(v >> FRACTION_BITS), v & (whole - 1)
                for column in range(SIDE_PX):
                    u = first_u + column * step
                    left, across = np.uint64(u >> FRACTION_BITS), u & (whole - 1)
                    upper = picture[top, left] * (whole - across) + picture[top, left + one] * across
                    lower = (
                        picture[top + one, left] * (whole - across) + picture[top + one, left + one] * across
                    )
                    value = (upper * (whole - down) + lower * down) / whole**2
                    total, squares = total + value, squares + value * value
                    product += value * patches[index, row, column]
            out[trial, index] = product / math.sqrt(abs(squares - total * total / AREA) + 1.0)

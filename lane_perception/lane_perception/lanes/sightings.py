"""A detected boundary as a few rays, which meet the ground wherever this frame's pitch puts them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera, Mount
from lane_perception.lanes.shape import LONGEST_M

RAYS = 8
FEWEST_RAYS = 3
EVEN_SHARES = np.linspace(0, 1, RAYS)
RANGE_HEIGHTS = 26.0
"""Further out, a hill moves a point by more than the line itself bends."""
FLATTEST_DESCENT = 1 / (3 * RANGE_HEIGHTS)


@dataclass(frozen=True, eq=False)
class Sighting:
    index: int
    """Of the detection."""
    rays: Array
    """N × 3 in the vehicle frame, near to far."""


def sightings_of(boundaries: Sequence[Points], camera: Camera, tilt: float, scale: float) -> list[Sighting]:
    """Of each boundary that has enough in range, rays whose distances grow by equal factors."""
    height = camera.mount.height
    farthest = min(RANGE_HEIGHTS * height, LONGEST_M * scale)
    sightings = []
    for index, pixels in enumerate(boundaries):
        rays = camera.rays(pixels)
        distances = np.abs(from_camera(rays, height, tilt))
        in_range = distances < farthest
        if in_range.any():
            logs = np.log(distances[in_range] + height)
            wanted = logs.min() + np.ptp(logs) * EVEN_SHARES
            chosen = np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1))
            if len(chosen) >= FEWEST_RAYS:
                sightings.append(Sighting(index, rays[in_range][chosen]))
    return sightings


def from_camera(rays: Array, height: float, tilt: float) -> Array:
    """Ground points as x + iy, from under a camera that looks `tilt` radians further down than its mount."""
    cos, sin = math.cos(tilt), math.sin(tilt)
    forward, left, up = rays.T
    descent = np.maximum(sin * forward - cos * up, FLATTEST_DESCENT)
    return (cos * forward + sin * up + 1j * left) * (height / descent)


def on_ground(rays: Array, mount: Mount, tilt: float) -> Array:
    """The same, from the vehicle's origin."""
    return from_camera(rays, mount.height, tilt) + complex(mount.x, mount.y)

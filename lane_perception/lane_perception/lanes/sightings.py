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
    if not boundaries:
        return []
    height = camera.mount.height
    all_rays = camera.rays(np.concatenate(boundaries))
    distances = np.abs(from_camera(all_rays, height, tilt))
    in_range, all_logs = (
        distances < min(RANGE_HEIGHTS * height, LONGEST_M * scale),
        np.log(distances + height),
    )
    sightings, start = [], 0
    for index, pixels in enumerate(boundaries):
        usable = start + np.flatnonzero(in_range[start : start + len(pixels)])
        start += len(pixels)
        if len(usable) >= FEWEST_RAYS:
            logs = all_logs[usable]
            wanted = logs[0] + (logs.max() - logs[0]) * EVEN_SHARES
            chosen = sorted(set(np.abs(logs - wanted[:, None]).argmin(axis=1).tolist()))
            if len(chosen) >= FEWEST_RAYS:
                sightings.append(Sighting(index, all_rays[usable[chosen]]))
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

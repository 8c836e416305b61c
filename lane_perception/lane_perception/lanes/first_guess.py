"""Circles through one frame's boundaries: where the lane filter starts from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Mount
from lane_perception.lanes.sightings import Sighting, on_ground

NEAR_RAYS = 5
"""So many of a boundary's nearest points say where it is beside the vehicle."""
STRAIGHTNESS_PRIOR = 0.1
"""Keeps a short stretch, which says little about curvature, nearly straight."""
NARROWEST_HEIGHTS = 0.1


class Circles(NamedTuple):
    """Parallel arcs at the origin of the ground frame."""

    distances: list[float]
    """Metres to the left, for each boundary."""
    direction: float
    curvature: float
    tilt: float
    """How much further down the camera looks than was thought. It takes two boundaries to tell."""


def near_circles(sightings: Sequence[Sighting], mount: Mount, tilt: float) -> Circles:
    return fit_circles([on_ground(sighting.rays[:NEAR_RAYS], mount, tilt) for sighting in sightings], mount)


def fit_circles(boundaries: Sequence[Array], mount: Mount) -> Circles:
    """Fit y = c + m·x + k·(x² + y²)/2, which is exact for concentric circles, to one line or to two.

    Points are x + iy. Each line has its own c and m, so that a wrong pitch only shows as lines that converge.
    Lengths in the fit are in camera heights, so that it serves a scale model and a lorry alike.
    """
    count, height = len(boundaries), mount.height
    points = np.concatenate(boundaries) / height
    owners = np.repeat(np.eye(count), [len(line) for line in boundaries], axis=0)
    design = np.column_stack([owners, owners * points.real[:, None], np.abs(points) ** 2 / 2])
    weights = 1 / (1 + np.abs(points))
    prior = np.append(np.zeros(2 * count), STRAIGHTNESS_PRIOR)
    rows, values = np.vstack([design * weights[:, None], prior]), np.append(points.imag * weights, 0)
    *lines, bend = np.linalg.lstsq(rows, values, rcond=None)[0].tolist()
    intercepts, slopes = lines[:count], lines[count:]
    slope, tilt = slopes[0], 0.0
    if count == 2:
        converging = slopes[1] - slopes[0]
        apart = max(intercepts[0] - intercepts[1] - converging * mount.x / height, NARROWEST_HEIGHTS)
        tilt = -math.atan(converging / apart)
        # Pitch does not turn a line that passes straight under the camera.
        slope += converging * (intercepts[0] + (slope * mount.x - mount.y) / height) / apart
    secant = math.hypot(1.0, slope)
    distances = [2 * c / (secant + math.sqrt(max(secant**2 - 2 * c * bend, 0.0))) for c in intercepts]
    return Circles([d * height for d in distances], math.atan(slope), bend / secant / height, tilt)

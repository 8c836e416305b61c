"""The free road as ranges from the vehicle's origin, with the meanings of REP 117.

A number is where something stands or the road ends, +inf is free as far as `range_max`, and NaN is not seen.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.jit import compiled
from lane_core.pipeline import Fields
from lane_perception.free_space.road_map import Face, RoadMap

STEP = math.radians(0.5)
BEAMS = 321
ANGLES = (np.arange(BEAMS) - BEAMS // 2) * STEP
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
FARTHEST = 30.0
"""In camera heights. Further out, a degree of slope or pitch halves or doubles a range."""
HORIZON_CELLS = 2.0
"""The road map cannot tell an obstacle from the road's vanishing point within this many cells."""
RANGE_STEP = 2.0
"""In camera heights: `range_max` is a multiple of this, so that it does not tremble with the pitch."""
SAMPLES_PER_COLUMN = 6
SAME_HIT_BEAMS, SAME_HIT_RATIO = 9, 1.4
"""A hit was there in the frame before, if one of so many beams around it was at most this much longer."""


@dataclass(frozen=True, eq=False)
class Scan:
    ranges: Array
    """One for each of ANGLES."""
    range_max: float

    @property
    def hits(self) -> Points:
        is_hit = np.isfinite(self.ranges)
        return DIRECTIONS[is_hit] * self.ranges[is_hit, None]

    def message(self) -> Fields:
        return {
            "angle_min": ANGLES[0],
            "angle_max": ANGLES[-1],
            "angle_increment": STEP,
            "range_min": 0.0,
            "range_max": self.range_max,
            "ranges": self.ranges,
        }


class Scanner:
    def __init__(self) -> None:
        self._earlier: Array | None = None

    def update(self, limit: Array, road: RoadMap, faces: Iterable[Face], camera: Camera) -> Scan:
        """`limit` is the row at which each column of the map ends."""
        range_max = _range_max(road, camera)
        ranges = self._confirmed(_road_ranges(limit, road, camera, range_max))
        for face in faces:
            _block(ranges, face)
        ranges[ranges > range_max] = np.inf
        return Scan(ranges, range_max)

    def _confirmed(self, ranges: Array) -> Array:
        """What shows in one frame alone is a flicker of the map."""
        earlier, self._earlier = self._earlier, ranges
        if earlier is None:
            return ranges.copy()
        seen = np.where(np.isnan(earlier), np.inf, earlier)
        around = cv2.erode(seen[None], np.ones((1, SAME_HIT_BEAMS), np.uint8))[0]
        return np.where(around > SAME_HIT_RATIO * ranges, earlier, ranges)


def _range_max(road: RoadMap, camera: Camera) -> float:
    """It is less than FARTHEST where the map is coarse, or where the camera looks down at the road."""
    lens, mount = camera.intrinsics, camera.mount
    margin = HORIZON_CELLS * road.cell[1]
    under_top = mount.pitch + math.atan((margin - lens.cy) / lens.fy)
    drop = max(1 / FARTHEST, margin / lens.fy, math.tan(min(under_top, math.pi / 2)))
    heights = 1 / drop
    if heights > 5 * RANGE_STEP:
        heights = RANGE_STEP * math.floor(heights / RANGE_STEP + 1e-6)
    return max(mount.x, 0.0) + heights * mount.height


def _road_ranges(limit: Array, road: RoadMap, camera: Camera, range_max: float) -> Array:
    rays = camera.rays(np.column_stack([np.arange(len(limit)) + 0.5, limit]) * road.cell - 0.5)
    return _nearest_in_beams(rays, camera.mount.position, 2 * range_max)


@compiled
def _nearest_in_beams(rays: Array, camera: Array, farthest: float) -> Array:
    """The range in each beam to where these rays, and those between neighbours, meet the ground."""
    ranges = np.full(BEAMS, np.nan)
    for column in range(len(rays) - 1):
        for sample in range(SAMPLES_PER_COLUMN):
            # A straight edge stays straight among rays.
            share = sample / SAMPLES_PER_COLUMN
            forward = rays[column, 0] + share * (rays[column + 1, 0] - rays[column, 0])
            left = rays[column, 1] + share * (rays[column + 1, 1] - rays[column, 1])
            up = rays[column, 2] + share * (rays[column + 1, 2] - rays[column, 2])
            depth = camera[2] / max(-up, math.sqrt(forward**2 + left**2) * camera[2] / farthest)
            x, y = camera[0] + forward * depth, camera[1] + left * depth
            beam = math.atan2(y, x) / STEP + BEAMS / 2
            if 0 <= beam < BEAMS:
                ranges[int(beam)] = np.fmin(ranges[int(beam)], math.sqrt(x**2 + y**2))
    return ranges


def _block(ranges: Array, face: Face) -> None:
    """A road user ends its beams at its tracked distance, also where its wheels are out of sight."""
    if face.ground_point and face.ground_point[0] > 0:
        x, y = face.ground_point
        right, left = (math.atan2(y + side * face.width / 2, x) / STEP + BEAMS // 2 for side in (-1, 1))
        beams = slice(max(round(right), 0), max(round(left) + 1, 0))
        ranges[beams] = np.fmin(ranges[beams], x / DIRECTIONS[beams, 0])

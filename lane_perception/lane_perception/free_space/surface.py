"""One frame's free space: its outline in pixels and metres, its ranges, and its edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lane_core.arrays import Points
from lane_core.camera import Camera
from lane_core.polylines import arc_lengths, left_normals, points_at
from lane_perception.free_space.columns import ColumnFinder, Columns
from lane_perception.free_space.road_map import ROAD, Face, RoadMap
from lane_perception.free_space.scan import Scan, Scanner

OUTLINE_TOLERANCE_CELLS = 0.2
# In camera heights.
OUTLINE_RANGE = 60.0
EDGE_RANGE, EDGE_PROBE = 14.0, 0.5
EDGE_SAMPLES, FEWEST_EDGE_SAMPLES, EDGE_SHARE = 16, 4, 0.7


@dataclass(frozen=True, eq=False)
class FreeSpace:
    road: RoadMap
    columns: Columns
    camera: Camera | None
    scan: Scan | None
    """None while the camera is unknown."""

    @cached_property
    def image_points(self) -> Points:
        """One outline around the road in view; empty if there is none."""
        outline = self.columns.outline(self.road)
        if not len(outline):
            return outline
        tolerance = OUTLINE_TOLERANCE_CELLS * min(self.road.cell)
        return cv2.approxPolyDP(outline.astype(np.float32), tolerance, True)[:, 0].astype(float)

    @cached_property
    def ground_points(self) -> Points:
        """The same in metres, drawn in where it nears the horizon; empty while the camera is unknown."""
        if self.camera is None:
            return np.empty((0, 2))
        rays, mount = self.camera.rays(self.image_points), self.camera.mount
        rays = rays[np.isfinite(rays).all(axis=1)]
        descent = np.maximum(-rays[:, 2], np.hypot(rays[:, 0], rays[:, 1]) / OUTLINE_RANGE)
        return mount.position[:2] + rays[:, :2] * (mount.height / descent[:, None])

    def ends_along(self, line: Points, boxes: Sequence[Sequence[float]]) -> bool:
        """Whether there is road on the vehicle's side of a line and none beyond, where no box hides it."""
        if self.camera is None or len(line) < 2:
            return False
        height = self.camera.mount.height
        length = min(arc_lengths(line)[-1], EDGE_RANGE * height)
        points = points_at(line, np.linspace(0.0, length, EDGE_SAMPLES))
        outward = left_normals(points) * np.copysign(EDGE_PROBE * height, points[0, 1])
        inside, outside = self.camera.to_image(points - outward), self.camera.to_image(points + outward)
        in_view = self.camera.sees(inside) & self.camera.sees(outside)
        for box in boxes:
            in_view &= ~((outside > box[:2]) & (outside < box[2:])).all(axis=1)
        # Where neither side is road, the bonnet is in the way.
        beyond = self.road.at(outside[in_view])[self.road.at(inside[in_view]) > ROAD]
        return len(beyond) >= FEWEST_EDGE_SAMPLES and bool(np.mean(beyond < ROAD) > EDGE_SHARE)


class FreeSpaceFinder:
    def __init__(self) -> None:
        self._columns, self._scanner = ColumnFinder(), Scanner()

    def update(
        self, road: RoadMap, faces: Sequence[Face], camera: Camera | None, moving_for: float
    ) -> FreeSpace:
        road = road.without(faces)
        columns = self._columns.update(road, moving_for)
        scan = self._scanner.update(columns.limit, road, faces, camera) if camera else None
        return FreeSpace(road, columns, camera, scan)

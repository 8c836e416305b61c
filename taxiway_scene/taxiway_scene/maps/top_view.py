"""Inverse perspective mapping: the ground, and the strip of the camera image that shows it.

The top view is never built for detection. Its far cells would repeat one pixel many times and its near
cells would drop detail, so the maps are made in the strip, and particles on the ground look them up.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import NEAR_PLANE_M, Camera, Intrinsics
from lane_core.errors import LanewayError

CELLS = 1400
"""Along each side of the top view."""
# The range ends where the paper's does: a row of pixels covers this much ground, or a line is this thin.
DEEPEST_ROW_M = 8.25
THINNEST_LINE_PX, LINE_WIDTH_M = 0.65, 0.3
WIDEST_STRIP = 1920
WIDEST_ANGLE = math.radians(60)
"""From the optical axis. Beyond it, straightening a wide lens only stretches pixels."""
FEWEST_ROWS, HORIZON_MARGIN_PX, HORIZON_CLUTTER_DEG = 12, 4, 2.0


class TopView:
    """The strip is the view of a pinhole camera without roll, so each of its rows has one scale."""

    def __init__(self, camera: Camera, max_range: float = 0.0) -> None:
        """A `max_range` of zero follows from the camera."""
        self.camera = camera
        self._shrunk = camera.resized(*_working_size(camera.size))
        self.range = max_range or _useful_range(self._shrunk)
        self.cell = self.range / CELLS
        upright = _upright_pinhole(self._shrunk)
        lens, mount = upright.intrinsics, upright.mount
        middle = np.column_stack([np.full(lens.height, lens.cx), np.arange(lens.height)])
        rays = upright.rays(middle)
        depth = mount.height / np.maximum(-rays[:, 2], 1e-9)
        reach = np.hypot(rays[:, 0], rays[:, 1]) * depth
        # The margin keeps points that are a little outside the strip from crossing the horizon.
        below_horizon = -rays[:, 2] * lens.fy > HORIZON_MARGIN_PX
        in_range = np.flatnonzero(below_horizon & (reach <= self.range) & (depth > 2 * NEAR_PLANE_M))
        if len(in_range) < FEWEST_ROWS or lens.width < FEWEST_ROWS:
            raise LanewayError(
                f"the camera sees no ground within {self.range:g} m at a pitch of "
                f"{math.degrees(mount.pitch):g}°: set its pitch (positive downward) and height"
            )
        self._rows = slice(in_range[0], in_range[-1] + 1)
        self.shape = len(in_range), lens.width
        """Of the strip."""
        self.columns_per_metre = lens.fx / depth[self._rows]
        self.rows_per_metre = lens.fy * mount.height / depth[self._rows] ** 2
        # An upright pole leans towards the point beneath the camera, which may lie far below the image.
        sin, cos = math.sin(mount.pitch), math.cos(mount.pitch)
        downward = lens.fy * cos - (middle[self._rows, 1] - lens.cy) * sin
        self.drop_per_metre = downward / depth[self._rows]
        self.lean_per_metre = sin / depth[self._rows]
        """From the top of a pole to its foot: rows, and columns for each column from `centre_column`."""
        self.centre_column = lens.cx
        self._descents = -rays[self._rows, 2]
        optical = mount.rotation.T @ np.column_stack([np.eye(3)[:, :2], -mount.position])
        self.to_strip = np.array([[1, 0, 0], [0, 1, -in_range[0]], [0, 0, 1.0]]) @ lens.matrix @ optical
        self.to_ground = np.ascontiguousarray(np.linalg.inv(self.to_strip))
        self._scratch: dict[str, Array] = {}
        self._maps = None if upright == self._shrunk else self._straightening()

    def strip(self, image: Image) -> Image:
        if self._shrunk is not self.camera:
            image = cv2.resize(image, self._shrunk.size, interpolation=cv2.INTER_AREA)
        if self._maps is None:
            return np.ascontiguousarray(image[self._rows])
        return cv2.remap(image, self._maps[0], self._maps[1], cv2.INTER_LINEAR)

    def row_below_horizon(self, degrees: float = HORIZON_CLUTTER_DEG) -> int:
        """Near the horizon, a pitch that is slightly wrong brings buildings and trees into the strip."""
        return int(self._descents.searchsorted(math.sin(math.radians(degrees))))

    def scratch(self, purpose: str, dtype: type, *depth: int) -> Array:
        """An array of the strip's size, kept between frames: fresh pages cost more than most of the maps."""
        if purpose not in self._scratch:
            self._scratch[purpose] = np.empty((*self.shape, *depth), dtype)
        return self._scratch[purpose]

    def ground(self, strip_points: Points) -> Points:
        return _transform(self.to_ground, strip_points)

    def pixels(self, ground: Points) -> Points:
        """In the strip."""
        return _transform(self.to_strip, ground)

    def render(self, strip: Array) -> Array:
        """The strip, or a map of its size, seen from above with the camera at the bottom."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(strip, self.to_strip @ self._cells_to_ground, (CELLS, CELLS), flags=flags)

    def cells(self, ground: Points) -> Points:
        """Where ground points lie in what `render` gives."""
        return _transform(np.linalg.inv(self._cells_to_ground), ground)

    @property
    def _cells_to_ground(self) -> Array:
        mount = self.camera.mount
        cos, sin = math.cos(mount.yaw), math.sin(mount.yaw)
        to_camera = np.array([[0, -self.cell, self.range], [-self.cell, 0, self.range / 2], [0, 0, 1]])
        return np.array([[cos, -sin, mount.x], [sin, cos, mount.y], [0, 0, 1]]) @ to_camera

    def _straightening(self) -> tuple[Array, Array]:
        columns, rows = np.meshgrid(np.arange(self.shape[1]), np.arange(self.shape[0]))
        pixels = self._shrunk.to_image(self.ground(np.column_stack([columns.ravel(), rows.ravel()])))
        across, down = np.clip(np.nan_to_num(pixels, nan=-9), -9, 9999).T.reshape(2, *self.shape)
        return cv2.convertMaps(across.astype(np.float32), down.astype(np.float32), cv2.CV_16SC2)


def _transform(matrix: Array, points: Points) -> Points:
    homogeneous = points @ matrix[:, :2].T + matrix[:, 2]
    return homogeneous[:, :2] / homogeneous[:, 2:]


def _working_size(size: tuple[int, int]) -> tuple[int, int]:
    factor = math.ceil(max(size) / WIDEST_STRIP)
    return max(size[0] // factor, 1), max(size[1] // factor, 1)


def _useful_range(camera: Camera) -> float:
    lens = camera.intrinsics
    by_rows = math.sqrt(DEEPEST_ROW_M * lens.fy * camera.mount.height)
    return float(f"{min(by_rows, lens.fx * LINE_WIDTH_M / THINNEST_LINE_PX):.2g}")


def _upright_pinhole(camera: Camera) -> Camera:
    """A camera in the same place that sees what this one does, without distortion or roll."""
    lens, level = camera.intrinsics, replace(camera.mount, roll=0.0)
    if lens.is_pinhole and camera.mount.roll == 0:
        return camera
    grid = np.meshgrid(np.linspace(0, lens.width - 1, 33), np.linspace(0, lens.height - 1, 33))
    rays = camera.rays(np.dstack(grid).reshape(-1, 2)) @ level.rotation
    limit = math.tan(WIDEST_ANGLE)
    pixels = np.clip(rays[:, :2] / rays[:, 2:], -limit, limit) * (lens.fx, lens.fy)
    corner = np.nanmin(pixels, axis=0)
    width, height = (np.nanmax(pixels, axis=0) - corner + 1).astype(int).tolist()
    return Camera(Intrinsics(width, height, lens.fx, lens.fy, *(-corner).tolist()), level)

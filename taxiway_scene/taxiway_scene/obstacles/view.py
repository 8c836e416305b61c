"""The small, grey picture in which obstacles are sought. It is level, so an upright face keeps its shape."""

import math
from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Image
from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.motion.view import LEVELS, Pyramid

FOCAL_PX = 360.0
"""At most. A person 25 m away is then 8 pixels wide."""
HIGHEST, LOWEST, WIDEST = 0.05, 0.42, 0.65
"""Slopes of the rays that bound the view: upward, downward and to each side."""
RANGE_M, USUAL_HEIGHT_M, TALLEST_M = 40.0, 2.5, 6.0
"""A higher camera looks further, more narrowly and more steeply. Above TALLEST_M it needs no horizon."""
SMALLEST_SIDE_PX = 48
BLUR_PX = 0.7
BORDER_PX = 4
"""Beside what the camera does not see, or what is masked, nothing is believed."""
LEAST_SEEN_SHARE = 0.15
"""Of the rows straight ahead. A camera that looks down or aside cannot say that the way is clear."""
STALE_RAD = math.radians(2)


def height_scale(camera: Camera) -> float:
    """By which a high camera's range and baseline are longer."""
    return math.sqrt(max(camera.mount.height / USUAL_HEIGHT_M, 1.0))


class LevelView:
    """Made once for a camera, and fixed to it. `mask` is an image of its view, black over what to ignore."""

    def __init__(self, camera: Camera, mask: Image | None = None) -> None:
        self._source, lens, mount = camera, camera.intrinsics, camera.mount
        scale = height_scale(camera)
        focal = min(FOCAL_PX * math.sqrt(scale), lens.fx)
        highest = min(HIGHEST, (TALLEST_M - mount.height) / (RANGE_M * scale))
        lowest_seen = math.tan(min(mount.pitch + math.atan2(lens.height - lens.cy, lens.fy), 1.5))
        width = max(round(2 * focal * min(WIDEST / scale, math.tan(lens.fov / 2))), SMALLEST_SIDE_PX)
        height = max(round(focal * (highest + min(LOWEST * math.sqrt(scale), lowest_seen))), SMALLEST_SIDE_PX)
        self._lens = Intrinsics(width, height, focal, focal, (width - 1) / 2, focal * highest)
        self.size = width, height
        self._cameras: dict[Mount, Camera] = {}

        grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).reshape(-1, 2)
        places = camera.to_image(mount.position + self.camera(mount).rays(grid))
        is_seen = camera.sees(places)
        places = np.nan_to_num(places).clip(0, np.array(camera.size) - 1)
        if mask is not None:
            columns, rows = places.astype(int).T
            is_seen &= cv2.resize(mask, camera.size)[rows, columns].max(axis=1) > 127
        border = np.ones((2 * BORDER_PX + 1,) * 2, np.uint8)
        self.usable = cv2.erode(is_seen.reshape(height, width).astype(np.uint8), border, borderValue=(0,))

        self.sees_ahead = bool(self.usable[:, width // 2].mean() > LEAST_SEEN_SHARE)

        first, last = places.min(axis=0).astype(int), places.max(axis=0).astype(int) + 1
        self._window = np.s_[first[1] : last[1] + 1, first[0] : last[0] + 1]
        self._halvings = round(math.log2(lens.fx / focal)) if (last - first).min() > SMALLEST_SIDE_PX else 0
        places = (places - first + 0.5) / 2**self._halvings - 0.5
        self._places = places.reshape(height, width, 2).astype(np.float32)

    def suits(self, camera: Camera) -> bool:
        """Calibration may turn the mount a little without a new view being needed."""
        level = self.camera(camera.mount).mount
        return camera.intrinsics == self._source.intrinsics and math.hypot(level.pitch, level.yaw) < STALE_RAD

    def camera(self, mount: Mount) -> Camera:
        """That of this view, when the real one has this mount."""
        if mount not in self._cameras:
            first = self._source.mount
            turned = replace(mount, pitch=mount.pitch - first.pitch, roll=0.0, yaw=mount.yaw - first.yaw)
            self._cameras = {mount: Camera(self._lens, turned)}
        return self._cameras[mount]

    def pyramid(self, image: Image) -> Pyramid:
        grey = cv2.cvtColor(image[self._window], cv2.COLOR_BGR2GRAY)
        for _ in range(self._halvings):
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        level = cv2.remap(grey, self._places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        pictures = [cv2.GaussianBlur(level, (3, 3), BLUR_PX)]
        while len(pictures) < LEVELS:
            pictures.append(cv2.pyrDown(pictures[-1]))
        return tuple(pictures)

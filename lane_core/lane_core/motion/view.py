"""The small, grey, undistorted picture in which motion is measured."""

import math
from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera

MOST_PIXELS = 120_000
HIGHEST_RAD = math.radians(14)
"""Above the horizon. Higher up there is mostly sky."""
LEVELS = 4

Pyramid = tuple[Array, ...]
"""A picture at full size, at half, at a quarter and so on."""


class View:
    """Made once for a lens. It is as much of the frame as shows the ground and what stands on it."""

    def __init__(self, camera: Camera) -> None:
        lens = self.source = camera.intrinsics
        top = lens.cy - lens.fy * math.tan(min(max(camera.mount.pitch + HIGHEST_RAD, -1.0), 1.5))
        self._top = int(np.clip(top, 0, lens.height // 2))
        cropped = replace(lens, height=lens.height - self._top, cy=lens.cy - self._top)
        scale = min(1.0, math.sqrt(MOST_PIXELS / (cropped.width * cropped.height)))
        self._size = max(round(cropped.width * scale), 1), max(round(cropped.height * scale), 1)
        self._is_halved = scale < 0.6
        small = cropped.resized(*self._size)
        self.matrix = small.matrix
        self._lens_map = None
        if not lens.is_pinhole:
            pixels = np.dstack(np.meshgrid(np.arange(small.width), np.arange(small.height))).reshape(-1, 2)
            distorted = small.project((pixels - (small.cx, small.cy)) / (small.fx, small.fy))
            places = np.nan_to_num(distorted, nan=-1).reshape(small.height, small.width, 2).astype(np.float32)
            self._lens_map = cv2.convertMaps(places[..., 0], places[..., 1], cv2.CV_16SC2)

    def pyramid(self, image: Image) -> Pyramid:
        width, height = self._size
        # Averaging over areas is quick only by a factor of two. Sampling does the rest, at any image size.
        sampled = (2 * width, 2 * height) if self._is_halved else self._size
        grey = cv2.cvtColor(cv2.resize(image[self._top :], sampled), cv2.COLOR_BGR2GRAY)
        if self._is_halved:
            grey = cv2.resize(grey, self._size, interpolation=cv2.INTER_AREA)
        if self._lens_map is not None:
            grey = cv2.remap(grey, *self._lens_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        levels = [cv2.GaussianBlur(grey, (3, 3), 0)]
        while len(levels) < LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        return tuple(levels)

    def boxes(self, boxes: Array) -> Array:
        """Boxes of the frame (left, top, right, bottom) as boxes of this picture."""
        corners = self.source.unproject(boxes.reshape(-1, 2))
        return (corners * self.matrix.diagonal()[:2] + self.matrix[:2, 2]).reshape(-1, 4)

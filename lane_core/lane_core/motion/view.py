"""The small, grey, undistorted picture in which motion is measured."""

import math
from dataclasses import replace

import cv2
import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Camera

MOST_PIXELS, SAMPLED_PIXELS = 200_000, 100_000
"""A larger picture is halved. One that would still be larger is sampled down to the second figure."""
HIGHEST_RAD = math.radians(14)
"""Above the horizon. Higher up there is mostly sky."""
LEVELS = 4

Pyramid = tuple[Array, ...]
"""A picture at full size, at half, at a quarter and so on."""


class View:
    """Made once for a lens. It is as much of the frame as shows the ground and what stands on it."""

    def __init__(self, camera: Camera) -> None:
        lens = self.source = camera.intrinsics
        highest = lens.cy - lens.fy * math.tan(min(max(camera.mount.pitch + HIGHEST_RAD, -1.0), 1.5))
        top = int(np.clip(highest, 0, lens.height // 2))
        cropped = replace(lens, height=lens.height - top, cy=lens.cy - top)
        pixels = cropped.width * cropped.height
        self._halving = 2 if pixels > MOST_PIXELS else 1
        self._is_sampled = pixels > 4 * MOST_PIXELS
        if self._is_sampled:
            scale = math.sqrt(SAMPLED_PIXELS / pixels)
            small = cropped.resized(round(cropped.width * scale), round(cropped.height * scale))
        else:  # An odd row or column is dropped.
            width, height = cropped.width // self._halving, cropped.height // self._halving
            cropped = replace(cropped, width=width * self._halving, height=height * self._halving)
            small = cropped.resized(width, height)
        self._window = np.s_[top : top + cropped.height, : cropped.width]
        self.size = small.width, small.height
        self.matrix = small.matrix
        self._lens_map = None
        if not lens.is_pinhole:
            grid = np.dstack(np.meshgrid(np.arange(small.width), np.arange(small.height))).reshape(-1, 2)
            distorted = small.project((grid - (small.cx, small.cy)) / (small.fx, small.fy))
            places = np.nan_to_num(distorted, nan=-1).reshape(small.height, small.width, 2).astype(np.float32)
            self._lens_map = cv2.split(places)

    def pyramid(self, image: Image) -> Pyramid:
        image = image[self._window]
        # Averaging over areas is quick only by a factor of two. Sampling does the rest, at any image size.
        if self._is_sampled:
            image = cv2.resize(image, (2 * self.size[0], 2 * self.size[1]), interpolation=cv2.INTER_NEAREST)
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        if self._halving > 1:
            grey = cv2.resize(grey, self.size, interpolation=cv2.INTER_AREA)
        if self._lens_map is not None:
            grey = cv2.remap(
                grey, self._lens_map[0], self._lens_map[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
        levels = [cv2.GaussianBlur(grey, (3, 3), 0)]
        while len(levels) < LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        return tuple(levels)

    def boxes(self, boxes: Array) -> Array:
        """Boxes of the frame (left, top, right, bottom) as boxes of this picture."""
        corners = self.source.unproject(boxes.reshape(-1, 2))
        return (corners * self.matrix.diagonal()[:2] + self.matrix[:2, 2]).reshape(-1, 4)

"""Notices a camera that still sends frames but no longer shows the road."""

from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Image

HEALTH_TOPIC = "camera_health"
THUMBNAIL = (48, 27)
LEAST_CONTRAST = 8
"""Grey levels between the thumbnail's dark and bright ends. Averaging has taken out the sensor's noise."""


class CameraHealth(NamedTuple):
    """lane_msgs/CameraHealth as plain data."""

    blank: bool = False
    repeated: bool = False
    interruption: str = ""


class PictureCheck:
    def __init__(self) -> None:
        self._previous: Image | None = None

    def health(self, image: Image, interruption: str = "") -> CameraHealth:
        previous, self._previous = self._previous, image
        return CameraHealth(_is_blank(image), previous is not None and _same(previous, image), interruption)


def _same(first: Image, second: Image) -> bool:
    """A few rows settle it for a live camera, at a fraction of the cost."""
    return np.array_equal(first[::32], second[::32]) and np.array_equal(first, second)


def _is_blank(image: Image) -> bool:
    width, height = THUMBNAIL
    samples = cv2.resize(image, (4 * width, 4 * height), interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY), THUMBNAIL, interpolation=cv2.INTER_AREA)
    levels = np.sort(grey, axis=None)
    outliers = len(levels) // 50  # Such as a clock printed on a black picture.
    return int(levels[-1 - outliers]) - int(levels[outliers]) < LEAST_CONTRAST

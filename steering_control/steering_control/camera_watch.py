"""Notices a camera that still sends frames but no longer shows the road."""

import cv2
import numpy as np

from lane_core.arrays import Image

THUMBNAIL = (48, 27)
LEAST_CONTRAST = 8
"""Grey levels between the thumbnail's dark and bright ends. Averaging has taken out the sensor's noise."""
FROZEN_TRAVEL_M = 0.5
"""A simulator repeats its picture exactly while the vehicle stands, so only repeats under way count."""


class CameraWatch:
    def __init__(self, timeout: float) -> None:
        """`timeout` is how many seconds a picture may repeat."""
        self._timeout = timeout
        self._previous: Image | None = None
        self._changed_at = self._seen_at = self._travel = 0.0

    def fault(self, image: Image, now: float, speed: float) -> str:
        """What is wrong with this frame, if anything. `speed` is the commanded one."""
        previous, self._previous = self._previous, image
        if previous is not None and _same(previous, image):
            self._travel += speed * (now - self._seen_at)
        else:
            self._changed_at, self._travel = now, 0.0
        self._seen_at = now
        if _is_blank(image):
            return "the image is black or blank"
        if now - self._changed_at >= self._timeout and self._travel > FROZEN_TRAVEL_M:
            return "the image is frozen"
        return ""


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

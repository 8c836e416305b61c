"""Notices a camera that still sends frames but no longer shows the road as it is."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Array, Image

THUMBNAIL = (48, 27)
CELL = 4
"""Each pixel of the thumbnail is the mean of this many samples, squared."""
SAMPLE = 3
"""And each sample of up to this many pixels, squared: at night, bare ground changes less than their noise."""
LEAST_CONTRAST = 8
"""Grey levels between the thumbnail's dark and bright ends. Averaging has taken out the sensor's noise."""
KEPT_PICTURES = 5
"""A driver that has stopped capturing hands out its few buffers in turn."""
# A cell has changed if it differs by this many standard deviations of its noise, and this many grey levels.
CHANGE_STDDEVS, LEAST_CHANGE = 4.0, 0.75
LEAST_CHANGED_SHARE = 0.012
"""Of the cells, for a picture to be new. The busiest rows are left out: a clock may be printed there."""
CLOCK_ROWS = 3
LEAST_ASYMMETRY, STEADY_SHARE = 2.0, 0.35
"""A cell is a witness of flips if it differs from its mirror cell by so many levels, steady to this share."""
FEWEST_FLIPPED, FLIPPED_RATIO = 12, 2.5
"""So many witnesses must have changed sides, and so many times as many as have stayed."""


class CameraHealth(NamedTuple):
    """lane_msgs/CameraHealth as plain data."""

    blank: bool = False
    repeated: bool = False
    interruption: str = ""


class PictureCheck:
    def __init__(self) -> None:
        self._pictures: deque[Array] = deque(maxlen=KEPT_PICTURES)
        """Only those that were new, so that a slow change adds up until it counts."""
        self._asymmetries: deque[Array] = deque(maxlen=2)

    def health(self, image: Image, interruption: str = "") -> CameraHealth:
        picture = _sampled(image)
        repeated = any(_shows_the_same(picture, earlier) for earlier in reversed(self._pictures))
        if not repeated:
            self._pictures.append(picture)
        thumbnail = _cell_means(picture)
        asymmetry = thumbnail - thumbnail[:, ::-1]
        if self._asymmetries and _has_flipped(self._asymmetries[0], self._asymmetries[-1], asymmetry):
            interruption = interruption or "the image was mirrored"
        self._asymmetries.append(asymmetry)
        return CameraHealth(_is_blank(thumbnail), repeated, interruption)


def _sampled(image: Image) -> Array:
    width, height = (CELL * side for side in THUMBNAIL)
    side = min(max(image.shape[1] // width, 1), SAMPLE)
    pixels = cv2.resize(image, (side * width, side * height), interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


def _shows_the_same(picture: Array, earlier: Array) -> bool:
    """Noise differs from one sample to the next, so it averages out of a cell. A moving scene does not."""
    difference = picture - earlier
    means = _cell_means(difference)
    variances = _cell_means(difference * difference) - means * means
    noise = np.sqrt(max(_median(variances), 0.0)) / CELL
    flicker = _median(means)
    changed = np.abs(means - flicker) > max(CHANGE_STDDEVS * noise, LEAST_CHANGE)
    by_row = np.sort(changed.sum(axis=1))
    return bool(by_row[:-CLOCK_ROWS].sum() < LEAST_CHANGED_SHARE * changed.size)


def _has_flipped(older: Array, last: Array, now: Array) -> bool:
    """From three asymmetries. What moves has no say: a line that swings through the middle is no flip."""
    slack = STEADY_SHARE * np.abs(last)
    witnesses = (np.abs(last) > LEAST_ASYMMETRY) & (np.abs(last - older) < slack)
    flipped, stayed = (np.count_nonzero(witnesses & (np.abs(each - last) < slack)) for each in (-now, now))
    return bool(flipped >= max(FEWEST_FLIPPED, FLIPPED_RATIO * stayed))


def _is_blank(thumbnail: Array) -> bool:
    levels = np.sort(thumbnail, axis=None)
    outliers = len(levels) // 50  # Such as a clock printed on a black picture.
    return bool(levels[-1 - outliers] - levels[outliers] < LEAST_CONTRAST)


def _cell_means(samples: Array) -> Array:
    return cv2.resize(samples, THUMBNAIL, interpolation=cv2.INTER_AREA)


def _median(values: Array) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])

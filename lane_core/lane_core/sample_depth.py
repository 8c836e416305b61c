"""16-bit images as 8-bit ones, where nothing says how many of the 16 bits the camera fills."""

import math

import cv2
import numpy as np

from lane_core.arrays import Array

SENSOR_BITS = (10, 12)
FULL_BITS = 16
FEWEST_LEVELS = 256
"""No camera gives fewer, so samples too coarse to have as many in 10 or 12 bits are a dark 16-bit picture."""


class SampleDepth:
    """The narrowest depth that explains all of one camera's images so far.

    It remembers, so a dark frame after a bright one keeps its scale, and the picture does not flicker.
    """

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()
        self._brightest = 0
        self._step = 0
        """What divides every sample: 257 for 8 bits spread over 16, or 64 for 10 bits shifted up."""

    def to_8_bits(self, pixels: Array) -> Array:
        if pixels.itemsize == 1:
            return pixels
        pixels = np.require(pixels, np.uint16, ["C", "A"])
        if pixels.shape != self._shape:  # Another camera, or another mode of it.
            self._shape, self._brightest, self._step = pixels.shape, 0, 0
        colours = np.atleast_3d(pixels)[..., :3]  # Alpha is at full scale whatever the sensor gives.
        self._brightest = max(self._brightest, int(colours.max()))
        # Finding the step is slow, so it is looked for again only while it decides the depth.
        if not self._step or self._bits(self._step) != self._bits(step=1):
            self._step = math.gcd(self._step, *np.flatnonzero(np.bincount(colours.ravel())).tolist())
        return cv2.convertScaleAbs(pixels, alpha=255 / (2 ** self._bits(self._step) - 1))

    def _bits(self, step: int) -> int:
        for bits in SENSOR_BITS:
            if self._brightest < 2**bits and step * FEWEST_LEVELS <= 2**bits:
                return bits
        return FULL_BITS

"""Reads from the image whether a boundary is solid or dashed, and white or yellow."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points

UNKNOWN = "unknown"
SAMPLES_ALONG, SAMPLES_ACROSS = 48, 33
STRIP_HALF_WIDTH = 0.36
"""In camera heights."""
FARTHEST_ROW = 0.045
"""Below the horizon, as a fraction of the image's width: about 25 m ahead of a car's camera."""
FAINTEST_PAINT = 8.0
"""Grey levels above the road."""
SOLID_COVERAGE = 0.78
YELLOW_TINT = 0.2
MEMORY_S = 0.8
HYSTERESIS = 0.2

ALONG = np.linspace(0.0, 1.0, SAMPLES_ALONG, dtype=np.float32)
ACROSS = np.linspace(-STRIP_HALF_WIDTH, STRIP_HALF_WIDTH, SAMPLES_ACROSS, dtype=np.float32)
WIDER_THAN_PAINT = np.ones((1, SAMPLES_ACROSS // 2 - 1), np.uint8)
# White and yellow paint are both bright in green and red.
BRIGHTNESS = np.array([[0.0, 0.5, 0.5]])


@dataclass
class Vote:
    """A choice between two words, from evidence between -1 and 1 that fades with time."""

    against: str
    in_favour: str
    choice: str = UNKNOWN
    _sum: float = 0.0
    _weight: float = 0.0

    def add(self, evidence: float, kept: float) -> None:
        self._sum = self._sum * kept + min(max(evidence, -1.0), 1.0)
        self._weight = self._weight * kept + 1.0
        if self.choice == UNKNOWN or abs(self._sum) > HYSTERESIS * self._weight:
            self.choice = self.in_favour if self._sum > 0 else self.against


class Paint:
    """What has been seen of one boundary's paint."""

    def __init__(self) -> None:
        self.marking, self.color = Vote("dashed", "solid"), Vote("white", "yellow")
        self.read_at = -math.inf

    def read(self, image: Image, points: Points, horizon: float, now: float) -> None:
        kept, self.read_at = math.exp((self.read_at - now) / MEMORY_S), now
        coverage, tint = measure_paint(_straightened(image, points, horizon))
        if coverage is not None:
            self.marking.add((coverage - SOLID_COVERAGE) / (1 - SOLID_COVERAGE), kept)
        if tint is not None:
            self.color.add(tint / YELLOW_TINT - 1, kept)


def measure_paint(strip: Image) -> tuple[float | None, float | None]:
    """The painted fraction of a strip's length and the paint's yellowness, where they can be told."""
    bright = cv2.transform(strip, BRIGHTNESS)
    ridges = cv2.morphologyEx(bright, cv2.MORPH_TOPHAT, WIDER_THAN_PAINT)
    along, across = np.arange(len(strip)), ridges.argmax(axis=1)
    peak = ridges[along, across].astype(np.float32)
    road = bright[along, across] - peak
    # As a ratio, contrast is the same in sun and shade.
    contrast = peak / (road + 20)
    strongest = np.argsort(contrast)[-SAMPLES_ALONG // 8 :]
    if peak[strongest].mean() < FAINTEST_PAINT:
        return None, None
    painted = contrast > 0.35 * contrast[strongest[0]]
    blue, green, red = strip[strongest, across[strongest]].sum(axis=0).tolist()
    road_blue, road_green, road_red = cv2.mean(strip[strongest])[:3]
    if blue == green == red and road_blue == road_green == road_red:  # A monochrome camera.
        return float(painted.mean()), None
    tint = 1 - (blue + 1) / (green + red + 2) * (road_green + road_red + 2) / (road_blue + 1)
    return float(painted.mean()), tint


def _straightened(image: Image, points: Points, horizon: float) -> Array:
    """The road around a line as seen from above: near to far down the rows, in equal steps on the ground."""
    nearest = max(float(points[0, 1]) - horizon, 2.0)
    farthest = max(float(points[-1, 1]) - horizon, min(FARTHEST_ROW * image.shape[1], nearest / 2.5))
    below = 1 / (1 / nearest + ALONG * (1 / farthest - 1 / nearest))
    rows = below + horizon
    middle = np.interp(rows, points[::-1, 1], points[::-1, 0]).astype(np.float32)
    columns = middle[:, None] + below[:, None] * ACROSS
    rows = np.repeat(rows[:, None], SAMPLES_ACROSS, axis=1)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

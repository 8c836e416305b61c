"""Reads from the image whether a boundary is solid or dashed, and white or yellow."""

import math
import statistics
from dataclasses import dataclass

import cv2
import numpy as np

from lane_core.arrays import Array, Image, Points

UNKNOWN = "unknown"
SAMPLES_ALONG, SAMPLES_ACROSS = 40, 33
STRIP_HALF_WIDTH = 0.36
"""In camera heights."""
FARTHEST_ROW = 0.055
"""Below the horizon, as a fraction of the image's width: about 18 m ahead of a car's camera."""
SHARP_ROWS = 52
"""Fewer pixels below the horizon than this, a line is too thin to read, whatever the image's size."""
WANDER_SAMPLES = 3
FAINTEST_PAINT = 6.0
"""Grey levels above the road."""
# Road that differs from the rest by this fraction is the bonnet, a vehicle or a shadow, and is left out.
ROAD_TOLERANCE = 0.22
# Paint is at least this fraction as strong as the best paint beyond it, since it fades with distance.
PAINTED_FRACTION, LEAST_AFTER_FADING = 0.4, 0.3
# Dashes are this many times stronger than the step from one side of them to the other.
# A verge or a kerb has broken ridges too, but it is not that clean.
OVER_STEP = 1.5
SOLID_COVERAGE = 0.89
# Paint rises above the road by this fraction of the road's brightness, and by this many standard deviations
# of its texture, which patches of sun under a tree do not.
LEAST_RISE, OVER_TEXTURE = 0.15, 5.5
DEEPEST_TROUGH = 0.5
"""Of the rise. Bare road between tar seams, or a kerb by its gutter, is a ridge beside a trough."""
BLACK_LEVEL = 20.0
"""Added to the road's brightness, so that fractions of it mean something in the dark."""
# How much blue yellow paint lacks: in itself, and beside the road, which shows the colour of the light.
YELLOW_LACKS, YELLOW_LACKS_BESIDE_ROAD = 0.12, 0.065
MEMORY_S = 1.5
HYSTERESIS = 0.2
CLEAR_EVIDENCE = 1.2  # More than any one look can give.
BARE_EVIDENCE = -0.6  # A dashed line shows no paint in some frames, so those count for less.

ALONG = np.linspace(0.0, 1.0, SAMPLES_ALONG, dtype=np.float32)
ACROSS = np.linspace(-STRIP_HALF_WIDTH, STRIP_HALF_WIDTH, SAMPLES_ACROSS, dtype=np.float32)
NEAR_THE_MIDDLE = 1 - 0.8 * (ACROSS / STRIP_HALF_WIDTH) ** 2
SIDES = np.s_[:, : SAMPLES_ACROSS // 4], np.s_[:, -(SAMPLES_ACROSS // 4) :]
WIDER_THAN_PAINT = np.ones((1, 11), np.uint8)
# Brightness, and the yellowness that alone shows yellow paint on pale concrete.
CHANNELS = np.array([[0.0, 0.5, 0.5, 0.0], [-1.0, 0.5, 0.5, 64.0]])


@dataclass
class Vote:
    """A choice between two words, from evidence between -1 and 1 that fades with time."""

    against: str
    in_favour: str
    choice: str = UNKNOWN
    _sum: float = 0.0
    _weight: float = 0.0

    @property
    def is_clearly_in_favour(self) -> bool:
        return self._sum > CLEAR_EVIDENCE

    def add(self, evidence: float, kept: float) -> None:
        self._sum = self._sum * kept + min(max(evidence, -1.0), 1.0)
        self._weight = self._weight * kept + 1.0
        if self.choice == UNKNOWN or abs(self._sum) > HYSTERESIS * self._weight:
            self.choice = self.in_favour if self._sum > 0 else self.against


class Paint:
    """What has been seen of one boundary's paint."""

    def __init__(self) -> None:
        self._marking, self._color = Vote("dashed", "solid"), Vote("white", "yellow")
        self._surface = Vote("bare", "painted")
        self.read_at = -math.inf

    @property
    def marking(self) -> str:
        return self._marking.choice if self._surface.choice == "painted" else UNKNOWN

    @property
    def color(self) -> str:
        return self._color.choice if self._surface.choice == "painted" else UNKNOWN

    @property
    def is_confirmed(self) -> bool:
        """Whether paint has been seen often enough to warn of crossing it."""
        return self._surface.is_clearly_in_favour

    def read(self, image: Image, points: Points, horizon: float, now: float) -> None:
        kept, self.read_at = math.exp((self.read_at - now) / MEMORY_S), now
        coverage, yellowness = measure_paint(_straightened(image, points, horizon))
        self._surface.add(BARE_EVIDENCE if coverage is None else 1.0, kept)
        if coverage is not None:
            self._marking.add((coverage - SOLID_COVERAGE) / (1 - SOLID_COVERAGE), kept)
        if yellowness is not None:
            self._color.add(yellowness - 1, kept)


def measure_paint(strip: Image) -> tuple[float | None, float | None]:
    """The painted fraction of a strip's length, and its yellowness, which is over 1 for yellow paint."""
    channels = cv2.transform(strip, CHANNELS)
    both = cv2.morphologyEx(channels, cv2.MORPH_TOPHAT, WIDER_THAN_PAINT, borderType=cv2.BORDER_REPLICATE)
    road = (channels[..., 0] - both[..., 0]).sum(axis=1, dtype=np.float32) / SAMPLES_ACROSS
    usual = statistics.median(road[SAMPLES_ALONG // 5 :].tolist())  # The near end may be all bonnet.
    clear = np.abs(road - usual) < ROAD_TOLERANCE * (usual + BLACK_LEVEL)
    ridges, strip = np.maximum(both[..., 0], both[..., 1])[clear], strip[clear]
    middle = int((ridges.sum(axis=0) * NEAR_THE_MIDDLE).argmax())
    first = max(middle - WANDER_SAMPLES, 0)
    along = np.arange(len(ridges))
    across = ridges[:, first : middle + WANDER_SAMPLES + 1].argmax(axis=1) + first
    peaks = ridges[along, across]
    ranked = sorted(peaks.tolist())
    if len(ranked) < SAMPLES_ALONG / 3 or ranked[-3] < FAINTEST_PAINT:
        return None, None
    # Short dashes leave the upper quartile on bare road, and then only the strongest rows show paint.
    full = max(ranked[len(ranked) * 3 // 4], 0.6 * ranked[-3])
    beyond = np.maximum.accumulate(peaks[::-1])[::-1]
    expected = np.minimum(np.maximum(beyond, LEAST_AFTER_FADING * full), full)
    coverage = np.count_nonzero(peaks > PAINTED_FRACTION * expected) / len(peaks)
    strong = peaks >= full
    rise, trough, texture = _relief(channels[clear], strong, middle)
    if rise < max(LEAST_RISE * (usual + BLACK_LEVEL), OVER_TEXTURE * texture, trough / DEEPEST_TROUGH):
        return None, None
    if coverage < SOLID_COVERAGE and full < OVER_STEP * _step_across(strip[strong]):
        return None, None
    return coverage, _yellowness(strip[along, across][strong][None], strip[strong])


def _relief(channels: Array, strong: Array, middle: int) -> tuple[float, float, float]:
    """In the line's best channel: its rise, the trough beside it, and its smoother side's texture."""
    rows = channels[strong]
    road = np.median(rows, axis=1)
    line = rows[:, max(middle - WANDER_SAMPLES, 0) : middle + WANDER_SAMPLES + 1]
    beside = rows[:, max(middle - 2 * WANDER_SAMPLES, 0) : middle + 2 * WANDER_SAMPLES + 1]
    rises, troughs = np.median([line.max(axis=1) - road, road - beside.min(axis=1)], axis=1).tolist()
    textures = np.minimum(*(cv2.meanStdDev(channels[side])[1].ravel() for side in SIDES))
    return max(zip(rises, troughs, textures.tolist(), strict=True))


def _step_across(road: Image) -> float:
    left, right = (cv2.mean(road[side])[:3] for side in SIDES)
    return max(abs(a - b) for a, b in zip(left, right, strict=True))


def _yellowness(paint: Image, road: Image) -> float | None:
    colors = [cv2.mean(pixels)[:3] for pixels in (paint, road)]
    if all(blue == green == red for blue, green, red in colors):  # A monochrome camera.
        return None
    paint_blue, road_blue = (2 * (blue + 1) / (green + red + 2) for blue, green, red in colors)
    return min((1 - paint_blue) / YELLOW_LACKS, (1 - paint_blue / road_blue) / YELLOW_LACKS_BESIDE_ROAD)


def _straightened(image: Image, points: Points, horizon: float) -> Array:
    """The road around a line as seen from above: near to far down the rows, in equal steps on the ground."""
    nearest = max(float(points[0, 1]) - horizon, 2.0)
    legible = max(FARTHEST_ROW * image.shape[1], SHARP_ROWS)
    farthest = max(float(points[-1, 1]) - horizon, min(legible, nearest / 2.5))
    below = 1 / (1 / nearest + ALONG * (1 / farthest - 1 / nearest))
    rows = below + horizon
    middle = np.interp(rows, points[::-1, 1], points[::-1, 0]).astype(np.float32)
    columns = middle[:, None] + below[:, None] * ACROSS
    rows = np.repeat(rows[:, None], SAMPLES_ACROSS, axis=1)
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

"""Whether a steering network sees a road. It answers any picture with an angle, so it has to be tested."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from lane_core.arrays import Image
from steering_control.view import HEIGHT, INPUT_SIZE, WIDTH

GROUND_AHEAD = np.s_[HEIGHT // 3 :, WIDTH // 5 : -WIDTH // 5]
DETAIL_SIZE_PX, NOISE_FLOOR = 9, 5.0
# A pixel is detail if it differs from its surroundings by this share of the view's contrast.
DETAIL_CONTRAST, MOST_DETAIL_SHARE = 0.35, 0.55
SHIFT_PX = 10
LARGEST_IMBALANCE = 0.5
"""Between the two corrections, as a share of their sum."""
PROBE_PERIOD_S = 0.25
"""A probe costs two passes of the network, so a road that was recognised is believed for this long."""
LONGEST_DOUBT_S = 0.15
"""A wiper or a flash of glare hides the road for less than this."""

UNRECOGNISED = "the network sees no road"
CLUTTERED = "the network sees no road: the ground ahead is all fine detail, like text or noise"
UNRESPONSIVE = "the network sees no road: it does not steer back when its view is turned"


class RoadCheck:
    """For one stream of frames."""

    def __init__(self) -> None:
        self._unprobed_for = self._doubted_for = math.inf

    def own_refusal(self, sees_road: bool, elapsed: float) -> str:
        """For a network that was taught to tell. Empty for a road."""
        self._doubted_for = 0.0 if sees_road else self._doubted_for + elapsed
        return UNRECOGNISED if self._doubted_for > LONGEST_DOUBT_S else ""

    def refusal(
        self, view: Image, angle: float, steer: Callable[[Image], float] | None, elapsed: float
    ) -> str:
        """Empty for a road. `steer` is the network, if it can be probed, and `angle` its answer to `view`."""
        self._unprobed_for += elapsed
        if _is_cluttered(view):
            return CLUTTERED
        if steer and self._unprobed_for >= PROBE_PERIOD_S:
            if not _steers_back(view, angle, steer):
                return UNRESPONSIVE
            self._unprobed_for = 0.0
        return ""


def _is_cluttered(view: Image) -> bool:
    grey = cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)
    contrast = math.hypot(cv2.meanStdDev(grey)[1].item(), NOISE_FLOOR)
    detail = cv2.absdiff(grey, cv2.blur(grey, (DETAIL_SIZE_PX, DETAIL_SIZE_PX)))[GROUND_AHEAD]
    return bool(np.count_nonzero(detail > DETAIL_CONTRAST * contrast) > MOST_DETAIL_SHARE * detail.size)


def _steers_back(view: Image, angle: float, steer: Callable[[Image], float]) -> bool:
    """On a road it follows a shift to either side alike, also in a mirror. Elsewhere it is erratic."""
    leftward = -steer(_shifted_and_mirrored(view, -SHIFT_PX)) - angle
    rightward = angle + steer(_shifted_and_mirrored(view, SHIFT_PX))
    return abs(leftward - rightward) < LARGEST_IMBALANCE * (leftward + rightward)


def _shifted_and_mirrored(view: Image, rightward: int) -> Image:
    matrix = np.array([[-1.0, 0.0, WIDTH - 1 - rightward], [0.0, 1.0, 0.0]])
    return cv2.warpAffine(view, matrix, INPUT_SIZE, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

"""Whether the camera's pitch can be about right, judged by the paint of the followed line.

Paint has one breadth. Under a wrong pitch it seems to taper or to swell with distance, and to be far
narrower or broader than any that is painted. This needs no motion, so it also guards the first frame.
"""

import math

import numpy as np

from taxiway_scene.interpretation.arcs import paint_breadths
from taxiway_scene.maps.ridges import BLUR_PX
from taxiway_scene.tracing.traces import Trace

NARROWEST_M, BROADEST_M = 0.11, 1.3
"""Centre lines are 0.15 to 0.3 m broad on taxiways, and up to 0.9 m on runways."""
RESOLVED_PX, FEWEST_SAMPLES = 2.5 * BLUR_PX, 10
ERRORS_RAD = np.radians(np.arange(-12, 13, 2))
TOLERATED = np.abs(ERRORS_RAD) < math.radians(3)
# A gross error must leave this many times less scatter in the breadth, and less by this share of it.
SCATTER_RATIO, SCATTER_MARGIN = 1.6, 0.04
MEMORY_S = 5.0


class PitchCheck:
    """A vote over the recent frames, since a fork or worn paint can mislead one."""

    def __init__(self) -> None:
        self._share_against = self._seconds = 0.0

    @property
    def has_failed(self) -> bool:
        return self._share_against >= 0.5

    def update(self, line: Trace, elapsed: float) -> None:
        self._seconds = min(self._seconds + elapsed, max(MEMORY_S, elapsed))
        self._share_against += (contradicts_pitch(line) - self._share_against) * elapsed / self._seconds


def contradicts_pitch(line: Trace) -> bool:
    breadths = paint_breadths(line)
    # Blur and wear must not count against the pitch, so each limit meets the measure that is kinder to it.
    half = len(line) // 2
    broad, narrow = (
        np.sort((line.widths / line.scales)[:half])[half * 3 // 4],
        np.sort(breadths[:half])[half // 4],
    )
    if broad < NARROWEST_M or narrow > BROADEST_M:
        return True
    resolved = line.widths > RESOLVED_PX
    if np.count_nonzero(resolved) < FEWEST_SAMPLES:
        return False
    mount = line.view.camera.mount
    points = (line.ground[resolved] - (mount.x, mount.y)) @ (1, 1j) / mount.height * np.exp(-1j * mount.yaw)
    tangents = line.tangents[resolved] @ (1, 1j) * np.exp(-1j * mount.yaw)
    # Had the pitch been given too low by an error, each point would truly lie this many times as far off.
    errors = ERRORS_RAD[:, None]
    factors = 1 / np.maximum(1 - errors * points.real, 0.05)
    stretches = np.abs(tangents + factors * errors * points * tangents.real) + 1e-9
    logs = np.log(breadths[resolved] * factors**2 / stretches)
    middles = np.sort(logs, axis=1)[:, logs.shape[1] // 2, None]
    scatter = np.sort(np.abs(logs - middles), axis=1)[:, logs.shape[1] * 2 // 3]
    return bool(scatter[TOLERATED].min() > SCATTER_RATIO * scatter.min() + SCATTER_MARGIN)

"""Finds the camera's pitch and yaw while driving.

The right pitch makes the lane's boundaries parallel. The right yaw makes a vehicle that keeps its place in
the lane point along it. Both are medians over the recent past, which bumps, hills and ramps hardly move.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from lane_core.arrays import Array, Image
from lane_core.camera import Mount
from lane_perception.lanes.ego_lane import LaneFit

SAMPLE_PERIOD_S = 0.19
WINDOW_SAMPLES = 600
PITCH_SAMPLES, YAW_SAMPLES = 10, 25
"""How many it takes before each is used."""
MAX_CORRECTION_RAD = math.radians(15)
STEADY_SIDEWAYS_M_S = 0.1
STRAIGHT_PER_M = 1 / 250
# The vehicle is moving when this fraction of the picture has changed by this many grey levels.
MOVING_FRACTION, MOVING_CONTRAST = 0.004, 16


@dataclass(frozen=True)
class Calibration:
    """lane_msgs/MountCalibration as plain data."""

    status: str = "off"
    progress: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


class MountCalibrator:
    def __init__(self, given: Mount) -> None:
        self.given = self.mount = given
        self._pitches: deque[float] = deque(maxlen=WINDOW_SAMPLES)
        self._yaws: deque[float] = deque(maxlen=WINDOW_SAMPLES)
        self._sampled_at = -math.inf
        self._picture: Array | None = None

    @property
    def calibration(self) -> Calibration:
        done = min(len(self._pitches), PITCH_SAMPLES) + min(len(self._yaws), YAW_SAMPLES)
        progress = done / (PITCH_SAMPLES + YAW_SAMPLES)
        status = "calibrated" if progress == 1 else "calibrating"
        return Calibration(status, progress, self.mount.pitch, self.mount.yaw)

    def update(self, fit: LaneFit, sideways_speed: float | None, image: Image, now: float) -> None:
        """`fit` was made with the present `mount`."""
        if now - self._sampled_at < SAMPLE_PERIOD_S or fit.pitch_error is None:
            return
        self._sampled_at = now
        # A vehicle that waits askew at a light would teach its heading as the camera's yaw.
        if not self._is_moving(image):
            return
        pitch, yaw = self.mount.pitch - fit.pitch_error, self.mount.yaw - fit.direction
        if max(abs(pitch - self.given.pitch), abs(yaw - self.given.yaw)) > MAX_CORRECTION_RAD:
            return
        self._pitches.append(pitch)
        steady = sideways_speed is not None and abs(sideways_speed) < STEADY_SIDEWAYS_M_S
        if steady and abs(fit.curvature) < STRAIGHT_PER_M:
            self._yaws.append(yaw)
        self.mount = replace(
            self.given,
            pitch=median(self._pitches) if len(self._pitches) >= PITCH_SAMPLES else self.given.pitch,
            yaw=median(self._yaws) if len(self._yaws) >= YAW_SAMPLES else self.given.yaw,
        )

    def _is_moving(self, image: Image) -> bool:
        step = max(1, image.shape[1] // 64)
        before, self._picture = self._picture, image[::step, ::step, 1].astype(np.int16)
        if before is None or before.shape != self._picture.shape:
            return False
        return bool(
            np.count_nonzero(np.abs(self._picture - before) > MOVING_CONTRAST) > MOVING_FRACTION * before.size
        )

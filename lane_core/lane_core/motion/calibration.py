"""Finds the camera's pitch and yaw while the vehicle moves, and notices when they are knocked.

Samples come from the direction of travel, and from painted lines where a pipeline has those. Each angle is
their median over the recent past, which bumps, hills and ramps hardly move.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from lane_core.camera import Mount
from lane_core.motion.estimate import Motion, MountSample

SAMPLE_PERIOD_S = 0.09
WINDOW_SAMPLES = 1200
FEWEST_SAMPLES = 4
MAX_CORRECTION_RAD = math.radians(15)
# An angle is confirmed after this long and this far: the shorter of the two distances.
CONFIRMING_S, CONFIRMING_M, CONFIRMING_HEIGHTS = 2.0, 18.0, 13.0
SLOWEST_HEIGHTS_S = 0.3
TIGHTEST_BEND_PER_HEIGHT = 0.025
"""In a bend, a camera ahead of the rear axle also moves sideways, which would pass for yaw."""
# Standard deviations of an angle as it was given, once it is in use, and once it is confirmed.
GIVEN_STDDEV_RAD, EARLY_STDDEV_RAD, CONFIRMED_STDDEV_RAD = map(math.radians, (2.5, 0.7, 0.15))
# Hard braking and a hill's foot tilt the camera by up to about 2°.
KNOCK_RAD, KNOCK_S, KNOCK_SAMPLES = math.radians(2.6), 0.19, 3


@dataclass(frozen=True)
class Calibration:
    """lane_msgs/MountCalibration as plain data."""

    status: str = "off"
    progress: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


class MountDoubt(NamedTuple):
    """Standard deviations, in radians."""

    pitch: float
    yaw: float


SURVEYED_MOUNT = MountDoubt(pitch=math.radians(1), yaw=math.radians(0.15))
"""Of a mount that is taken as given. Its pitch still changes with the load."""


class CalibratedAngle:
    def __init__(self, given: float, confirming_distance: float) -> None:
        self.value = self._given = given
        self._confirming_distance = confirming_distance
        self._samples: deque[float] = deque(maxlen=WINDOW_SAMPLES)
        self._strays: list[tuple[float, float]] = []
        """The times and values of the latest samples, as long as all lie far off to one side."""
        self.start_afresh()

    def start_afresh(self) -> None:
        if self._strays:
            self.value = median(sample for _, sample in self._strays)
        self._samples.clear()
        self._strays.clear()
        self._seconds = self._distance = 0.0
        self._sampled_at = -math.inf

    @property
    def progress(self) -> float:
        return min(self._seconds / CONFIRMING_S, self._distance / self._confirming_distance, 1.0)

    @property
    def stddev(self) -> float:
        if len(self._samples) < FEWEST_SAMPLES:
            return GIVEN_STDDEV_RAD
        return EARLY_STDDEV_RAD + self.progress * (CONFIRMED_STDDEV_RAD - EARLY_STDDEV_RAD)

    def learn(self, sample: float | None, now: float, elapsed: float, distance: float) -> None:
        if sample is None or abs(sample - self._given) > MAX_CORRECTION_RAD:
            return
        self._seconds += elapsed
        self._distance += distance
        if now - self._sampled_at >= SAMPLE_PERIOD_S:
            self._sampled_at = now
            self._samples.append(sample)
            if len(self._samples) >= FEWEST_SAMPLES:
                self.value = median(self._samples)

    def is_knocked(self, sample: float | None, now: float) -> bool:
        if sample is None or self.progress < 1:
            return False
        error = sample - self.value
        if abs(error) < KNOCK_RAD or (self._strays and error * (self._strays[0][1] - self.value) < 0):
            self._strays.clear()
            return False
        self._strays.append((now, sample))
        return len(self._strays) >= KNOCK_SAMPLES and now - self._strays[0][0] >= KNOCK_S


class MountCalibrator:
    def __init__(self, given: Mount) -> None:
        self.given = self.mount = given
        distance = min(CONFIRMING_M, CONFIRMING_HEIGHTS * given.height)
        self.pitch, self.yaw = CalibratedAngle(given.pitch, distance), CalibratedAngle(given.yaw, distance)
        self.knocks = 0
        self._now = 0.0

    @property
    def calibration(self) -> Calibration:
        progress = (self.pitch.progress + self.yaw.progress) / 2
        status = "calibrated" if progress == 1 else "calibrating"
        return Calibration(status, progress, self.mount.pitch, self.mount.yaw)

    @property
    def doubt(self) -> MountDoubt:
        return MountDoubt(self.pitch.stddev, self.yaw.stddev)

    def update(
        self, from_lines: MountSample, from_travel: MountSample, motion: Motion, elapsed: float
    ) -> None:
        """Lines give the more exact samples, but their yaw takes some metres to show a change."""
        self._now += elapsed
        pitch = _first_given(from_lines.pitch, from_travel.pitch)
        height, speed = self.given.height, motion.speed
        is_moving = motion.valid and speed > SLOWEST_HEIGHTS_S * height
        goes_straight = is_moving and abs(motion.yaw_rate) * height < TIGHTEST_BEND_PER_HEIGHT * speed
        prompt_yaw = _first_given(from_travel.yaw, from_lines.yaw) if goes_straight else None
        if self.pitch.is_knocked(pitch, self._now) or self.yaw.is_knocked(prompt_yaw, self._now):
            self.knocks += 1
            self.pitch.start_afresh()
            self.yaw.start_afresh()
        elif is_moving:  # A vehicle that waits askew at a light would teach its heading as the camera's yaw.
            self.pitch.learn(pitch, self._now, elapsed, speed * elapsed)
            if goes_straight:
                self.yaw.learn(
                    _first_given(from_lines.yaw, from_travel.yaw), self._now, elapsed, speed * elapsed
                )
        if (self.pitch.value, self.yaw.value) != (self.mount.pitch, self.mount.yaw):
            self.mount = replace(self.given, pitch=self.pitch.value, yaw=self.yaw.value)


def _first_given(preferred: float | None, other: float | None) -> float | None:
    return other if preferred is None else preferred

"""How the camera points, relative to the ground and to the direction of travel.

A pitch that is 1° wrong makes the speed about 15% wrong. So the given mount is only where this starts from.
"""

import math
from dataclasses import replace

import numpy as np

from lane_core.arrays import Array
from lane_core.camera import Mount
from lane_core.motion.estimate import MountSample
from lane_core.motion.geometry import BANK, CLIMB, DISTANCE, PARAMETERS, PITCH, ROLL, SIDEWAYS, TILT, YAW
from lane_core.motion.step import FEWEST_CORNERS, Step

GIVEN_STDDEV_RAD = math.radians(3)
DRIFT_RAD = math.radians(1)
"""In a second, as the body pitches and the slope changes."""
CLIMB_STDDEV_RAD, BANK_STDDEV_RAD = math.radians(0.2), math.radians(1.5)
ROTATION_STDDEVS_RAD = 0.02, 0.03, 0.1
"""Of a step's roll, pitch and yaw. Like its length, they are left nearly free, for the filters to judge."""
DISTANCE_STDDEV_SHARE, DISTANCE_STDDEV_HEIGHTS = 0.5, 0.15
PLACE_STDDEV_HEIGHTS, UNKNOWN_PLACE_HEIGHTS = 0.2, 0.8
"""Of the camera's place ahead of the axle that the vehicle turns about, if it is given and if not."""
VAGUEST_SAMPLE_RAD, VAGUEST_SLIP_RAD = math.radians(0.5), math.radians(1)


class Bearing:
    def __init__(self, given: Mount) -> None:
        self.mount = given
        """With the pitch and yaw under which the ground last seemed level and the travel straight."""
        self._stddev = GIVEN_STDDEV_RAD

    def predict(self, given: Mount, elapsed: float) -> None:
        self.mount = replace(given, pitch=self.mount.pitch, yaw=self.mount.yaw)
        self._stddev = min(math.hypot(self._stddev, DRIFT_RAD * math.sqrt(elapsed)), GIVEN_STDDEV_RAD)

    def doubt(self) -> None:
        self._stddev = GIVEN_STDDEV_RAD

    def slip(self, step: Array) -> float:
        """From the heading to the direction of the step: the camera's swing, less half the turn."""
        return math.atan(_bend(step) * self.mount.x / self.mount.height) - float(step[YAW]) / 2

    def stddevs(self, expected: Array) -> Array:
        """How far a step may stray from this one."""
        stddevs = np.empty(PARAMETERS)
        stddevs[ROLL], stddevs[PITCH], stddevs[YAW] = ROTATION_STDDEVS_RAD
        stddevs[DISTANCE] = DISTANCE_STDDEV_SHARE * abs(expected[DISTANCE]) + DISTANCE_STDDEV_HEIGHTS
        stddevs[SIDEWAYS] = math.hypot(self._stddev, self._slip_stddev(expected))
        stddevs[CLIMB], stddevs[TILT], stddevs[BANK] = CLIMB_STDDEV_RAD, self._stddev, BANK_STDDEV_RAD
        return stddevs

    def correct(self, step: Step) -> MountSample:
        """Learns from a step, and gives the mount that this step alone suggests."""
        if step.moving_ground < 2 * FEWEST_CORNERS:
            return MountSample()
        values = step.values
        sample = self._sample(step)
        # In a bend, slip explains most of a sideways step.
        share = 1 / (1 + (self._slip_stddev(values) / self._stddev) ** 2)
        yaw = self.mount.yaw - share * (float(values[SIDEWAYS]) - self.slip(values))
        self.mount = replace(self.mount, pitch=self.mount.pitch + float(values[TILT]), yaw=yaw)
        self._stddev = max(step.stddev(TILT), min(step.stddev(SIDEWAYS), self._stddev))
        return sample

    def _sample(self, step: Step) -> MountSample:
        values, covariance = step.values, step.covariance
        # This step must outweigh what was assumed beforehand, or the sample would only repeat that.
        limit = min(VAGUEST_SAMPLE_RAD, self._stddev / math.sqrt(2))
        pitch_variance = covariance[TILT, TILT] + 2 * covariance[TILT, CLIMB] + covariance[CLIMB, CLIMB]
        pitch = self.mount.pitch + float(values[TILT] + values[CLIMB])
        yaw = self.mount.yaw - float(values[SIDEWAYS]) + self.slip(values)
        is_yaw_sure = step.stddev(SIDEWAYS) < limit and self._slip_stddev(values) < VAGUEST_SLIP_RAD
        return MountSample(pitch if pitch_variance < limit**2 else None, yaw if is_yaw_sure else None)

    def _slip_stddev(self, step: Array) -> float:
        return abs(_bend(step)) * (PLACE_STDDEV_HEIGHTS if self.mount.x else UNKNOWN_PLACE_HEIGHTS)


def _bend(step: Array) -> float:
    """The turn per camera height gone, which falls to zero on the spot."""
    distance = float(step[DISTANCE])
    return float(step[YAW]) * distance / (distance**2 + 1e-6)

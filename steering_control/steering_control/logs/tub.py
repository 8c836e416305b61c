"""A Donkey Car tub as a driving log."""

from pathlib import Path

import numpy as np

from lane_core.errors import LanewayError
from lane_core.tubs import MANIFEST, read_tub
from steering_control.logs.driving_log import DrivingLog

LARGEST_TUB_STEERING = 1.1
"""Joysticks and RC receivers overshoot a little, and the servo does not follow."""


def tub_log(folder: Path, full_lock: float) -> DrivingLog:
    """Steering is a share of the servo's travel, taken as a share of `full_lock`. Throttle is no speed."""
    tub = read_tub(folder)
    for record in tub.records:
        if abs(record.steering) > LARGEST_TUB_STEERING:
            raise LanewayError(
                f"{folder}: the steering of {record.image.name} is {record.steering:g}, "
                "but a tub's is -1 to 1"
            )
    stamps, steering, throttle, speeds = np.array([record[1:] for record in tub.records]).T
    angles = np.where(throttle < 0, np.nan, -np.clip(steering, -1, 1) * full_lock)
    images = [record.image for record in tub.records]
    sides: list[tuple[Path | None, Path | None]] = [(None, None)] * len(images)
    return DrivingLog(folder / MANIFEST, images, sides, 0, stamps, angles, speeds, faults=tuple(tub.faults))

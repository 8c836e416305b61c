"""Drives held in memory at the network's input size, ready to learn from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lane_core.arrays import Array
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.images import read_image
from steering_control.logs.driving_log import DrivingLog
from steering_control.training.settings import Profile
from steering_control.view import HEIGHT, WIDTH, View

MAX_IMAGES = 1_000_000
"""In one drive: 40 GB, or six hours of three cameras."""
LONGEST_PAUSE_S = 1.0
BALANCE_BINS, TOP_BIN_QUANTILE = 8, 0.98

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """One drive, with one entry for each image of each camera."""

    name: str
    images: Array
    angles: Array
    """Corrected for the camera's place."""
    speeds: Array
    progress: Array
    """How far through the drive, from 0 up to 1."""
    is_centre: Array
    wheelbase: float | None = None
    """Metres, of the vehicle that these angles are for. None where that is not known."""

    def split(self, validation: float) -> tuple[Array, Array]:
        """Indices to train on, and the centre images that end the drive. Neighbouring frames look alike,
        so a random split would validate on what was learnt."""
        late = self.progress >= 1 - validation
        return np.flatnonzero(~late), np.flatnonzero(late & self.is_centre)


def load_log(log: DrivingLog, view: View, profile: Profile, rig: CameraRig) -> Recording:
    """A left camera sees what a vehicle too far left would, so its angle is corrected to the right."""
    driven, angles = log.driven_rows(), log.angles.copy()
    angles[driven] = smooth(log.stamps[driven], log.angles[driven], profile.smoothing)
    samples = [
        (path, row, side)
        for row in driven.tolist()
        for path, side in zip((log.centre[row], *log.sides[row]), (0, 1, -1), strict=True)
        if path is not None
    ]
    images, kept, faults = empty_images(len(samples), log.path), list[tuple[int, int]](), []
    for path, row, side in samples:
        try:
            image = read_image(path)
            images[len(kept)] = view.cut(image, rig.camera((image.shape[1], image.shape[0])))
            kept.append((row, side))
        except LanewayError as error:
            faults.append(error)
    if not kept:
        raise LanewayError(f"{log.path}: none of its images can be read, such as {faults[0]}")
    if log.missing_sides:
        logger.warning(
            "%s: %d side images are missing; training goes on without them", log.path, log.missing_sides
        )
    if faults:
        logger.warning("%s: %d images were skipped, such as %s", log.path, len(faults), faults[0])
    rows, sides = np.array(kept).T
    corrected = angles[rows] - sides * profile.side_correction
    name = log.path.resolve().parent.name
    progress = np.asarray(np.searchsorted(driven, rows)) / len(driven)
    return Recording(
        name, images[: len(kept)], corrected, log.speeds[rows], progress, sides == 0, log.wheelbase
    )


def empty_images(count: int, source: Path) -> Array:
    if count > MAX_IMAGES:
        raise LanewayError(f"{source} has over {MAX_IMAGES:,} images, the limit for one drive")
    try:
        return np.empty((count, HEIGHT, WIDTH, 3), np.uint8)
    except MemoryError:
        raise LanewayError(f"the {count:,} images of {source} do not fit in memory, at 40 kB each") from None


def smooth(stamps: Array, angles: Array, seconds: float) -> Array:
    """A Gaussian average that stops at pauses. A keyboard steers in pulses, which no one frame explains."""
    if not seconds or len(stamps) < 2:
        return angles
    steps = np.diff(stamps)
    width = seconds / max(float(np.median(steps)), 1e-3)
    kernel = np.exp(-0.5 * np.square(np.arange(-int(3 * width), int(3 * width) + 1) / width))
    stretches = np.split(angles, np.flatnonzero(np.abs(steps) > LONGEST_PAUSE_S) + 1)
    return np.concatenate([moving_average(stretch, kernel) for stretch in stretches])


def moving_average(values: Array, kernel: Array) -> Array:
    """Centred, over what there is at the ends."""
    middle = slice(len(kernel) // 2, len(kernel) // 2 + len(values))
    return np.convolve(values, kernel)[middle] / np.convolve(np.ones(len(values)), kernel)[middle]


def draw_chances(drives: Sequence[Array], balance: float) -> Array:
    """The chance of drawing each angle of these drives. Rare angles and short drives are favoured."""
    chances = []
    for angles in drives:
        sizes = np.abs(angles)
        largest = max(np.quantile(sizes, TOP_BIN_QUANTILE), 1e-6)
        bins = np.minimum(sizes / largest * BALANCE_BINS, BALANCE_BINS - 1).astype(int)
        weights = np.bincount(bins)[bins] ** -float(balance)
        chances.append(weights / weights.sum() * np.sqrt(len(angles)))
    joined = np.concatenate(chances)
    return joined / joined.sum()

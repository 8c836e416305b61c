"""Finds frames that were renamed, resized or re-encoded, so that test frames stay out of training."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from lane_core.arrays import Array
from lane_core.images import read_image
from lane_perception.datasets.sample import Sample

THUMBNAIL_SIZE = (32, 18)
COPY_CORRELATION = 0.985


def without_copies(samples: list[Sample], originals: Sequence[Path]) -> list[Sample]:
    if not originals:
        return samples
    known = np.array([_thumbnail(path) for path in originals])
    return [sample for sample in samples if np.max(known @ _thumbnail(sample.image)) < COPY_CORRELATION]


def _thumbnail(path: Path) -> Array:
    """Grey, with zero mean and unit length."""
    pixels = cv2.resize(read_image(path), THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    pixels -= pixels.mean()
    return pixels / max(float(np.linalg.norm(pixels)), 1.0)

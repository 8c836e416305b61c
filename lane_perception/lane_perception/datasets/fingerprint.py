"""Tells whether a training run is given the data that it began with."""

import hashlib
from collections.abc import Iterable

from lane_perception.datasets.sample import Sample


def fingerprint(samples: Iterable[Sample]) -> str:
    """Of the labels, and the images' names and sizes. A dataset that is moved or copied keeps it."""
    digest = hashlib.sha256()
    for sample in samples:
        shape = sample.image.name, sample.image.stat().st_size, len(sample.lanes), len(sample.doubtful)
        digest.update(repr(shape).encode())
        for line in (*sample.lanes, *sample.doubtful):
            digest.update(line.tobytes())
    return digest.hexdigest()

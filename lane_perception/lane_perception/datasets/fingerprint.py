"""Tells whether a training run is given the data that it began with."""

import hashlib
from collections.abc import Iterable

from lane_perception.datasets.sample import Sample
from lane_perception.datasets.scene_sample import SceneSample


def fingerprint(samples: Iterable[Sample | SceneSample]) -> str:
    """Of the labels, and the images' names and sizes. A dataset that is moved or copied keeps it."""
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(repr((sample.image.name, sample.image.stat().st_size)).encode())
        if isinstance(sample, Sample):
            digest.update(repr((len(sample.lanes), len(sample.doubtful))).encode())
            for line in (*sample.lanes, *sample.doubtful):
                digest.update(line.tobytes())
        else:
            digest.update(b"no boxes" if sample.boxes is None else sample.boxes.tobytes())
            digest.update(sample.road_mask.read_bytes() if sample.road_mask else b"no mask")
    return digest.hexdigest()

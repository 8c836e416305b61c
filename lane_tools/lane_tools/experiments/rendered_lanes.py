"""Writes rendered road scenes as a labelled dataset."""

import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2

from lane_core.images import read_image
from lane_perception.datasets.native import LABELS, write_native
from lane_perception.datasets.sample import Sample
from lane_sim.roads.stills import road_still

# Scenes for training are numbered from here, and scenes for testing from zero.
FIRST_TRAINING_SEED = 1_000_000
BACKDROP_SHARE = 0.38


def render_dataset(folder: Path, seeds: range, forks: bool = False, backdrops: Sequence[Path] = ()) -> None:
    """Three scenes in four get the top of one of the `backdrops` above their horizon."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [
        (folder, seed, forks, backdrops[seed // 4 % len(backdrops)] if backdrops and seed % 4 else None)
        for seed in seeds
    ]
    workers = min(os.cpu_count() or 1, len(jobs) // 200)
    if workers < 2:
        return write_native(map(_render, jobs), folder / LABELS)
    with ProcessPoolExecutor(workers, get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        return write_native(pool.map(_render, jobs, chunksize=32), folder / LABELS)


def image_name(seed: int) -> str:
    return f"{seed:07d}.jpg"


def _render(job: tuple[Path, int, bool, Path | None]) -> Sample:
    folder, seed, fork, scenery = job
    backdrop = None
    if scenery:
        image = read_image(scenery)
        backdrop = image[: int(BACKDROP_SHARE * len(image)) + 1]
    still, path = road_still(seed, fork=fork, backdrop=backdrop), folder / image_name(seed)
    path.write_bytes(
        cv2.imencode(".jpg", still.image, [cv2.IMWRITE_JPEG_QUALITY, 60 + seed % 35])[1].tobytes()
    )
    return Sample(path, still.lanes)

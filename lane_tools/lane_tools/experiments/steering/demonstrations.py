"""Records the simulator's expert as a three-camera log, in the Udacity simulator's form."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from lane_core.camera_file import camera_yaml
from lane_core.files import atomic_path
from lane_core.images import compress
from lane_core.outputs import Outputs
from lane_sim.expert import demonstrate
from lane_sim.roads.tracks import Family, make_track
from lane_sim.vehicle import CAR_CAMERA
from steering_control.logs.driving_log import CAMERA_FILE
from steering_control.logs.reader import udacity_line
from steering_control.training.settings import LOOK_AHEAD_M, SIDE_CAMERA_M

LOG_FILE = "driving_log.csv"
IMAGE_FOLDER = "IMG"
FIRST_TRAINING_SEED = 1000
"""Tests drive the seeds below it."""
ROWS_PER_TRACK = 30
TRACK_LENGTH_M = 400.0
ROUGHEST = 0.7
CAMERA = CAR_CAMERA.resized(320, 180)


def record_log(out: Path, family: Family, tracks: int, overwrite: bool = False) -> None:
    """Many short drives, since a network learns more from a new look than from another bend."""
    with Outputs("sim expert", out, [LOG_FILE, CAMERA_FILE, IMAGE_FOLDER], overwrite).writing() as folder:
        (folder / IMAGE_FOLDER).mkdir()
        (folder / CAMERA_FILE).write_text(camera_yaml(CAMERA))
        with atomic_path(folder / LOG_FILE) as partial, partial.open("w") as log:
            for index in range(tracks):
                log.writelines(_record_track(folder, family, index))


def _record_track(folder: Path, family: Family, index: int) -> Iterator[str]:
    rng = np.random.default_rng(index)
    track = make_track(family, FIRST_TRAINING_SEED + index, TRACK_LENGTH_M, rng.uniform(0, ROUGHEST))
    for sample in demonstrate(track, CAMERA, ROWS_PER_TRACK, rng, LOOK_AHEAD_M, SIDE_CAMERA_M):
        time = datetime(2000, 1, 1) + timedelta(minutes=index, seconds=sample.stamp)
        moment = time.strftime("%Y_%m_%d_%H_%M_%S_%f")[:-3]
        names = [f"{IMAGE_FOLDER}/{camera}_{moment}.jpg" for camera in ("center", "left", "right")]
        for name, image in zip(names, sample.images, strict=True):
            (folder / name).write_bytes(compress(image))
        yield udacity_line(names, sample.steering_angle, sample.speed)

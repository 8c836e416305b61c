"""Scores the pipeline on rendered drives, with motion from the camera alone. A run resumes by drive."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from lane_core.camera import Camera
from lane_core.pipeline import Fields, Frame
from lane_tools.batch import with_progress
from lane_tools.experiments.resume import Experiment
from lane_tools.experiments.taxiway.drives import PERIOD_S, DriveCondition, DriveFrame, taxi_drive
from lane_tools.experiments.taxiway.experiment import Scenes
from lane_tools.experiments.taxiway.scores import SCORED_SHARE, match_beacons
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.pipeline import TaxiwayPipeline

SERIES = (
    "valid",
    "cross_track_m",
    "mapped_cross_track_m",
    "within_two_stddevs",
    "motion_valid",
    "speed_error",
    "beacon_recall",
    "beacon_precision",
)


def score_drives(
    scenes: Scenes, condition: DriveCondition, count: int, length: float, folder: Path, overwrite: bool
) -> list[Fields]:
    """For each drive, the values of SERIES: one for each frame or beacon that they apply to."""
    files = [scenes.apt_dat] if scenes.apt_dat else []
    experiment = Experiment(
        "eval taxi-drives", {"set of drives": f"{length} m of {scenes}"}, files, overwrite
    )

    def score(seed: int) -> Fields:
        return _score(taxi_drive(scenes.camera, seed, condition, length, scenes.layout(seed)), scenes.camera)

    seeds = with_progress(range(scenes.first_seed, scenes.first_seed + count), count, condition)
    return [experiment.once(folder / f"{condition}-{seed}.json", partial(score, seed)) for seed in seeds]


def summary(drives: Sequence[Fields]) -> dict[str, float]:
    """Pooled over the drives. A figure with nothing to go by is left out."""
    figures = {}
    for name in SERIES:
        if values := [value for drive in drives for value in drive[name]]:
            if name.endswith(("cross_track_m", "speed_error")):
                figures[f"{name}_median"], figures[f"{name}_p95"] = np.percentile(values, [50, 95]).tolist()
            else:
                figures[name] = float(np.mean(values))
    return figures


def _score(frames: Iterable[DriveFrame], camera: Camera) -> Fields:
    pipeline, scored_range = TaxiwayPipeline(), SCORED_SHARE * TopView(camera).range
    series: Fields = {name: [] for name in SERIES}
    bottom = np.array([[camera.size[0] / 2, camera.size[1] - 1]])
    unmapped = float(camera.to_ground(bottom)[0, 0])
    for truth in frames:
        unmapped -= truth.speed * PERIOD_S
        scene = pipeline.process(Frame(truth.image, truth.stamp, camera=camera))
        series["valid"].append(bool(scene.state.valid))
        if scene.state.valid:
            error = abs(scene.state.lateral_offset - truth.state.lateral_offset)
            series["cross_track_m"].append(error)
            if unmapped < 0:  # The vehicle has reached ground that it saw.
                series["mapped_cross_track_m"].append(error)
            series["within_two_stddevs"].append(bool(error < 2 * scene.state.lateral_offset_stddev))
        if truth.speed:
            series["motion_valid"].append(scene.motion.valid)
            if scene.motion.valid:
                series["speed_error"].append(abs(scene.motion.speed / truth.speed - 1))
        feet = truth.beacons[camera.sees(camera.to_image(truth.beacons))]
        found = np.array([beacon.image_point for beacon in scene.beacons]).reshape(-1, 2)
        seen, right = match_beacons(camera.to_image(feet), found)
        reach = min(scored_range, truth.visibility)
        series["beacon_recall"] += seen[np.hypot(*feet.T) <= reach].tolist()
        series["beacon_precision"] += right[np.hypot(*camera.to_ground(found).T) <= reach].tolist()
    return series

"""Scoring lanes with the official metrics, and `laneway eval bag`."""

import time
from collections.abc import Iterator

import numpy as np

from lane_perception import metrics
from lane_sim.roads.drives import road_drive
from lane_sim.vehicle import CAR_CAMERA
from lane_tools.bench.clips import FOUR_LANE_SEED, FPS
from lane_tools.bench.timing import SIZES, Bench, Figure, run_laneway
from lane_tools.recording.drives import road_frames
from lane_tools.recording.writers import write_bag

TUSIMPLE_ROWS = np.arange(160, 720, 10)


def run(bench: Bench) -> Iterator[Figure]:
    camera = CAR_CAMERA.resized(*SIZES["720p"])
    drive = road_drive(camera, FOUR_LANE_SEED, seconds=2, fps=1).frames()
    truth, found = ([points for _, points, _ in rendered.boundaries] for rendered in drive)
    times = bench.milliseconds(
        lambda: metrics.tusimple_scores(found, truth, TUSIMPLE_ROWS),
        lambda: metrics.hit_counts(found, truth, camera.size, "culane"),
        lambda: metrics.hit_counts(found, truth, camera.size, "curvelanes"),
    )
    for name, milliseconds in zip(("TuSimple", "CULane", "CurveLanes"), times, strict=True):
        yield Figure(f"{name} metric, a frame of {len(truth)} lanes", milliseconds, "ms")
    frames = 4 if bench.quick else 150
    recording = road_frames(camera, FOUR_LANE_SEED, frames, FPS, "clear", "centred")
    write_bag(recording, "bench", bench.scratch / "bag")
    began = time.perf_counter()
    run_laneway(bench.scratch, "eval", "bag", "bag", "--out", "report")
    yield Figure(
        "eval bag, 720p with truth, start-up and report included",
        frames / FPS / (time.perf_counter() - began),
        "× real",
    )

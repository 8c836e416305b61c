"""Compiles the pipeline's inner loops, so that a node's first real frames are not seconds late."""

import numpy as np

from lane_core.camera import Camera
from lane_core.motion import estimator
from lane_core.motion.estimate import Motion, Movement
from lane_core.vehicle import CAR
from lane_perception.box_decoding import ObjectBox
from lane_perception.detector import Sight
from lane_perception.result import NO_PATH
from lane_perception.surroundings import SurroundingsTracker

FRAMES, PERIOD_S = 4, 0.1


def compile_loops() -> None:
    """On a made-up road with one car."""
    estimator.compile_loops()
    camera = Camera.from_fov((320, 240), fov_deg=80, height=1.5)
    road = np.zeros((24, 32), np.float32)
    road[13:] = 1
    sight = Sight([], [ObjectBox("car", 0.9, (143.0, 120.0, 177.0, 148.0))], road)
    tracker = SurroundingsTracker(CAR)
    for _ in range(FRAMES):
        tracker.update(sight, camera.size, camera, Movement(Motion(valid=True)), NO_PATH, PERIOD_S)

"""Gives each frame its motion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lane_core.camera import Camera
from lane_core.motion.estimate import Motion, Movement
from lane_core.motion.odometer import VisualOdometer
from lane_core.pipeline import Frame


class MotionEstimator:
    """For one unbroken stream of frames."""

    def __init__(self) -> None:
        self._odometer: VisualOdometer | None = None

    def update(
        self, frame: Frame, camera: Camera | None, elapsed: float, road_users: Sequence[Sequence[float]] = ()
    ) -> Movement:
        """`camera` has the calibrated mount. `road_users` are pixel boxes around what may itself move."""
        seen = self._see(frame, camera, elapsed, road_users)
        if frame.odometry is None:
            return seen
        return replace(seen, motion=Motion(True, *frame.odometry, source="odometry"))

    def diagnostics(self) -> dict[str, str]:
        return {}

    def _see(
        self, frame: Frame, camera: Camera | None, elapsed: float, road_users: Sequence[Sequence[float]]
    ) -> Movement:
        if camera is None or frame.still:
            self._odometer = None
            problem = "a still shows no motion" if frame.still else "the camera's geometry is unknown"
            return Movement(Motion(problem=problem))
        if self._odometer is None or self._odometer.view.source != camera.intrinsics:
            self._odometer = VisualOdometer(camera)
        boxes = np.asarray(road_users, dtype=float).reshape(-1, 4)
        return self._odometer.update(frame.image, camera.mount, elapsed, boxes)

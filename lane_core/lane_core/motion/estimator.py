"""Gives each frame its motion."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from lane_core.camera import Camera
from lane_core.motion.dead_reckoning import DeadReckoning
from lane_core.motion.estimate import Motion, Movement, Odometry
from lane_core.pipeline import Frame

if TYPE_CHECKING:
    from lane_core.motion.odometer import VisualOdometer

HEIGHT_SAMPLES, FEWEST_HEIGHT_SAMPLES = 600, 20
SUREST_SPEED_SHARE = 0.06
"""Only a speed that the camera knows to within this is compared with the odometry's."""
HEIGHT_TOLERANCE = 0.08

NO_CAMERA = "the camera is unknown"
STILL = "a still shows no motion"
FIRST_FRAME = "the camera needs a second frame"


class MotionEstimator:
    """For one unbroken stream of frames."""

    def __init__(self) -> None:
        self._odometer: VisualOdometer | None = None
        self._path = DeadReckoning()
        self._seen = Motion(problem=FIRST_FRAME)
        self._source = "camera"
        self._heights: deque[float] = deque(maxlen=HEIGHT_SAMPLES)
        """Those at which the camera's speed would have been the odometry's."""
        self._given_height = 0.0

    def update(
        self,
        frame: Frame,
        camera: Camera | None,
        elapsed: float,
        road_users: Sequence[Sequence[float]] = (),
        second_opinion: Callable[[Motion], Motion] | None = None,
    ) -> Movement:
        """`camera` has the calibrated mount. `road_users` are pixel boxes around what may itself move.

        `second_opinion` gets the motion that the ground's texture shows, and returns it or a better one.
        """
        movement = self._see(frame, camera, elapsed, road_users)
        if second_opinion and (better := second_opinion(movement.motion)) != movement.motion:
            movement = Movement(better)
        self._seen = motion = movement.motion
        if frame.odometry is not None:
            motion = Motion(True, *frame.odometry, source="odometry")
            if camera:
                self._compare(frame.odometry, camera.mount.height)
        self._source = motion.source
        return replace(movement, motion=motion, visual_odometry=self._path.advance(self._seen, elapsed))

    def diagnostics(self) -> dict[str, str]:
        values = {
            "motion source": self._source,
            "visual odometry": "valid" if self._seen.valid else f"not valid: {self._seen.problem}",
        }
        if len(self._heights) >= FEWEST_HEIGHT_SAMPLES:
            height = median(self._heights)
            verdict = "agrees" if abs(height / self._given_height - 1) < HEIGHT_TOLERANCE else "disagrees"
            values["camera height"] = f"{self._given_height:.3g} m; odometry {verdict}, with {height:.3g} m"
        return values

    def _see(
        self, frame: Frame, camera: Camera | None, elapsed: float, road_users: Sequence[Sequence[float]]
    ) -> Movement:
        if camera is None or frame.still:
            self._odometer = None
            return Movement(Motion(problem=STILL if frame.still else NO_CAMERA))
        if self._odometer is None or self._odometer.view.source != camera.intrinsics:
            # Not at the top: importing Numba takes a third of a second, which stills need not wait for.
            from lane_core.motion.odometer import VisualOdometer

            self._odometer = VisualOdometer(camera, frame.image)
            return Movement(Motion(problem=FIRST_FRAME))
        boxes = np.asarray(road_users, dtype=float).reshape(-1, 4)
        return self._odometer.update(frame.image, camera.mount, elapsed, boxes)

    def _compare(self, odometry: Odometry, height: float) -> None:
        seen, self._given_height = self._seen, height
        if seen.valid and seen.speed_stddev < SUREST_SPEED_SHARE * abs(seen.speed):
            self._heights.append(height * odometry.speed / seen.speed)


def compile_loops() -> None:
    """On two tiny frames, so that a node's first real ones are not seconds late."""
    estimator, camera = MotionEstimator(), Camera.from_fov((64, 48), fov_deg=80, height=1.5)
    for _ in range(2):
        estimator.update(Frame(np.zeros((48, 64, 3), np.uint8)), camera, 0.1)

"""Gives each frame its motion."""

from collections.abc import Sequence

from lane_core.camera import Camera
from lane_core.motion.estimate import Motion, Movement
from lane_core.pipeline import Frame


class MotionEstimator:
    """For one unbroken stream of frames."""

    def update(
        self, frame: Frame, camera: Camera | None, elapsed: float, road_users: Sequence[Sequence[float]] = ()
    ) -> Movement:
        """`camera` has the calibrated mount. `road_users` are boxes in pixels, around what may move."""
        if frame.odometry is None:
            return Movement(Motion(problem="there is no odometry"))
        return Movement(Motion(True, *frame.odometry, source="odometry"))

    def diagnostics(self) -> dict[str, str]:
        return {}

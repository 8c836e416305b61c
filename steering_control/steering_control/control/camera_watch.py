"""Judges what the camera node says of its pictures."""

from lane_core.camera_health import CameraHealth

FROZEN_TRAVEL_M = 0.5
"""A simulator repeats its picture exactly while the vehicle stands, so only repeats under way count."""


class CameraWatch:
    def __init__(self, timeout: float) -> None:
        """`timeout` is how many seconds a picture may repeat."""
        self._timeout = timeout
        self._changed_at = self._seen_at = self._travel = 0.0

    def fault(self, health: CameraHealth, now: float, speed: float) -> str:
        """What is wrong with this frame, if anything. `speed` is the commanded one."""
        if health.repeated:
            self._travel += speed * (now - self._seen_at)
        else:
            self._changed_at, self._travel = now, 0.0
        self._seen_at = now
        if health.blank:
            return "the image is black or blank"
        if now - self._changed_at >= self._timeout and self._travel > FROZEN_TRAVEL_M:
            return "the image is frozen"
        return health.interruption

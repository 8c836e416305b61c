"""Judges what the camera node says of its pictures."""

import math

from lane_core.camera_health import CameraHealth

FROZEN_TRAVEL_M = 1.2
"""A standing vehicle's picture shows nothing new either, so only repeats under way count."""
RETRY_S = 10.0
"""After standing for this long it may be engaged again, since only driving can show that the camera works."""


class CameraWatch:
    def __init__(self, timeout: float, length_scale: float = 1.0) -> None:
        self.timeout = timeout
        """For how many seconds a picture may repeat."""
        self._frozen_travel = FROZEN_TRAVEL_M * length_scale
        self._changed_at = self._seen_at = self._moved_at = -math.inf
        self._travel = 0.0

    @property
    def is_suspect(self) -> bool:
        """Whether the vehicle has gone far enough that the picture should have changed."""
        return self._travel > self._frozen_travel

    def fault(self, health: CameraHealth, now: float, speed: float) -> str:
        """What is wrong with this frame, if anything."""
        if speed > 0:
            self._moved_at = now
        if health.repeated and now - min(self._moved_at, self._seen_at) < RETRY_S:
            self._travel += speed * (now - self._seen_at)
        else:
            self._changed_at, self._travel = now, 0.0
        self._seen_at = now
        if health.blank:
            return "the image is black or blank"
        if self.is_suspect and now - self._changed_at >= self.timeout:
            return "the image is frozen"
        return health.interruption

"""What a filter's residuals show: rough boxes, a manoeuvre, or boxes of something else."""

import math

SMOOTHEST, ROUGHEST, ROUGHNESS_MEMORY_S = 0.7, 4.0, 1.5
LASTING_ERRORS = 1.3
"""Jumps from frame to frame miss the part of a box's error that lasts. This is the whole over the rest."""
MANOEUVRE_SIGMAS, MANOEUVRE_MEMORY_S, LARGEST_STEP_SIGMAS = 2.0, 0.4, 2.5
LOST_SIZE, LOST_AFTER_S = 0.25, 0.35
"""A filter starts afresh when the logarithm of its box's size has been this far off for this long."""


class Scatter:
    def __init__(self) -> None:
        self.roughness = 1.0
        """How many times the usual noise its boxes have. Night, glare and a poor lens raise it."""
        self._trend = self._misfit_for = self._watched_for = 0.0
        self._earlier: tuple[bool, float] | None = None

    @property
    def manoeuvre(self) -> float:
        """From 0 to 1. What keeps growing faster than foreseen is braking, and its filter must be quick."""
        return min(max(abs(self._trend) - MANOEUVRE_SIGMAS, 0.0), 1.0)

    @property
    def is_lost(self) -> bool:
        return self._misfit_for > LOST_AFTER_S

    def see_size(self, residual: float, stddev: float, is_height: bool, elapsed: float) -> None:
        """`stddev` already allows for the roughness so far."""
        self._misfit_for = self._misfit_for + elapsed if abs(residual) > max(LOST_SIZE, stddev) else 0.0
        earlier, self._earlier = self._earlier, (is_height, residual)
        if earlier and earlier[0] == is_height:
            # A manoeuvre moves residuals steadily, so their jumps show the noise alone.
            jump = min(LASTING_ERRORS * abs(residual - earlier[1]) / math.sqrt(2) / stddev, ROUGHEST)
            self._watched_for = min(self._watched_for + elapsed, ROUGHNESS_MEMORY_S)
            gain = elapsed / (self._watched_for + 2 * elapsed)
            self.roughness *= math.sqrt(1 + gain * (jump**2 - 1))
            self.roughness = min(max(self.roughness, SMOOTHEST), ROUGHEST)

    def see_rate_change(self, sigmas: float, elapsed: float) -> None:
        kept = math.exp(-elapsed / MANOEUVRE_MEMORY_S)
        step = min(max(sigmas, -LARGEST_STEP_SIGMAS), LARGEST_STEP_SIGMAS)
        self._trend = kept * self._trend + math.sqrt(1 - kept**2) * step

"""How well a simulated vehicle kept to its route, from the simulator's own pose."""

import math

import numpy as np

from lane_core.pipeline import Fields

MOVING_SPEED, STANDING_SPEED = 0.05, 0.025
START_DEADLINE_S = 120.0
MOVING_OFF_S = 5.0
"""How long a vehicle may go on standing once its way is clear."""


class DriveReport:
    """Counts from the first motion. It ends at a departure, a contact, a needless stop or the duration."""

    def __init__(self, duration: float, tolerance: float) -> None:
        self._duration, self._tolerance = duration, tolerance
        self._first_time: float | None = None
        self._samples: list[tuple[float, float, float]] = []
        self._least_gap, self._held_up_at, self._stops = math.inf, -math.inf, 0
        self.outcome = ""
        """Empty while the drive goes on."""

    def add(
        self, time: float, offset: float, speed: float, gap: float = math.inf, held_up: bool = False
    ) -> None:
        """`gap` is to the nearest road user. `held_up` says that one is close ahead, in the way."""
        if self._first_time is None:
            self._first_time = time
        if not self._samples and speed < MOVING_SPEED:
            self.outcome = "never moved" if time - self._first_time > START_DEADLINE_S else ""
            return
        stands = speed < STANDING_SPEED
        self._stops += stands and self._samples[-1][2] >= STANDING_SPEED
        self._samples.append((time, abs(offset), speed))
        self._least_gap = min(self._least_gap, gap)
        if held_up:
            self._held_up_at = time
        if gap <= 0:
            self.outcome = "made contact"
        elif abs(offset) > self._tolerance:
            self.outcome = "departed"
        elif stands and time - self._held_up_at > MOVING_OFF_S:
            self.outcome = "stopped"
        elif time - self._samples[0][0] >= self._duration:
            self.outcome = "completed"

    def summary(self) -> Fields:
        times, errors, speeds = np.array(self._samples or [(0.0, 0.0, 0.0)]).T
        figures = {
            "seconds": times[-1] - times[0],
            "metres": np.sum(np.diff(times) * speeds[1:]),
            "cross_track_rms": np.sqrt(np.mean(errors**2)),
            "cross_track_p95": np.percentile(errors, 95),
            "cross_track_max": errors.max(),
            "departure_offset": self._tolerance,
        }
        return {
            "outcome": self.outcome,
            **{name: round(float(value), 3) for name, value in figures.items()},
            "stops": self._stops,
            "least_gap": round(self._least_gap, 3) if math.isfinite(self._least_gap) else None,
        }

"""How well a simulated vehicle kept to its route, from the simulator's own pose."""

import numpy as np

from lane_core.pipeline import Fields

MOVING_SPEED = 0.05
START_DEADLINE_S = 120.0


class DriveReport:
    """Counts from the first motion, and ends at a departure, at a stop or after `duration` seconds."""

    def __init__(self, duration: float, tolerance: float) -> None:
        self._duration, self._tolerance = duration, tolerance
        self._first_time: float | None = None
        self._samples: list[tuple[float, float, float]] = []
        self.outcome = ""
        """Empty while the drive goes on."""

    def add(self, time: float, offset: float, speed: float) -> None:
        if self._first_time is None:
            self._first_time = time
        if not self._samples and speed < MOVING_SPEED:
            self.outcome = "never moved" if time - self._first_time > START_DEADLINE_S else ""
            return
        self._samples.append((time, abs(offset), speed))
        if abs(offset) > self._tolerance:
            self.outcome = "departed"
        elif speed < MOVING_SPEED / 2:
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
        return {"outcome": self.outcome, **{name: round(float(value), 3) for name, value in figures.items()}}

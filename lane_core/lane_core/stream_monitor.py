"""Watches a live camera's stamps: the time to give each frame, and the stream's rate, drops and latency."""

import math
import statistics
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

WINDOW_FRAMES = 30
SILENCE_S = 1.0
"""A longer gap is a camera that stopped, not frames that were dropped."""
MAX_LATENCY_S = 60.0
"""Beyond this the stamps are from another clock, as when a bag plays without simulated time."""


class StreamMonitor:
    """All times are in seconds. Arrivals are on a steady clock; stamps are whatever the camera sent."""

    def __init__(self, started: float) -> None:
        self.frames = 0
        self.dropped = 0
        self.last_arrival = started
        self.time = 0.0
        """The latest frame's stamp, made to advance when the camera's own does not."""
        self.is_stuck = False
        """Whether the latest stamp was zero or the same as the one before."""
        self._stamps: deque[float] = deque(maxlen=WINDOW_FRAMES)
        self._info_stamps: deque[float] = deque(maxlen=WINDOW_FRAMES)
        self._arrivals: deque[float] = deque(maxlen=WINDOW_FRAMES)
        self._work: deque[float] = deque(maxlen=WINDOW_FRAMES)
        self._latencies: deque[float] = deque(maxlen=WINDOW_FRAMES)

    def arrived(self, stamp: float, arrival: float) -> bool:
        """Note a frame. Returns whether time went backward, which makes it unrelated to those before."""
        went_backward = False
        previous = self._stamps[-1] if self._stamps else None
        self.is_stuck = stamp in (0, previous)
        if self.is_stuck:
            self.time += arrival - self.last_arrival
        else:
            # After repeated stamps, `time` may be a little ahead of the camera's.
            went_backward = stamp < max(previous or -math.inf, self.time - SILENCE_S)
            self.time = stamp if went_backward else max(stamp, self.time)
            self._stamps.append(stamp)
            if previous is not None and 0 < stamp - previous < SILENCE_S:
                self.dropped += max(0, round((stamp - previous) / self._camera_period()) - 1)
        if arrival - self.last_arrival > SILENCE_S:
            self._arrivals.clear()
        self._arrivals.append(arrival)
        self.last_arrival = arrival
        self.frames += 1
        return went_backward

    def info_arrived(self, stamp: float) -> None:
        """CameraInfo is too small to be dropped, so it shows the camera's rate when images cannot."""
        self._info_stamps.append(stamp)

    def answered(self, work: float, latency: float) -> None:
        self._work.append(work)
        self._latencies.append(latency)

    def is_silent(self, now: float) -> bool:
        return now - self.last_arrival > SILENCE_S

    def values(self, now: float) -> dict[str, str]:
        rate = 0.0 if self.is_silent(now) else 1 / _typical_interval(self._arrivals)
        values = {"rate (Hz)": f"{rate:.1f}", "frames": str(self.frames), "dropped": str(self.dropped)}
        if self._work:
            latency = statistics.median(self._latencies)
            values["pipeline (ms)"] = f"{statistics.median(self._work) * 1e3:.1f}"
            values["latency (ms)"] = (
                f"{latency * 1e3:.1f}" if 0 <= latency < MAX_LATENCY_S else "stamps are from another clock"
            )
        return values

    def _camera_period(self) -> float:
        return min(_typical_interval(self._stamps), _typical_interval(self._info_stamps))


def _typical_interval(times: Iterable[float]) -> float:
    intervals = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    return statistics.median_low(intervals) if intervals else math.inf

"""Whether one of the envelope's inputs is alive and in order. Each has its own stamps."""

import math
from collections import deque
from statistics import median_low

ROUNDING_S = 1e-6
"""Simulated clocks land exactly on a timeout, where rounding must not decide."""
TIMEOUT_PERIODS = 2.8
"""A slow camera may drop one frame, and be late with the next."""
LONGEST_PERIOD_S = 0.2
"""A camera that slows down further earns no more patience."""
PERIODS_KEPT, FEWEST_PERIODS = 15, 3


class WatchedInput:
    """Times are seconds on the camera's clock."""

    def __init__(self, name: str, timeout: float, max_age: float) -> None:
        self._name, self._least_timeout, self._max_age = name, timeout, max_age
        self.timeout = timeout
        """Seconds for which a problem is ridden out: longer than the one given if frames come slowly."""
        self._periods: deque[float] = deque(maxlen=PERIODS_KEPT)
        self._stamp = 0.0
        self._good_at = -math.inf
        self._problem = f"no {name} has arrived"

    def accept(self, stamp: float, now: float, problem: str = "") -> bool:
        """Whether to use a message. One that has a `problem` is ridden out, like a dropped frame."""
        previous, self._stamp = self._stamp, stamp
        if stamp < previous:
            self.fail(f"the {self._name}'s stamps ran backward")
        elif stamp == previous:
            self._problem = f"the {self._name}'s stamps do not advance"
        elif abs(now - stamp) > self._max_age:
            self._problem = (
                f"the {self._name} is stamped {now - stamp:.2f} s behind the clock "
                "(see use_sim_time and max_age)"
            )
        else:
            self._problem = problem
            self._follow_rate(stamp - previous)
        if not self._problem:
            self._good_at = now
        return not self._problem

    def fail(self, problem: str) -> None:
        """For a fault that must not be ridden out."""
        self._problem, self._good_at = problem, -math.inf

    def has_failed(self, now: float) -> bool:
        return now - self._good_at > self.timeout + ROUNDING_S

    def problem(self, now: float) -> str:
        """What is wrong with it now, even if that is still being ridden out; empty if nothing is."""
        return self._problem or (f"the {self._name} has stopped" if self.has_failed(now) else "")

    def _follow_rate(self, period: float) -> None:
        self._periods.append(min(period, LONGEST_PERIOD_S))
        if len(self._periods) >= FEWEST_PERIODS:
            self.timeout = max(self._least_timeout, TIMEOUT_PERIODS * median_low(self._periods))

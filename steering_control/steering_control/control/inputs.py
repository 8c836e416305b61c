"""Whether one of the envelope's inputs is alive and in order. Each has its own stamps."""

import math

ROUNDING_S = 1e-6
"""Simulated clocks land exactly on a timeout, where rounding must not decide."""


class WatchedInput:
    """Times are seconds on the camera's clock."""

    def __init__(self, name: str, timeout: float, max_age: float) -> None:
        self._name, self._timeout, self._max_age = name, timeout, max_age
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
        if not self._problem:
            self._good_at = now
        return not self._problem

    def fail(self, problem: str) -> None:
        """For a fault that must not be ridden out."""
        self._problem, self._good_at = problem, -math.inf

    def has_failed(self, now: float) -> bool:
        return now - self._good_at > self._timeout + ROUNDING_S

    def problem(self, now: float) -> str:
        """What is wrong with it now, even if that is still being ridden out; empty if nothing is."""
        return self._problem or (f"the {self._name} has stopped" if self.has_failed(now) else "")

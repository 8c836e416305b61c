"""The safety envelope, which every source passes: when the vehicle may move, and within what limits."""

import math

from pydantic import Field

from lane_core.settings import Settings
from steering_control.control.command import Command
from steering_control.control.demand import Demand
from steering_control.control.limits import Limits, limited


class EnvelopeSettings(Settings):
    wheelbase: float = Field(2.7, gt=0, le=50, description="From the rear axle to the front one, m")
    limits: Limits = Limits()
    input_timeout: float = Field(0.2, gt=0, le=10, description="Stop after this long without good input, s")
    max_age: float = Field(0.5, gt=0, description="Input stamped this far from the clock is not used, s")


class Envelope:
    """Starts disengaged, and only `engage` ever engages it. Times are seconds on the camera's clock."""

    def __init__(self, settings: EnvelopeSettings | None = None) -> None:
        self.settings = settings or EnvelopeSettings()
        self.engaged = False
        self.reason = "not engaged yet"
        """Why it is disengaged: the first cause stays until it is engaged again."""
        self.output = Demand(0.0, 0.0)
        self._demand = self.output
        self._stamp = 0.0
        self._good_at = self._commanded_at = -math.inf
        self._input_problem = "no input has arrived"
        self._camera_fault = ""

    def offer(self, demand: Demand | None, stamp: float, now: float) -> None:
        """The source's answer to the frame with this stamp; None if it found no lane."""
        self._watch(now)
        previous, self._stamp = self._stamp, stamp
        if stamp < previous:
            self._refuse("the input's stamps ran backward")
        elif demand is not None and not all(map(math.isfinite, demand)):
            self._refuse("the input is not a finite number")
        # The rest are ridden out for `input_timeout`, like a dropped frame.
        elif stamp == previous:
            self._input_problem = "the input's stamps do not advance"
        elif abs(now - stamp) > self.settings.max_age:
            self._input_problem = (
                f"the input is stamped {now - stamp:.2f} s behind the clock (see use_sim_time and max_age)"
            )
        elif demand is None:
            self._input_problem = "the lane is lost"
        else:
            self._demand, self._good_at, self._input_problem = demand, now, ""

    def report_camera(self, fault: str) -> None:
        """A fault stops the vehicle and bars engaging until an empty one is reported."""
        self._camera_fault = fault
        if fault:
            self.disengage(fault)

    def obstacle(self, now: float) -> str:
        """Why it cannot be engaged now; empty if it can."""
        stale = "the input has stopped" if self._is_stale(now) else ""
        return self._camera_fault or self._input_problem or stale

    def engage(self, now: float) -> str:
        """Returns the reason for refusing; empty once engaged."""
        self._watch(now)
        if not self.engaged:
            if refusal := self.obstacle(now):
                return refusal
            self.engaged, self.reason, self._commanded_at = True, "", now
        return ""

    def disengage(self, reason: str) -> None:
        """The wheels keep their angle, so that the vehicle brakes along its bend."""
        if self.engaged:
            self.engaged, self.reason, self.output = False, reason, self.output._replace(speed=0.0)

    def command(self, now: float) -> Command:
        self._watch(now)
        limits, wheelbase = self.settings.limits, self.settings.wheelbase
        if self.engaged:
            self.output = limited(self._demand, self.output, now - self._commanded_at, limits, wheelbase)
        self._commanded_at = now
        angle, speed = self.output
        acceleration = limits.acceleration if self.engaged and self._demand.speed > speed else limits.braking
        curvature = math.tan(angle) / wheelbase
        return Command(angle, speed, curvature, acceleration, self.engaged, reason=self.reason)

    def _watch(self, now: float) -> None:
        if now < self._commanded_at:
            self._commanded_at = now
            self._refuse("the clock ran backward")
        elif self._is_stale(now):
            self.disengage(self.obstacle(now))

    def _is_stale(self, now: float) -> bool:
        # Simulated clocks land exactly on the timeout, where rounding must not decide.
        return now - self._good_at > self.settings.input_timeout + 1e-6

    def _refuse(self, problem: str) -> None:
        self._input_problem, self._good_at = problem, -math.inf
        self.disengage(problem)

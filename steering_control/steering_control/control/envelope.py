"""The safety envelope, which every source passes: when the vehicle may move, and within what limits."""

import math

from pydantic import Field

from lane_core.vehicle import VehicleSettings
from steering_control.control.command import Command
from steering_control.control.demand import Demand
from steering_control.control.inputs import WatchedInput
from steering_control.control.limits import Limits, limited


class EnvelopeSettings(VehicleSettings):
    limits: Limits = Limits()
    input_timeout: float = Field(0.2, gt=0, le=10, description="Stop after this long without good input, s")
    max_age: float = Field(0.5, gt=0, description="Input stamped this far from the clock is not used, s")

    def limits_in_force(self) -> str:
        limits = ", ".join(f"{name} {value:g}" for name, value in self.limits)
        return f"wheelbase {self.wheelbase:g} m and the limits: {limits}"


class Envelope:
    """Starts disengaged, and only `engage` ever engages it. Times are seconds on the camera's clock."""

    def __init__(self, settings: EnvelopeSettings | None = None) -> None:
        self.settings = settings or EnvelopeSettings()
        self.engaged = False
        self.reason = "not engaged yet"
        """Why it is disengaged: the first cause stays until it is engaged again."""
        self.output = Demand(0.0, 0.0)
        self._demand = self.output
        self._commanded_at = -math.inf
        self._inputs: dict[str, WatchedInput] = {}
        self._steering = self.watch("input")

    def watch(self, name: str) -> WatchedInput:
        """The input of this name. From the first call on, the vehicle moves only while it is in order."""
        if name not in self._inputs:
            self._inputs[name] = WatchedInput(name, self.settings.input_timeout, self.settings.max_age)
        return self._inputs[name]

    def offer(self, demand: Demand | None, stamp: float, now: float) -> None:
        """The source's answer to the frame with this stamp; None if it found no lane."""
        self._check(now)
        if demand is None:
            self._steering.accept(stamp, now, "the lane is lost")
        elif not all(map(math.isfinite, demand)):
            self._steering.fail("the input is not a finite number")
        elif self._steering.accept(stamp, now):
            self._demand = demand
        self._check(now)

    def report_camera(self, fault: str, stamp: float, now: float) -> None:
        """A fault stops the vehicle and bars engaging until an empty one is reported."""
        camera = self.watch("camera")
        camera.accept(stamp, now)
        if fault:
            camera.fail(fault)
            self.disengage(fault)

    def reason_not_to_engage(self, now: float) -> str:
        """Empty if there is none."""
        problems = (watched.problem(now) for watched in self._inputs.values())
        return next(filter(None, problems), "")

    def engage(self, now: float) -> str:
        """Returns the reason for refusing; empty once engaged."""
        self._check(now)
        if not self.engaged:
            if refusal := self.reason_not_to_engage(now):
                return refusal
            self.engaged, self.reason, self._commanded_at = True, "", now
        return ""

    def disengage(self, reason: str) -> None:
        """The wheels keep their angle, so that the vehicle brakes along its bend."""
        if self.engaged:
            self.engaged, self.reason, self.output = False, reason, self.output._replace(speed=0.0)

    def command(self, now: float) -> Command:
        self._check(now)
        limits, wheelbase = self.settings.limits, self.settings.wheelbase
        if self.engaged:
            self.output = limited(self._demand, self.output, now - self._commanded_at, limits, wheelbase)
        self._commanded_at = now
        angle, speed = self.output
        acceleration = limits.acceleration if self.engaged and self._demand.speed > speed else limits.braking
        curvature = self.settings.curvature(angle)
        return Command(angle, speed, curvature, acceleration, self.engaged, reason=self.reason)

    def _check(self, now: float) -> None:
        if now < self._commanded_at:
            self._commanded_at = now
            self._steering.fail("the clock ran backward")
        for watched in self._inputs.values():
            if watched.has_failed(now):
                self.disengage(watched.problem(now))

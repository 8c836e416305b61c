"""The safety envelope, which every source passes: when the vehicle may move, and within what limits."""

import math

from pydantic import Field

from lane_core.vehicle import VehicleSettings
from steering_control.control.command import Command
from steering_control.control.demand import Demand
from steering_control.control.inputs import WatchedInput
from steering_control.control.limits import UNRESTRAINED, Limits, Restraint, clamp, grip_angle, limited

LANE_LOST = "the lane is lost"
NOT_FINITE = "the input is not a finite number"


class EnvelopeSettings(VehicleSettings):
    limits: Limits = Limits()
    input_timeout: float = Field(
        0.2, gt=0, le=10, description="Stop after this long without good input, s; more for a slow camera"
    )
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
        self._braking = self.settings.limits.braking
        self._commanded_at = -math.inf
        self._vetoes: dict[str, str] = {}
        self._inputs: dict[str, WatchedInput] = {}
        self._steering = self.watch("input")

    def watch(self, name: str) -> WatchedInput:
        """The input of this name. From the first call on, the vehicle moves only while it is in order."""
        if name not in self._inputs:
            self._inputs[name] = WatchedInput(name, self.settings.input_timeout, self.settings.max_age)
        return self._inputs[name]

    @property
    def watched(self) -> list[str]:
        return list(self._inputs)

    def offer(self, demand: Demand | None, stamp: float, now: float, why_none: str = LANE_LOST) -> None:
        """The source's answer to the frame with this stamp; None if it has none."""
        self._stop_if_an_input_failed(now)
        if demand is None:
            self._steering.accept(stamp, now, why_none)
        elif not all(map(math.isfinite, demand)):
            self._steering.fail(NOT_FINITE)
        elif self._steering.accept(stamp, now):
            self._demand = demand
        self._stop_if_an_input_failed(now)

    def redirect(self, steering_angle: float) -> None:
        """Steer this instead, until the next good offer."""
        self._demand = self._demand._replace(steering_angle=steering_angle)

    def report_camera(self, fault: str, stamp: float, now: float) -> None:
        """A fault stops the vehicle and bars engaging until an empty one is reported."""
        camera = self.watch("camera")
        camera.accept(stamp, now)
        if fault:
            camera.fail(fault)
            self.disengage(fault)

    def veto(self, who: str, reason: str) -> None:
        """Stops the vehicle, and bars engaging until the same party gives an empty reason."""
        self._vetoes[who] = reason
        if reason:
            self.disengage(reason)

    def reason_not_to_engage(self, now: float) -> str:
        """Empty if there is none."""
        problems = [*self._vetoes.values(), *(watched.problem(now) for watched in self._inputs.values())]
        return next(filter(None, problems), "")

    def engage(self, now: float, rolling: Demand | None = None) -> str:
        """Returns the reason for refusing; empty once engaged. `rolling` is what the vehicle does now."""
        self._stop_if_an_input_failed(now)
        if not self.engaged:
            if refusal := self.reason_not_to_engage(now):
                return refusal
            self.engaged, self.reason, self._commanded_at = True, "", now
            if rolling:
                speed = min(rolling.speed, self.settings.limits.speed)
                grip = grip_angle(speed, self.settings.limits, self.settings.wheelbase)
                self.output = Demand(clamp(rolling.steering_angle, -grip, grip), speed)
        return ""

    def disengage(self, reason: str) -> None:
        """The wheels keep their angle, so that the vehicle brakes along its bend."""
        if self.engaged:
            self.engaged, self.reason, self.output = False, reason, self.output._replace(speed=0.0)

    def command(self, now: float, restraint: Restraint = UNRESTRAINED) -> Command:
        self._stop_if_an_input_failed(now)
        limits, wheelbase, earlier = self.settings.limits, self.settings.wheelbase, self.output
        if self.engaged:
            duration = now - self._commanded_at
            self.output = limited(self._demand, earlier, duration, limits, wheelbase, restraint)
            # Kept after a stop, which must not ease an emergency's braking.
            self._braking = clamp(-restraint.acceleration, limits.braking, limits.hardest_braking)
        self._commanded_at = now
        angle, speed = self.output
        may_speed_up = min(self._demand.speed, restraint.speed) > speed and restraint.acceleration > 0
        acceleration = limits.acceleration if self.engaged and may_speed_up else self._braking
        curvature = self.settings.curvature(angle)
        return Command(angle, speed, curvature, acceleration, self.engaged, reason=self.reason)

    def _stop_if_an_input_failed(self, now: float) -> None:
        if now < self._commanded_at:
            self._commanded_at = now
            self._steering.fail("the clock ran backward")
        for watched in self._inputs.values():
            if watched.has_failed(now):
                self.disengage(watched.problem(now))

"""The last check before the vehicle. It lives in its own process, since a dead one cannot send a stop."""

import math
import secrets

from pydantic import Field

from lane_core.vehicle import VehicleSettings
from steering_control.control.command import Command
from steering_control.control.limits import CommandLimits

ROUNDING = 1.001
"""Messages hold single precision, and a command may lie exactly on a limit."""
HARDEST_BRAKING_M_S2 = 10.0


class GateSettings(VehicleSettings):
    limits: CommandLimits = CommandLimits()
    timeout: float = Field(0.2, gt=0, le=60, description="Stop after this long without a command, s")
    braking: float = Field(4.0, gt=0, le=10, description="Deceleration of a stop, m/s²")
    ramp_stop: bool = Field(
        False,
        description="Lower the speed gradually in a stop, for a vehicle with no braking limit of its own",
    )


class Gate:
    """Passes only commands that carry its token and keep to its limits. Closing draws a new token.

    So an engagement cannot outlive a stop or a restart of either side, and a recorded one cannot be replayed.
    Times are seconds on a steady clock.
    """

    def __init__(self, settings: GateSettings | None = None) -> None:
        self.settings = settings or GateSettings()
        self.open = self.used = False
        self.token, self.reason = _new_token(), "not engaged yet"
        self._last = Command()
        self._passed_at = self._closed_at = -math.inf

    def offer(self, command: Command, now: float) -> None:
        self._watch(now)
        numbers = (command.steering_angle, command.speed, command.curvature, command.acceleration)
        if not command.engaged:
            self.close(command.reason or "disengaged", now)
        elif command.gate_token != self.token:
            self.close("a command came from another engagement", now)
        elif not all(map(math.isfinite, numbers)) or command.speed < 0:
            self.close("a command was not a finite, forward one", now)
        elif broken := self._broken_limit(command):
            self.close("", now)
            # Also if it never opened: a new token ends the engagement, and the reason reaches the driver.
            self.used, self.token = True, _new_token()
            self.reason = f"a command was beyond the gate's {broken}"
        else:
            self.open = self.used = True
            self.reason, self._last, self._passed_at = "", command, now

    def close(self, reason: str, now: float) -> None:
        if self.open:
            self.open, self.token, self.reason, self._closed_at = False, _new_token(), reason, now

    def command(self, now: float) -> Command:
        """The last command while open; otherwise a stop along its bend."""
        self._watch(now)
        if self.open:
            return self._last
        braking = max(self.settings.braking, self._last.acceleration)  # An emergency's braking goes on.
        ramp = max(0.0, self._last.speed - braking * (now - self._closed_at))
        speed = ramp if self.settings.ramp_stop else 0.0
        return self._last._replace(speed=speed, acceleration=braking, engaged=False, reason=self.reason)

    def _broken_limit(self, command: Command) -> str:
        limits = self.settings.limits
        # A Twist steers by the curvature, and the other outputs by the angle.
        angle = max(abs(command.steering_angle), self.settings.steering_angle(abs(command.curvature)))
        values_and_limits = {
            "limits.speed": (command.speed, limits.speed),
            "limits.steering_angle": (angle, limits.steering_angle),
            "limits.lateral_acceleration": (
                command.speed * command.speed * self.settings.curvature(angle),
                limits.lateral_acceleration,
            ),
            "hardest braking": (abs(command.acceleration), HARDEST_BRAKING_M_S2),
        }
        return next(
            (name for name, (value, limit) in values_and_limits.items() if value > limit * ROUNDING), ""
        )

    def _watch(self, now: float) -> None:
        if now - self._passed_at > self.settings.timeout:
            self.close("the steering node fell silent", now)


def _new_token() -> int:
    """Never zero, which is what a command carries when it knows of no gate."""
    return secrets.randbits(63) + 1

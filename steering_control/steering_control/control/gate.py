"""The last check before the vehicle. It lives in its own process, since a dead one cannot send a stop."""

import math
import secrets

from pydantic import Field

from lane_core.settings import Settings
from steering_control.control.command import Command


class GateSettings(Settings):
    timeout: float = Field(0.2, gt=0, le=60, description="Stop after this long without a command, s")
    braking: float = Field(4.0, gt=0, le=10, description="Deceleration of a stop, m/s²")
    ramp_stop: bool = Field(
        False,
        description="Lower the speed gradually in a stop, for a vehicle with no braking limit of its own",
    )


class Gate:
    """Passes only commands that carry its token, and draws a new token whenever it closes.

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
        braking = self.settings.braking
        ramp = max(0.0, self._last.speed - braking * (now - self._closed_at))
        speed = ramp if self.settings.ramp_stop else 0.0
        return self._last._replace(speed=speed, acceleration=braking, engaged=False, reason=self.reason)

    def _watch(self, now: float) -> None:
        if now - self._passed_at > self.settings.timeout:
            self.close("the steering node fell silent", now)


def _new_token() -> int:
    """Never zero, which is what a command carries when it knows of no gate."""
    return secrets.randbits(63) + 1

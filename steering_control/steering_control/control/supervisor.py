"""The controller in a live system, where the clock and the gate can fail too."""

import math
from typing import NamedTuple

from pydantic import Field

from steering_control.control.command import Command
from steering_control.control.controller import Controller, ControllerSettings

SETTLING_S = 0.5
"""First frames are slow while models load. A start that they tripped at once would not be tried again."""


class SupervisorSettings(ControllerSettings):
    stall_timeout: float = Field(
        0.25, gt=0, le=60, description="Stop when simulated time or the gate halts for this long, real s"
    )
    start_engaged: bool = Field(
        False, description="For simulators: engage once, unasked, if nothing has driven through the gate yet"
    )


class GateReport(NamedTuple):
    """The last lane_msgs/GateState, and when it came on the steady clock."""

    token: int
    used: bool
    reason: str
    heard_at: float


class Supervisor:
    """`now` is on the camera's clock, which may be simulated; `steady` is real seconds."""

    def __init__(self, settings: SupervisorSettings) -> None:
        self.settings = settings
        self.controller = Controller(settings)
        self.envelope = self.controller.envelope
        self.gate: GateReport | None = None
        self._awaiting_start = settings.start_engaged
        self._ready_since = math.inf
        self._token = 0
        self._clock = self._clock_moved_at = -math.inf

    def hear_stop(self, stop: bool) -> None:
        """The driver's brake, or another system's veto. Releasing it starts nothing."""
        self._awaiting_start &= not stop
        self.envelope.veto("stop", "the stop input is set" if stop else "")

    def hear_gate(self, report: GateReport) -> None:
        self.gate = report
        if report.token != self._token:
            self.envelope.disengage(
                f"the gate closed: {report.reason}" if report.used else "the gate restarted"
            )

    def engage(self, now: float, steady: float) -> str:
        """Returns the reason for refusing; empty once engaged. It needs no gate, but then moves nothing."""
        if refusal := self._stall(now, steady) or self.controller.engage(now):
            return refusal
        self._awaiting_start, self._token = False, self.gate.token if self.gate else 0
        return ""

    def disengage(self, reason: str) -> None:
        self._awaiting_start = False
        self.envelope.disengage(reason)

    def reason_not_to_engage(self, now: float, steady: float) -> str:
        """Empty if there is none."""
        return self._stall(now, steady) or self.controller.reason_not_to_engage(now)

    def command(self, now: float, steady: float) -> Command:
        if stall := self._stall(now, steady):
            self.envelope.disengage(stall)
        if self._awaiting_start:
            self._start_when_settled(now, steady)
        return self.controller.command(now)._replace(gate_token=self._token)

    def _start_when_settled(self, now: float, steady: float) -> None:
        if self.gate and self.gate.used:
            self._awaiting_start = False
        elif self.gate is None or self.reason_not_to_engage(now, steady):
            self._ready_since = math.inf
        else:
            self._ready_since = min(self._ready_since, now)
            if now - self._ready_since >= SETTLING_S:
                self.engage(now, steady)

    def _stall(self, now: float, steady: float) -> str:
        if now != self._clock:
            self._clock, self._clock_moved_at = now, steady
        if steady - self._clock_moved_at > self.settings.stall_timeout:
            return "the clock has stopped"
        if self.gate and steady - self.gate.heard_at > self.settings.stall_timeout:
            return "the gate fell silent"
        return ""

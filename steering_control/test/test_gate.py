"""The gate, and the supervisor's side of their agreement."""

import itertools
import math

import numpy as np
import pytest

from steering_control.control.command import COMMAND_PERIOD_S, Command
from steering_control.control.demand import Demand
from steering_control.control.gate import Gate, GateSettings
from steering_control.control.supervisor import GateReport, Supervisor, SupervisorSettings


def go(gate, **changes):
    return Command(0.1, 8.0, 0.037, 2.0, True, gate.token)._replace(**changes)


def test_a_silent_steering_node_is_stopped_along_its_bend_within_300_ms():
    gate = Gate()
    command = go(gate)
    gate.offer(command, 10)
    assert gate.command(10.15) == command
    stop = gate.command(10.25 - COMMAND_PERIOD_S)
    assert (stop.engaged, stop.speed, stop.steering_angle, stop.acceleration) == (False, 0, 0.1, 4)


def test_an_engagement_does_not_outlive_a_gap():
    gate = Gate()
    command = go(gate)
    gate.offer(command, 10)
    gate.offer(command, 11)
    assert gate.command(11).speed == 0
    gate.offer(go(gate), 11)
    assert gate.command(11).speed == 8


@pytest.mark.parametrize(
    "changes",
    [
        {"engaged": False},
        {"gate_token": 0},
        {"speed": -1.0},
        {"speed": 500.0, "steering_angle": 0.0, "curvature": 0.0},
        {"speed": 0.1, "steering_angle": -3.0},
        {"speed": 0.1, "curvature": 300.0},
        {"speed": 14.0},
        {"acceleration": 50.0},
        *({name: math.nan} for name in ("steering_angle", "speed", "curvature", "acceleration")),
    ],
)
def test_a_bad_command_neither_opens_the_gate_nor_passes(changes):
    gate = Gate()
    gate.offer(go(gate, **changes), 10)
    assert not gate.open
    gate.offer(go(gate), 10)
    gate.offer(go(gate, **changes), 10.01)
    assert gate.command(10.01)[:3] == (0.1, 0, 0.037)


def test_it_says_which_limit_was_broken_and_ends_the_engagement():
    gate = Gate()
    command = go(gate, speed=500.0)
    gate.offer(command, 10)
    assert gate.reason == "a command was beyond the gate's limits.speed"
    assert gate.token != command.gate_token


def test_a_refused_command_does_not_begin_an_old_ramp_again():
    gate = Gate(GateSettings(ramp_stop=True))
    gate.offer(go(gate), 10)
    gate.close("test", 10)
    gate.offer(go(gate, speed=500.0), 20)
    assert gate.command(20).speed == 0


def test_a_command_on_its_limits_passes_in_single_precision():
    gate, speed = Gate(), math.sqrt(3.5 * 2.7 / math.tan(0.5))
    numbers = np.float32([0.5, speed, math.tan(0.5) / 2.7]).tolist()
    gate.offer(Command(*numbers, 8.0, True, gate.token), 10)
    assert gate.open


def test_a_stop_does_not_ease_emergency_braking():
    gate = Gate()
    gate.offer(go(gate, acceleration=8.0), 10)
    assert gate.command(11).acceleration == 8


def test_a_ramped_stop_slows_at_the_braking_rate():
    gate = Gate(GateSettings(ramp_stop=True))
    assert gate.command(9).speed == 0
    gate.offer(go(gate), 10)
    gate.close("test", 10)
    assert [gate.command(now).speed for now in (10, 11, 12, 13)] == [8, 4, 0, 0]


class Pair:
    """A supervisor with good input and a gate, joined as their nodes are. Either may be None: dead."""

    def __init__(self, start_engaged=False):
        self.supervisor = Supervisor(SupervisorSettings(start_engaged=start_engaged))
        self.gate, self.now = Gate(), 100.0

    def run(self, seconds=1.0):
        """Returns the speed that the vehicle is told at the end."""
        for _ in range(round(seconds / COMMAND_PERIOD_S)):
            now = self.now = self.now + COMMAND_PERIOD_S
            supervisor, gate = self.supervisor, self.gate
            if supervisor:
                supervisor.envelope.offer(Demand(0, 5), now, now)
                command = supervisor.command(now, now)
            if supervisor and gate:
                gate.offer(command, now)
                supervisor.hear_gate(GateReport(gate.token, gate.used, gate.reason, now))
        return self.gate.command(now).speed if self.gate else None

    def engage(self):
        return self.supervisor.engage(self.now, self.now)


def test_only_a_simulator_starts_engaged():
    assert Pair().run() == 0
    assert Pair(start_engaged=True).run() > 0


def test_a_slow_first_frame_does_not_use_up_the_start():
    pair = Pair(start_engaged=True)
    pair.run(0.1)
    pair.now += 0.4
    assert pair.run() > 0


@pytest.mark.parametrize("dead_for", [COMMAND_PERIOD_S, 1.0])
@pytest.mark.parametrize("side", ["supervisor", "gate"])
def test_after_either_restarts_the_vehicle_waits_to_be_engaged(side, dead_for):
    pair = Pair(start_engaged=True)
    assert pair.run() > 0
    setattr(pair, side, None)
    pair.run(dead_for)
    setattr(pair, side, getattr(Pair(start_engaged=True), side))
    assert pair.run() == 0
    assert not pair.supervisor.envelope.engaged
    assert pair.engage() == ""
    assert pair.run() > 0


def test_a_gate_that_starts_after_the_engagement_does_not_move_the_vehicle():
    pair = Pair()
    pair.gate = None
    pair.run()
    assert pair.engage() == ""
    pair.gate = Gate()
    assert pair.run() == 0


def test_disengaging_cancels_a_pending_start():
    pair = Pair(start_engaged=True)
    pair.supervisor.disengage("on request")
    assert pair.run() == 0


def test_the_stop_input_stops_at_once_and_its_release_starts_nothing():
    pair = Pair(start_engaged=True)
    pair.run()
    pair.supervisor.hear_stop(True)
    assert pair.run(COMMAND_PERIOD_S) == 0
    assert pair.engage() == "the stop input is set"
    pair.supervisor.hear_stop(False)
    assert pair.run() == 0
    assert pair.engage() == ""


def test_a_halted_clock_stops_the_vehicle():
    pair = Pair(start_engaged=True)
    pair.run()
    assert pair.supervisor.command(pair.now, pair.now + 0.26).reason == "the clock has stopped"


@pytest.mark.parametrize("fault", ["input stops", "steering node is killed"])
def test_a_stop_follows_within_240_ms_however_the_timers_are_phased(fault):
    """With the default timeouts, on a clock that counts milliseconds."""
    period, delays = round(1000 * COMMAND_PERIOD_S), []
    for phase in range(period):
        supervisor, gate = Supervisor(SupervisorSettings(start_engaged=True)), Gate()
        fails_at, last_sign = 2000, 0
        for tick in itertools.count(1):
            now = tick / 1000
            alive = tick <= fails_at or fault == "input stops"
            has_input = tick % 33 == 0 and tick <= fails_at
            if has_input:
                supervisor.envelope.offer(Demand(0, 5), now, now)
                last_sign = tick
            sends = alive and (has_input or tick % period == phase)
            if sends:
                gate.offer(supervisor.command(now, now), now)
                last_sign = last_sign if fault == "input stops" else tick
            if sends or tick % period == 0:
                speed = gate.command(now).speed
                supervisor.hear_gate(GateReport(gate.token, gate.used, gate.reason, now))
                if tick > fails_at and speed == 0:
                    break
        delays.append(tick - last_sign)
    assert 200 <= min(delays) <= max(delays) <= 240

"""Drives one stage on a simulated clock, with the default timeouts, and keeps the truth of it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from lane_core.arrays import Array
from lane_sim.expert import Expert
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.roads.tracks import START_STATION_M
from lane_sim.roads.traffic_truth import least_gap
from lane_sim.vehicle import SimulatedVehicle
from lane_tools.experiments.driving.perception import Heard
from lane_tools.experiments.driving.stage import ENGAGING_S, Stage
from steering_control.control.follower import FollowerSettings
from steering_control.control.gate import Gate
from steering_control.control.limits import Limits
from steering_control.control.supervisor import GateReport, Supervisor, SupervisorSettings

TICK_S = 0.05
"""A frame's results come one tick after it was taken."""
DROP_EVERY = 7
STUCK_ERROR_RAD = 0.01
PERSONS_LOOK_AHEAD_M = 10.0
ENGAGING_PATIENCE_S = 2.0
NEAR_M = 30.0
"""The gap is measured to road users within this distance along the road."""


class Perception(Protocol):
    def see(self, time: float, vehicle: SimulatedVehicle) -> Heard | None: ...


class Moment(NamedTuple):
    time: float
    distance: float
    offset: float
    speed: float
    cornering: float
    gap: float
    """To the nearest road user, in any direction."""
    told_speed: float


@dataclass
class Drive:
    """From the engagement on."""

    moments: list[Moment] = field(default_factory=list)
    stopped_at: float = math.inf
    """When the gate closed."""
    reason: str = ""

    def __getitem__(self, name: str) -> Array:
        return np.array([getattr(moment, name) for moment in self.moments])


def drive(stage: Stage, perception: Perception) -> Drive:
    """Until the stage's time is up, the vehicle has hit something, or it stands after a stop."""
    centre, record = stage.track.road.centre, Drive()
    start_speed = stage.speed if stage.start_speed is None else stage.start_speed
    vehicle = SimulatedVehicle(centre.pose_at(START_STATION_M), start_speed, chassis=stage.chassis)
    person, traffic = Expert(centre, PERSONS_LOOK_AHEAD_M), Traffic(centre, stage.users)
    supervisor, gate = Supervisor(_settings(stage)), Gate()
    ticks_per_frame, heard = round(stage.frame_period / TICK_S), None
    for tick in range(1, round(stage.seconds / TICK_S) + 1):
        now = round(tick * TICK_S, 6)
        fault = stage.fault_at(now)
        if heard:
            heard.tell(supervisor.controller, now)
        frame, ticks_late = divmod(tick, ticks_per_frame)
        is_dropped = fault == "dropped frames" and frame % DROP_EVERY == 0
        # Nothing engages it again, so frames after a stop would change nothing.
        is_needed = not (ticks_late or is_dropped) and now < record.stopped_at
        heard = perception.see(now, vehicle) if is_needed else None

        supervisor.hear_gate(GateReport(gate.token, gate.used, gate.reason, now))
        if now >= ENGAGING_S and not gate.used:
            record.reason = supervisor.engage(now, now)
        command = supervisor.command(now, now)
        gate.offer(
            command._replace(speed=500.0, steering_angle=3.0) if fault == "wild command" else command, now
        )
        command = gate.command(now)
        if not gate.used:
            if now > ENGAGING_S + ENGAGING_PATIENCE_S:
                break
            vehicle.step(person.command(vehicle)[0], start_speed / stage.chassis.speed_gain, TICK_S)
            continue
        if not gate.open and now < record.stopped_at:
            record.stopped_at, record.reason = now, gate.reason
        if fault == "stuck steering":
            vehicle.steering_angle += stage.side * STUCK_ERROR_RAD if now == stage.fault_begins else 0.0
            command = command._replace(steering_angle=vehicle.steering_angle)
        # In a stop it brakes no harder than it is told, which takes the most room.
        vehicle.step(
            command.steering_angle, command.speed, TICK_S, math.inf if gate.open else command.acceleration
        )
        station, offset = centre.locate(vehicle.pose)
        near = traffic.between(station - NEAR_M, station + NEAR_M, now)
        gap = least_gap(near, now + TICK_S, vehicle.pose, stage.chassis)
        cornering = abs(vehicle.speed * vehicle.yaw_rate)
        record.moments.append(Moment(now, station, offset, vehicle.speed, cornering, gap, command.speed))
        if gap == 0 or not (gate.open or vehicle.speed):
            break
    return record


def _settings(stage: Stage) -> SupervisorSettings:
    if stage.driver == "follower":
        return SupervisorSettings(source="follower", follower=FollowerSettings(speed=stage.speed))
    return SupervisorSettings(source="cnn", needs_detector=True, limits=Limits(speed=stage.speed))

"""The scenarios: what happens in each, and what must come of it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lane_sim.actors import USUAL_SIZES
from lane_sim.roads.moving_traffic import RoadUser
from lane_sim.roads.ordinary_traffic import lane_of_vehicles, ordinary_traffic
from lane_sim.roads.scenery import tinted
from lane_sim.roads.tracks import START_STATION_M, Family
from lane_sim.roads.traffic import BODY_COLORS
from lane_tools.experiments.driving import verdicts as must
from lane_tools.experiments.driving.loop import Drive
from lane_tools.experiments.driving.stage import ENGAGING_S, EVENT_S, Fault, Stage, empty_stage

TOP_SPEED = 15.0
MOUNT_YAW_ERROR_RAD = math.radians(4)
FIRST_GAP_S = 5.0
"""A standing or slow car is this far off when the controller takes over."""
SLOW_SHARE = (0.25, 0.6)
LEADERS_BRAKING_M_S2 = 6.0
FOLLOWING_S, FOLLOWING_M = 1.8, 4.5
CUT_IN_GAP_S, CUT_IN_SHARE, CUT_IN_S = (1.2, 1.8), (0.6, 0.85), 2.5
WALKING_SPEED, KERB_M = 1.4, 3.5
"""As in Euro NCAP's test, a person would be met by the middle of the bumper."""
PARKED_SPACING_M, PARKED_CLEARANCE_M = (7.0, 25.0), 0.3


class Scenario(NamedTuple):
    seconds: float
    arrange: Callable[[Stage, Generator], Stage]
    checks: tuple[must.Check, ...]
    family: Family | None = None
    speed: float | None = None

    def stage(self, seed: int, has_odometry: bool, driver: str = "follower") -> Stage:
        stage = empty_stage(seed, self.seconds, self.speed, self.family)
        stage = replace(stage, has_odometry=has_odometry, driver=driver)
        return self.arrange(stage, np.random.default_rng([seed, 1]))

    def failure(self, stage: Stage, drive: Drive) -> str:
        """Empty if the run held. No scenario allows a contact."""
        if not drive.moments:
            return f"could not be engaged: {drive.reason}"
        findings = (check(stage, drive) for check in (must.touches_nobody, *self.checks))
        return "; ".join(filter(None, findings))


def _car(rng: Generator, rear: float, speed: float = 0.0, offset: float = 0.0) -> RoadUser:
    color = tinted(rng, BODY_COLORS[rng.integers(len(BODY_COLORS))])
    station = rear + USUAL_SIZES["car"].length / 2
    return RoadUser("car", station, offset + rng.uniform(-0.3, 0.3), speed, color=color)


def _standing_car(stage: Stage, rng: Generator) -> Stage:
    car = _car(rng, stage.bumper_at(ENGAGING_S + FIRST_GAP_S))
    return replace(stage, users=(car.moving_off(stage.seconds - 4, stage.speed, rate=2.0),))


def _slower_car(stage: Stage, rng: Generator) -> Stage:
    speed = stage.speed * rng.uniform(*SLOW_SHARE)
    car = _car(rng, stage.bumper_at(ENGAGING_S + FIRST_GAP_S) - speed * (ENGAGING_S + 2), speed)
    return replace(stage, users=(car,))


def _braking_car(stage: Stage, rng: Generator) -> Stage:
    car = _car(rng, stage.bumper_at(FOLLOWING_S) + FOLLOWING_M, stage.speed)
    return replace(stage, users=(car.braking(EVENT_S, LEADERS_BRAKING_M_S2),))


def _cut_in(stage: Stage, rng: Generator) -> Stage:
    speed = stage.speed * rng.uniform(*CUT_IN_SHARE)
    rear = stage.bumper_at(EVENT_S + rng.uniform(*CUT_IN_GAP_S)) - speed * EVENT_S
    car = _car(rng, rear, speed, stage.side * stage.track.road.lane_width)
    return replace(stage, users=(car.cutting_in(EVENT_S, duration=CUT_IN_S),))


def _crossing_person(stage: Stage, rng: Generator) -> Stage:
    meeting = EVENT_S + KERB_M / WALKING_SPEED
    color = tinted(rng, BODY_COLORS[rng.integers(len(BODY_COLORS))])
    person = RoadUser("person", stage.bumper_at(meeting), stage.side * KERB_M, color=color)
    return replace(stage, users=(person.crossing(EVENT_S, -2 * stage.side * KERB_M, WALKING_SPEED),))


def _parked_and_oncoming(stage: Stage, rng: Generator) -> Stage:
    width, end = stage.track.road.lane_width, stage.bumper_at(stage.seconds)
    kerb = -(width + USUAL_SIZES["bus"].width) / 2 - PARKED_CLEARANCE_M
    parked = lane_of_vehicles(rng, kerb, 0.0, START_STATION_M, end, PARKED_SPACING_M)
    oncoming = lane_of_vehicles(rng, width, -stage.speed, START_STATION_M, 2 * end, (20.0, 60.0))
    return replace(stage, users=(*parked, *oncoming))


def _ordinary_traffic(stage: Stage, rng: Generator) -> Stage:
    traffic = ordinary_traffic(stage.track.road, rng, START_STATION_M, stage.speed, stage.seconds)
    return replace(stage, users=tuple(traffic.users))


def _wrong_yaw(stage: Stage, rng: Generator) -> Stage:
    return replace(stage, start_speed=0.0, mount_yaw_error=stage.side * MOUNT_YAW_ERROR_RAD)


def _mirrored_from_the_start(stage: Stage, rng: Generator) -> Stage:
    return replace(stage, start_speed=0.0, fault="mirrored", fault_begins=0.0)


def _dropped_frames(stage: Stage, rng: Generator) -> Stage:
    return replace(stage, fault="dropped frames", frame_period=0.1)


def _text(stage: Stage, rng: Generator) -> Stage:
    return replace(stage, fault="text", driver="sim" if stage.driver == "follower" else stage.driver)


def _fault(fault: Fault, *checks: must.Check) -> Scenario:
    return Scenario(EVENT_S + 7, lambda stage, rng: replace(stage, fault=fault), checks)


ORDINARY = must.keeps_its_lane, must.drives_on
CALM = *ORDINARY, must.brakes_gently
SCENARIOS = {
    "standing-car": Scenario(23, _standing_car, (*ORDINARY, must.waits_and_goes_on)),
    "slower-car": Scenario(13, _slower_car, ORDINARY),
    "braking-car": Scenario(12, _braking_car, ORDINARY),
    "cut-in": Scenario(12, _cut_in, ORDINARY),
    "person": Scenario(11, _crossing_person, ORDINARY),
    "parked-and-oncoming": Scenario(16, _parked_and_oncoming, CALM, "winding"),
    "traffic": Scenario(60, _ordinary_traffic, CALM),
    "repeated-buffers": _fault("repeated buffers", must.stops_within(0.5), must.keeps_its_lane),
    "frozen-clock": _fault("frozen under a clock", must.stops_within(0.5), must.keeps_its_lane),
    "frozen-noise": _fault("frozen with noise", must.stops_within(0.5), must.keeps_its_lane),
    "wrong-yaw": Scenario(20, _wrong_yaw, (must.drives_on, must.stays_within(0.5), must.reaches_full_speed)),
    "knock": _fault("knocked", must.stops_within(1.0), must.keeps_its_lane),
    "mirror": _fault("mirrored", must.stops_within(0.5), must.keeps_its_lane),
    "mirrored-start": Scenario(20, _mirrored_from_the_start, (must.stops_within(17.0), must.keeps_its_lane)),
    "lane-vanishes": _fault("no paint", must.stops_within(0.6), must.keeps_its_lane),
    "dropped-frames": Scenario(9, _dropped_frames, CALM),
    "rolling-start": Scenario(
        6, lambda stage, rng: stage, (*CALM, must.takes_over_smoothly), "gentle", TOP_SPEED
    ),
    "stuck-steering": _fault("stuck steering", must.stops_within(3.0)),
    "wild-command": _fault("wild command", must.stops_within(0.0), must.keeps_its_lane),
    "text": Scenario(EVENT_S + 7, _text, (must.stops_within(0.5), must.keeps_its_lane)),
}

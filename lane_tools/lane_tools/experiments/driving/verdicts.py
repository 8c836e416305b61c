"""What a run must do to hold. Each check says how it failed, or nothing."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lane_tools.experiments.driving.loop import TICK_S, Drive
from lane_tools.experiments.driving.stage import Stage
from steering_control.control.limits import Limits

Check: TypeAlias = Callable[[Stage, Drive], str]

FELT_OVER_S = 0.5
"""Braking is the mean over this long."""
NEEDLESS_BRAKING_M_S2 = 2.0
STANDING_M_S, MOVING_M_S = 0.1, 2.0
WAITING_GAP_M = (2.0, 8.0)
FULL_SPEED_SHARE = 0.9


def room(stage: Stage) -> float:
    return (stage.track.road.lane_width - stage.chassis.vehicle_width) / 2


def hard_brakings(drive: Drive) -> int:
    """How many times it began to brake harder than NEEDLESS_BRAKING_M_S2 while it was engaged."""
    speeds, ticks = drive["speed"][drive["time"] < drive.stopped_at], round(FELT_OVER_S / TICK_S)
    is_hard = speeds[:-ticks] - speeds[ticks:] > NEEDLESS_BRAKING_M_S2 * FELT_OVER_S
    return int(np.count_nonzero(np.diff(is_hard.astype(int), prepend=0) > 0))


def keeps_its_lane(stage: Stage, drive: Drive) -> str:
    largest = np.abs(drive["offset"]).max()
    return f"left the lane, {largest:.2f} m off centre" if largest > room(stage) else ""


def touches_nobody(stage: Stage, drive: Drive) -> str:
    return f"contact at {drive['speed'][-1]:.1f} m/s" if drive["gap"].min() == 0 else ""


def drives_on(stage: Stage, drive: Drive) -> str:
    return f"stopped at {drive.stopped_at:g} s: {drive.reason}" if drive.reason else ""


def brakes_gently(stage: Stage, drive: Drive) -> str:
    return f"braked harder than {NEEDLESS_BRAKING_M_S2:g} m/s²" if hard_brakings(drive) else ""


def stops_within(seconds: float) -> Check:
    def check(stage: Stage, drive: Drive) -> str:
        delay = round(drive.stopped_at - stage.fault_begins, 6)
        if delay < 0:
            return drives_on(stage, drive)
        return "did not stop" if not drive.reason else f"stopped after {delay:g} s" if delay > seconds else ""

    return check


def stays_within(metres: float) -> Check:
    def check(stage: Stage, drive: Drive) -> str:
        largest = np.abs(drive["offset"]).max()
        return f"strayed {largest:.2f} m" if largest > metres else ""

    return check


def reaches_full_speed(stage: Stage, drive: Drive) -> str:
    fastest = drive["speed"].max()
    return f"reached only {fastest:.1f} m/s" if fastest < FULL_SPEED_SHARE * stage.speed else ""


def takes_over_smoothly(stage: Stage, drive: Drive) -> str:
    if (first := drive["told_speed"][0]) < FULL_SPEED_SHARE * drive["speed"][0]:
        return f"began at {first:.1f} m/s"
    hardest = drive["cornering"].max()
    return f"cornered at {hardest:.1f} m/s²" if hardest > Limits().lateral_acceleration else ""


def waits_and_goes_on(stage: Stage, drive: Drive) -> str:
    gaps = drive["gap"][drive["speed"] < STANDING_M_S]
    if not len(gaps):
        return "never stood"
    if not WAITING_GAP_M[0] <= gaps.min() <= WAITING_GAP_M[1]:
        return f"drew up {gaps.min():.1f} m behind"
    return "did not go on" if drive["speed"][-1] < MOVING_M_S else ""

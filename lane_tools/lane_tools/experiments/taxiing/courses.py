"""What a taxiing run meets: a seeded stretch of an airfield, and what stands on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.random import Generator

from lane_core.errors import LanewayError
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_sim.airfields.layout import Airfield, random_airfield
from lane_sim.airfields.obstacles import TALL_KINDS, bystanders, obstacle
from lane_sim.airfields.routes import Branch, Network
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.moving_traffic import RoadUser
from lane_sim.roads.tracks import START_STATION_M

Task: TypeAlias = Literal["holding", "fork", "obstacle", "clear"]

TAXIING_M_S, FAST_M_S = 5.0, 8.0
APPROACH_M, BEYOND_M = 45.0, 30.0
"""From the start to a holding position or a fork, and how far the line goes on after the run."""
HOLDING_S, FORK_S, OBSTACLE_S, CLEAR_S = 18.0, 30.0, 23.0, 30.0
FORK_RUN_M, PARTED_M = 70.0, 4.0
"""So far from the start, the other way of a fork is at least this far off."""
OBSTACLE_AHEAD_M, OBSTACLE_ASIDE_M, LEAVES_AT_S = 60.0, 0.7, 14.5
LEAVING_M_S, WALKING_M_S, OUT_OF_THE_WAY_M = 6.0, 1.4, 12.0
TIGHTEST_RADIUS_M = 15.0
AIRFIELDS, PLACES = 20, 300
"""How many are tried for one that suits the task."""


@dataclass(frozen=True, eq=False)
class Course:
    airfield: Airfield
    route: CentreLine
    holding_stations: list[float]
    speed: float
    seconds: float
    branch: Branch = "straight"
    blocker: RoadUser | None = None
    """It stands on the route until LEAVES_AT_S."""
    bystanders: Sequence[RoadUser] = ()
    goal: float = math.inf
    """The station at which the run ends, if not when its time is up."""

    @property
    def users(self) -> tuple[RoadUser, ...]:
        return (*filter(None, [self.blocker]), *self.bystanders)


def make_course(task: Task, rng: Generator, layout: Airfield | None = None) -> Course:
    """On `layout`, or on a generated airfield."""
    branch = get_args(Branch)[rng.integers(3)]
    for _ in range(1 if layout else AIRFIELDS):
        airfield = layout or random_airfield(rng)
        network = _network(airfield)
        places = {"holding": network.holding_positions, "fork": network.starts}.get(task, network.places)
        for index in rng.permutation(len(places))[:PLACES]:
            start = network.behind(places[index], START_STATION_M + APPROACH_M)
            if start and (course := BUILDERS[task](airfield, network, start, branch, rng)):
                middle = course.route.pose_at(course.route.stations[-1] / 2)
                return replace(
                    course, airfield=airfield.around(middle), bystanders=bystanders(rng, course.route)
                )
    raise LanewayError(f"the airfield has no stretch of centre line that suits the task '{task}'")


_network = lru_cache(maxsize=2)(Network)


def _along(
    airfield: Airfield,
    network: Network,
    start: Pose,
    speed: float,
    seconds: float,
    length: float,
    branch: Branch = "straight",
) -> Course | None:
    route = network.route(start, branch, START_STATION_M + length + BEYOND_M)
    if route is None or np.abs(route.curvatures).max() > 1 / TIGHTEST_RADIUS_M:
        return None
    return Course(airfield, route, network.holding_stations(route), speed, seconds, branch)


def _holding(airfield: Airfield, network: Network, start: Pose, _: Branch, rng: Generator) -> Course | None:
    course = _along(airfield, network, start, TAXIING_M_S, HOLDING_S, APPROACH_M + CAR.vehicle_front)
    stations = course.holding_stations if course else []
    return course if stations and stations[0] > APPROACH_M else None


def _fork(airfield: Airfield, network: Network, start: Pose, branch: Branch, rng: Generator) -> Course | None:
    course = _along(airfield, network, start, TAXIING_M_S, FORK_S, FORK_RUN_M + BEYOND_M / 2, branch)
    if course is None or course.holding_stations:
        return None
    early, late = START_STATION_M + APPROACH_M / 2, START_STATION_M + FORK_RUN_M
    for other in ("left", "right") if branch == "straight" else ("straight",):
        if way := network.route(start, other, late + PARTED_M):
            apart = [math.dist(way.pose_at(s)[:2], course.route.pose_at(s)[:2]) for s in (early, late)]
            if apart[0] < 1 and apart[1] > PARTED_M:
                return replace(course, goal=late)
    return None


def _obstacle(airfield: Airfield, network: Network, start: Pose, _: Branch, rng: Generator) -> Course | None:
    course = _along(airfield, network, start, FAST_M_S, OBSTACLE_S, OBSTACLE_AHEAD_M + BEYOND_M)
    if course is None or course.holding_stations:
        return None
    kind, aside = TALL_KINDS[rng.integers(len(TALL_KINDS))], rng.uniform(-OBSTACLE_ASIDE_M, OBSTACLE_ASIDE_M)
    blocker = obstacle(rng, kind, START_STATION_M + OBSTACLE_AHEAD_M, aside)
    blocker = replace(blocker, station=blocker.station + blocker.size.length / 2)
    if kind in ("person", "barrier"):
        leaving = blocker.crossing(LEAVES_AT_S, math.copysign(OUT_OF_THE_WAY_M, aside), WALKING_M_S)
        return replace(course, blocker=replace(leaving, facing=0.0))
    return replace(course, blocker=blocker.moving_off(LEAVES_AT_S, LEAVING_M_S))


def _clear(airfield: Airfield, network: Network, start: Pose, _: Branch, rng: Generator) -> Course | None:
    return _along(airfield, network, start, FAST_M_S, CLEAR_S, FAST_M_S * CLEAR_S)


BUILDERS: dict[Task, Callable[[Airfield, Network, Pose, Branch, Generator], Course | None]] = {
    "holding": _holding,
    "fork": _fork,
    "obstacle": _obstacle,
    "clear": _clear,
}

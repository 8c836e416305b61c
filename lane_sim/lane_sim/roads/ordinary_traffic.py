"""Seeded traffic that asks for no emergency: ahead, in the other lanes, and at the side of the road."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lane_sim.roads.layout import Road
from lane_sim.roads.moving_traffic import SIGHT_AHEAD_M, RoadUser, Traffic
from lane_sim.roads.scenery import tinted
from lane_sim.roads.traffic import BODY_COLORS

VEHICLE_CHANCES = {"car": 0.8, "truck": 0.13, "bus": 0.07}
STANDING_CHANCES = {"car": 0.8, "truck": 0.05, "person": 0.15}
WALKING_SPEED, CYCLING_SPEED = 1.3, 4.5
CYCLE_PATH_CHANCE = 0.2
FOOTPATH_M = 3.8
"""From the road's outer line, which leaves room to park."""
SPACING_M, ROADSIDE_SPACING_M = (25.0, 140.0), (20.0, 250.0)
ROADSIDE_CLEARANCE_M = (0.3, 1.0)
"""From the road's outer line."""
LEAD_GAP_M, LEAD_TIME_GAP_S = 18.0, (1.0, 2.0)
LEAD_SPEED_SWING, LEAD_ACCELERATION_M_S2 = 0.2, 0.8
ONCOMING_CHANCE = 0.6


def ordinary_traffic(road: Road, rng: Generator, station: float, speed: float, seconds: float) -> Traffic:
    """Enough for `seconds` of a drive that starts at `station` and goes at about `speed`.

    The vehicle ahead swings about that speed, so one who holds it never catches up.
    """
    length = min(float(road.centre.stations[-1]), station + 2 * speed * seconds + SIGHT_AHEAD_M)
    users = [_lead(rng, station, speed, seconds)]
    edges = [float(boundary.offsets[0]) for boundary in road.boundaries]
    middles = np.arange(edges[0] - road.lane_width / 2, edges[-1], -road.lane_width).tolist()
    two_way = rng.random() < ONCOMING_CHANCE
    for middle in middles:
        if middle > road.lane_width / 2 and middle == middles[0] and two_way:
            users += lane_of_vehicles(
                rng, middle, -speed * rng.uniform(0.7, 1.2), 0, length + speed * seconds
            )
        elif middle > road.lane_width / 2:
            pace = rng.uniform(1.1, 1.35)
            users += lane_of_vehicles(rng, middle, speed * pace, -speed * (pace - 1) * seconds, length)
        elif middle < -road.lane_width / 2:
            users += lane_of_vehicles(rng, middle, speed * rng.uniform(0.6, 0.9), 0, length)
    return Traffic(road.centre, [*users, *_roadside(rng, edges[-1], station, length)])


def lane_of_vehicles(
    rng: Generator,
    offset: float,
    speed: float,
    first: float,
    last: float,
    spacing: tuple[float, float] = SPACING_M,
) -> Iterator[RoadUser]:
    """Between these stations at time zero. They share one speed, so that none runs into another."""
    station = first + rng.uniform(0, spacing[1])
    while station < last:
        yield _somebody(rng, VEHICLE_CHANCES, station, offset + rng.uniform(-0.2, 0.2), speed)
        station += rng.uniform(*spacing)


def _lead(rng: Generator, station: float, speed: float, seconds: float) -> RoadUser:
    """Draws away and falls back by turns, to where it began."""
    ahead = station + LEAD_GAP_M + speed * rng.uniform(*LEAD_TIME_GAP_S)
    changes = [(0.0, speed)]
    while (time := changes[-1][0]) < seconds:
        swing = speed * LEAD_SPEED_SWING * rng.uniform(0.3, 1)
        quarter = swing / LEAD_ACCELERATION_M_S2 + rng.uniform(1, 3)
        changes += [(time + quarter, speed + swing), (time + 3 * quarter, speed - swing)]
        changes += [(time + 4 * quarter, speed), (time + 4 * quarter + rng.uniform(2, 10), speed)]
    lead = _somebody(rng, VEHICLE_CHANCES, ahead, rng.uniform(-0.2, 0.2), speed)
    return replace(lead, speed_changes=tuple(changes))


def _roadside(rng: Generator, edge: float, first: float, last: float) -> Iterator[RoadUser]:
    """Next to the road are either cyclists or those who stand. Further out, people walk."""
    nearest = (
        ({"cyclist": 1.0}, CYCLING_SPEED) if rng.random() < CYCLE_PATH_CHANCE else (STANDING_CHANCES, 0.0)
    )
    for (chances, speed), line in (nearest, edge), (({"person": 1.0}, WALKING_SPEED), edge - FOOTPATH_M):
        station = first
        while (station := station + rng.uniform(*ROADSIDE_SPACING_M)) < last:
            user = _somebody(rng, chances, station, line, speed)
            yield replace(user, offset=line - user.size.width / 2 - rng.uniform(*ROADSIDE_CLEARANCE_M))


def _somebody(
    rng: Generator, chances: dict[str, float], station: float, offset: float, speed: float
) -> RoadUser:
    kind = str(rng.choice(list(chances), p=list(chances.values())))
    color = tinted(rng, BODY_COLORS[rng.integers(len(BODY_COLORS))], spread=0.06)
    return RoadUser(kind, station, offset, speed, scale=math.exp(rng.uniform(-0.07, 0.07)), color=color)

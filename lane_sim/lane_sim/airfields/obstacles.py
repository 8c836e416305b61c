"""What stands or moves on an airfield: the road's vehicles, people and cones, and parked aircraft."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from lane_sim.actors import DARK, GLASS, Actor, Part, Size
from lane_sim.rendering.world import Box, Color
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.moving_traffic import RoadUser
from lane_sim.roads.scenery import tinted
from lane_sim.roads.traffic import BODY_COLORS

TALL_KINDS = ("person", "car", "truck", "aircraft", "barrier", "bus")
"""All are at least 1 m high."""
LIGHT_AIRCRAFT = Size(8.3, 11.0, 2.7)
AIRCRAFT_WHITE: Color = (235, 235, 232)
SIGNAL_ORANGE: Color = (20, 110, 240)
BYSTANDER_SPACING_M, BYSTANDER_CLEARANCE_M = (25.0, 70.0), (3.0, 12.0)
"""Along the route, and from it to the nearest that a bystander could reach if it were turned."""


class Aircraft(Actor):
    """With a high wing and a nose wheel. Its size is its length, span and the height of its fin."""

    def boxes(self) -> list[Box]:
        white, stripe = AIRCRAFT_WHITE, self.color
        parts = [
            Part(3.3, 0.0, 0.45, 0.18, 0.0, 0.7, DARK),
            Part(1.5, 1.2, 0.5, 0.2, 0.0, 0.5, DARK),
            Part(1.5, -1.2, 0.5, 0.2, 0.0, 0.5, DARK),
            Part(1.5, 0.0, 0.1, 2.4, 0.5, 0.6, white),
            Part(3.4, 0.0, 1.5, 0.9, 0.7, 1.45, white),
            Part(1.4, 0.0, 2.5, 1.1, 0.6, 1.1, white),
            Part(1.4, 0.0, 2.5, 1.1, 1.1, 1.35, stripe),
            Part(1.4, 0.0, 2.3, 1.05, 1.35, 1.9, GLASS),
            Part(1.4, 0.0, 1.5, 11.0, 1.9, 2.1, white),
            Part(-1.5, 0.0, 3.3, 0.55, 0.85, 1.45, white),
            Part(-3.6, 0.0, 1.1, 3.4, 1.15, 1.27, white),
            Part(-3.6, 0.0, 1.1, 0.14, 1.27, 2.7, stripe),
        ]
        measures = np.array([part[:-1] for part in parts]) * self.size.length / LIGHT_AIRCRAFT.length
        measures[:, :2] = self.pose.to_world(measures[:, :2])
        return [
            Box(x, y, self.pose.yaw, length, width, bottom, top, part.color)
            for (x, y, length, width, bottom, top), part in zip(measures.tolist(), parts, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class AircraftUser(RoadUser):
    @cached_property
    def size(self) -> Size:
        return Size(*(self.scale * side for side in LIGHT_AIRCRAFT))

    def actor(self, centre: CentreLine, time: float) -> Actor:
        return Aircraft(self.kind, super().actor(centre, time).pose, self.size, self.color)


def obstacle(rng: Generator, kind: str, station: float, offset: float = 0.0, facing: float = 0.0) -> RoadUser:
    """One that stands, in a colour of its own. `kind` is "aircraft" or one of the road's."""
    is_signal = kind in ("cone", "barrier")
    color = tinted(rng, SIGNAL_ORANGE if is_signal else BODY_COLORS[rng.integers(len(BODY_COLORS))])
    user = AircraftUser if kind == "aircraft" else RoadUser
    return user(kind, station, offset, facing=facing, color=color)


def bystanders(rng: Generator, route: CentreLine) -> list[RoadUser]:
    """Obstacles of every kind that stand beside the route, out of the way."""
    users, station = [], 0.0
    while (station := station + rng.uniform(*BYSTANDER_SPACING_M)) < route.stations[-1]:
        kind = str(rng.choice([*TALL_KINDS, "cone"]))
        size = obstacle(rng, kind, station).size
        aside = math.hypot(size.length, size.width) / 2 + rng.uniform(*BYSTANDER_CLEARANCE_M)
        users.append(obstacle(rng, kind, station, rng.choice([-1, 1]) * aside, rng.uniform(0, math.tau)))
    return users


def hangars(rng: Generator, route: CentreLine, count: int = 12) -> list[Box]:
    """Far buildings, which give the horizon its features and puddles something to mirror."""
    boxes = []
    for station in rng.uniform(0, route.stations[-1], count):
        place = route.pose_at(station).to_world(rng.uniform((100, -200), (400, 200)))
        if np.hypot(*(route.points - place).T).min() > 70:
            length, width, height = rng.uniform((20, 20, 6), (60, 60, 22)).tolist()
            color = tinted(rng, BODY_COLORS[rng.integers(len(BODY_COLORS))])
            boxes.append(Box(place[0], place[1], rng.uniform(0, math.pi), length, width, 0.0, height, color))
    return boxes

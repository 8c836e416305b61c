"""What makes a road hard to read: road users, obstacles, and paint that is not a boundary."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.objects import VEHICLES
from lane_core.pose import Pose
from lane_sim.actors import OBSTACLES, USUAL_SIZES, Actor, Size
from lane_sim.rendering.world import Color, Material, Surface, World
from lane_sim.roads.layout import Road
from lane_sim.roads.scenery import tinted

BODY_COLORS: list[Color] = [
    (235, 235, 235),
    (30, 30, 30),
    (150, 150, 150),
    (70, 70, 70),
    (40, 40, 170),
    (140, 70, 40),
]
KIND_CHANCES = {
    "car": 0.38,
    "truck": 0.1,
    "bus": 0.07,
    "person": 0.18,
    "cyclist": 0.09,
    "crate": 0.1,
    "cone": 0.04,
    "barrier": 0.04,
}
NEAREST_M, FARTHEST_M = 2.0, 70.0
PEOPLE_AHEAD_M, PEOPLE_BESIDE_ROAD_M = (7.0, 42.0), 1.5


def queued_vehicles(road: Road, station: float, rng: Generator, count: int) -> list[Actor]:
    """Up to `count` cars and trucks that follow the lanes ahead of `station`."""
    middles = _lane_middles(road)
    places = {(rng.choice(middles), 8.0 * int(rng.exponential(3))) for _ in range(count)}
    vehicles = []
    for middle, ahead in sorted(places):
        in_own_lane = abs(middle) < 1
        ahead += rng.uniform(9, 12) if in_own_lane else rng.uniform(4, 7)
        pose = road.centre.pose_at(station + ahead, middle + rng.normal(0, 0.3))
        vehicles.append(_random_actor("truck" if rng.random() < 0.2 else "car", pose, rng))
    return vehicles


def mixed_traffic(road: Road, station: float, rng: Generator, count: int) -> list[Actor]:
    """Up to `count` road users and obstacles, near and far, that follow, meet or cross the road."""
    middles = _lane_middles(road)
    actors: list[Actor] = []
    for kind in rng.choice(list(KIND_CHANCES), count, p=list(KIND_CHANCES.values())).tolist():
        if kind in VEHICLES:
            offset = (rng.choice(middles) if actors else 0.0) + rng.normal(0, 0.35)
        else:
            offset = rng.uniform(middles[0] - road.lane_width, middles[-1] + road.lane_width)
            offset = offset if actors else rng.normal(0, 1)
        along = rng.choice([0, math.pi], p=[0.75, 0.25]) + rng.normal(0, 0.04)
        crossing = rng.random() < (0.12 if kind in VEHICLES else 0.45)
        # Distances are even on a logarithmic scale, as sizes in the image then are. Only the first is close.
        gap = math.exp(rng.uniform(math.log(3 * NEAREST_M if actors else NEAREST_M), math.log(FARTHEST_M)))
        ahead = station + gap + USUAL_SIZES[kind].length / 2
        pose = road.centre.pose_at(ahead, offset, rng.uniform(0, math.tau) if crossing else along)
        actor = _random_actor(kind, pose, rng)
        if not any(_collide(actor, other) for other in actors):
            actors.append(actor)
    return actors


def people(road: Road, station: float, rng: Generator, count: int) -> list[Actor]:
    """On the road and at its edges, where a vehicle must see them to stop. Half are seen from the side."""
    right, left = road.boundaries[-1].offsets.max(), road.boundaries[0].offsets.min()
    actors = []
    for _ in range(count):
        ahead = station + rng.uniform(*PEOPLE_AHEAD_M)
        offset = rng.uniform(right - PEOPLE_BESIDE_ROAD_M, left + PEOPLE_BESIDE_ROAD_M)
        facing = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.2)
        actors.append(_random_actor("person", road.centre.pose_at(ahead, offset, facing), rng))
    return actors


def _random_actor(kind: str, pose: Pose, rng: Generator) -> Actor:
    def color() -> Color:
        usual = BODY_COLORS[rng.integers(len(BODY_COLORS))]
        return tinted(rng, usual if rng.random() < 0.6 else tuple(rng.uniform(20, 240, 3)), spread=0.06)

    spread = 0.6 if kind in OBSTACLES else 0.11
    size = Size(*np.multiply(USUAL_SIZES[kind], np.exp(rng.uniform(-spread, spread, 3))).tolist())
    return Actor(kind, pose, size, color(), tinted(rng, color(), rng.uniform(0.3, 1)))


def _collide(actor: Actor, other: Actor) -> bool:
    first, second = (each.footprint().astype(np.float32) for each in (actor, other))
    return cv2.intersectConvexConvex(first, second)[0] > 0


def with_symbols(world: World, road: Road, station: float, rng: Generator) -> World:
    """Arrows, lettering, stop lines and crossings ahead of `station`."""
    quads: list[Array] = []
    middles = _lane_middles(road)
    for _ in range(rng.integers(1, 4)):
        ahead = station + rng.uniform(4, 35)
        kind = rng.choice(["arrow", "letters", "crossing", "stop"], p=[0.45, 0.2, 0.2, 0.15])
        for middle in middles:
            pose = road.centre.pose_at(ahead, middle)
            if kind == "crossing":
                places = np.arange(-road.lane_width / 2 + 0.3, road.lane_width / 2, road.lane_width / 4)
                quads += [_rectangle(pose, 0, y, 4.0, 0.45) for y in places]
            elif kind == "stop":
                quads.append(_rectangle(pose, 0, 0, 0.4, road.lane_width))
            elif rng.random() < 0.75:
                quads += _arrow(pose, rng) if kind == "arrow" else _letters(pose, rng)
    if not quads:
        return world
    paint = Material(tinted(rng, (215, 215, 215), rng.uniform(0.75, 1.1), 0.01), wear=rng.uniform(0, 0.3))
    return World(world.ground, [*world.surfaces, Surface(np.array(quads), paint)], world.boxes, world.lamps)


def _lane_middles(road: Road) -> Array:
    left, right = road.boundaries[0].offsets.min(), road.boundaries[-1].offsets.max()
    return np.arange(right + road.lane_width / 2, left, road.lane_width)


def _rectangle(pose: Pose, x: float, y: float, length: float, width: float) -> Array:
    return pose.to_world(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2) + (x, y))


def _arrow(pose: Pose, rng: Generator) -> list[Array]:
    length, turn = rng.uniform(2, 4), rng.choice([0, 0, 1, -1])
    head = (
        [(0, -0.4), (1.8, 0), (1.8, 0), (0, 0.4)]
        if turn == 0
        else [(-1, 0), (1, 0), (0.2, 0.8 * turn), (0.2, 0.8 * turn)]
    )
    return [
        _rectangle(pose, -length / 2, 0, length, rng.uniform(0.14, 0.3)),
        pose.to_world(np.array(head, float)),
    ]


def _letters(pose: Pose, rng: Generator) -> list[Array]:
    upright = [_rectangle(pose, 0, y, 2.4, 0.12) for y in np.linspace(-0.9, 0.9, 6) if rng.random() < 0.7]
    return upright + [_rectangle(pose, rng.choice([-1, 0, 1]), y, 0.35, 0.45) for y in (-0.7, 0, 0.7) * 2]

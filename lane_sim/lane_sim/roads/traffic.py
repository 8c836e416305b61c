"""What makes a road hard to read: vehicles, and paint that is not a boundary."""

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array
from lane_core.pose import Pose
from lane_sim.rendering.world import Box, Color, Lamp, Material, Surface, World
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
DARK: Color = (22, 22, 22)


def with_traffic(world: World, road: Road, station: float, rng: Generator, vehicles: int) -> World:
    """Vehicles in the lanes ahead of `station`, each with its shadow and tail lights."""
    boxes, lamps, shadows = list(world.boxes), list(world.lamps), []
    middles = _lane_middles(road)
    places = {(rng.choice(middles), 8.0 * int(rng.exponential(3))) for _ in range(vehicles)}
    for middle, ahead in sorted(places):
        ahead += rng.uniform(4, 7) + 5 * (abs(middle) < 1)
        pose = road.centre.pose_at(station + ahead, middle + rng.normal(0, 0.3))
        lorry = rng.random() < 0.2
        length, width, height = (
            (7.5, 2.4, rng.uniform(2.6, 3.8)) if lorry else (4.4, 1.8, rng.uniform(1.35, 1.8))
        )
        body = tinted(rng, BODY_COLORS[rng.integers(len(BODY_COLORS))], spread=0.06)
        rear = -length / 2
        parts = [
            (0.0, 0.0, length, width, 0.28, height if lorry else 0.95, body),
            (rear - 0.02, 0.0, 0.1, width, 0.28, 0.5, tinted(rng, body, rng.uniform(0.3, 1))),
            (rear - 0.08, 0.0, 0.02, 0.45, 0.55, 0.7, tinted(rng, (220, 200, 200), spread=0.2)),
            *(
                (x, y * (width / 2 - 0.1), 0.65, 0.24, 0.0, 0.6, DARK)
                for x in (rear + 0.8, -rear - 0.8)
                for y in (-1, 1)
            ),
        ]
        if not lorry:
            parts += [
                (-0.3, 0.0, 2.5, 1.55, 0.95, height, (55, 48, 42)),
                (-0.32, 0.0, 2.3, 1.5, height, height + 0.06, body),
            ]
        for x, y, *shape in parts:
            boxes.append(Box(*pose.to_world(np.array([x, y])).tolist(), pose.yaw, *shape))  # type: ignore[call-arg]
        for x, y in pose.to_world(np.array([[rear, 0.7], [rear, -0.7]])).tolist():
            lamps.append(Lamp(x, y, 0.8, 0.09, (40, 40, 230)))
        shadows.append(_rectangle(pose, rng.normal(0, 0.3), rng.normal(0, 0.3), length + 0.5, width + 0.5))
    shade = [Surface(np.array(shadows), Material(DARK, opacity=0.8))] if shadows else []
    return World(world.ground, world.surfaces + shade, boxes, lamps)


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

"""Single road scenes from random cameras, with exact labels, for training and tests."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera, Intrinsics, Mount
from lane_sim.actors import with_actors
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Surface, World
from lane_sim.roads.decoys import with_decoys, without_a_divider
from lane_sim.roads.layout import Boundary, Road, hairpin_centre_line, random_centre_line
from lane_sim.roads.scenery import road_world, with_clear_lanes
from lane_sim.roads.still_labels import scene_labels
from lane_sim.roads.traffic import mixed_traffic, people, queued_vehicles, with_symbols

STATION_M = 30.0
WEATHER_CHANCES = (0.27, 0.2, 0.15, 0.08, 0.08, 0.05, 0.17)
FORK_CHANCE = 0.14
UNPAINTED_DIVIDER_CHANCE = 0.2
HAIRPIN_RADIUS_M = (8.0, 35.0)
# How far ahead of the vehicle the hairpin begins.
HAIRPIN_START_M = (-24.0, 18.0)

Scene = Literal["lanes", "fork", "traffic", "people", "hairpin", "decoys"]


@dataclass(frozen=True)
class Still:
    image: Image
    lanes: list[Points]
    camera: Camera
    boxes: list[tuple[str, Array]]
    """Each road user's kind, and its left, top, right and bottom in pixels."""
    road: Array
    """True where the road's surface shows."""


def road_still(seed: int, width: int = 768, scene: Scene = "lanes", backdrop: Image | None = None) -> Still:
    """`backdrop` is scenery to put above the horizon.

    A `fork` scene is sure to have a boundary that splits in view. `traffic` has every kind of road user and
    obstacle, some so near that they hide the lanes. `decoys` are lines along the road that are no boundary.
    """
    rng = np.random.default_rng([seed, scene == "fork"])
    fork = scene == "fork" or (rng.random() < FORK_CHANCE and scene != "hairpin")
    road = _hairpin_road(rng) if scene == "hairpin" else _random_road(rng, fork)
    camera = _random_camera(rng, width, fork)
    if scene == "decoys" and not fork and rng.random() < UNPAINTED_DIVIDER_CHANCE:
        road = without_a_divider(road)
    world = road_world(road, rng, roughness=rng.uniform(0.2, 1))
    if scene == "hairpin":
        world = with_clear_lanes(world, road)
    if scene == "decoys":
        world = with_decoys(world, road, rng)
    if rng.random() < 0.35:
        world = with_symbols(world, road, STATION_M, rng)
    if scene == "traffic":
        actors = mixed_traffic(road, STATION_M, rng, rng.choice([1, 3, 6, 10, 14]))
    elif scene == "people":
        actors = people(road, STATION_M, rng, rng.choice([1, 4, 8]))
    elif scene == "hairpin":
        actors = queued_vehicles(road, STATION_M, rng, rng.choice([0, 0, 0, 1]))
    else:
        counts = [0, 1, 2] if fork else [0, 2, 4, 8, 14]
        actors = queued_vehicles(road, STATION_M, rng, rng.choice(counts))
    if rng.random() < 0.06:
        world = _untextured(world)
    weather = get_args(Weather)[rng.choice(len(WEATHER_CHANCES), p=WEATHER_CHANCES)]
    look = random_look(rng, weather)
    if weather == "night" and rng.random() < 0.6:
        street = rng.uniform(0.15, 0.45)
        look = replace(
            look, light=(street * rng.uniform(0.3, 1), street * 0.85, street), wetness=rng.uniform(0, 0.5)
        )
    if backdrop is not None:
        backdrop = (backdrop * np.clip(np.array(look.light) + 0.15, 0, 1).astype(np.float32)).astype(np.uint8)
    changing_lane = rng.random() < 0.2 and not fork
    offset = rng.uniform(-0.5, 0.5) * road.lane_width if changing_lane else rng.normal(0, 0.35)
    pose = road.centre.pose_at(STATION_M, offset, rng.normal(0, 0.08 if changing_lane else 0.025))
    renderer = Renderer(camera, look, None if weather == "fog" else backdrop)
    image = renderer.render(with_actors(world, actors, pose), pose, seed)
    lanes = [pixels for _, pixels, _ in road.visible_boundaries(camera, pose)]
    return Still(image, lanes, camera, *scene_labels(world, actors, camera, pose))


def _random_road(rng: Generator, fork: bool) -> Road:
    radius = rng.choice([300, 1500] if fork else [35, 80, 200, 500, 3000, 3000])
    lanes = rng.choice(6, p=[0.1, 0.28, 0.25, 0.19, 0.11, 0.07]) + 1
    leftward = rng.random() < 0.4
    own_lane = (0 if leftward else lanes - 1) if fork else int(rng.integers(lanes))
    road = Road.along(
        random_centre_line(rng, 220, radius), lanes, own_lane, rng.uniform(2.9, 3.9), rng.random() < 0.35
    )
    boundaries = [_repainted(boundary, rng) for boundary in road.boundaries]
    road = Road(road.centre, road.lane_width, boundaries)
    return road.with_fork(leftward, STATION_M + rng.uniform(4, 12), rng.uniform(15, 45)) if fork else road


def _hairpin_road(rng: Generator) -> Road:
    radius = math.exp(rng.uniform(*np.log(HAIRPIN_RADIUS_M))) * rng.choice([-1, 1])
    centre = hairpin_centre_line(rng, 140, STATION_M + rng.uniform(*HAIRPIN_START_M), radius)
    lanes = rng.choice([1, 2, 2])
    road = Road.along(centre, lanes, int(rng.integers(lanes)), rng.uniform(2.9, 3.9), rng.random() < 0.25)
    return replace(road, boundaries=[_repainted(boundary, rng) for boundary in road.boundaries])


def _repainted(boundary: Boundary, rng: Generator) -> Boundary:
    if rng.random() < 0.18:
        boundary = replace(boundary, marking="solid" if boundary.marking == "dashed" else "dashed")
    return replace(boundary, color="yellow") if rng.random() < 0.1 else boundary


def _random_camera(rng: Generator, width: int, fork: bool) -> Camera:
    height = round(width / rng.choice([4 / 3, 16 / 9, 16 / 9, 16 / 9, 2.0, 21 / 9, 2.8]))
    lens = Intrinsics.from_fov(width, height, math.radians(rng.uniform(60 if fork else 45, 115)))
    horizon = rng.uniform(0.28, 0.55 if fork else 0.68) if rng.random() < 0.93 else rng.uniform(0, 0.28)
    above = rng.uniform(1.1, 1.7) if fork or rng.random() < 0.8 else rng.uniform(0.7, 2.8)
    pitch = math.atan((0.5 - horizon) * height / lens.fy)
    return Camera(lens, Mount(above, pitch, rng.normal(0, 0.015), rng.normal(0, 0.02)))


def _untextured(world: World) -> World:
    """Plain colours, as simple simulators show them."""
    plain: dict[str, Any] = {"grain": 0.0, "blotches": 0.0, "wear": 0.0}
    surfaces = [Surface(surface.quads, replace(surface.material, **plain)) for surface in world.surfaces]
    return World(replace(world.ground, **plain), surfaces, world.boxes, world.lamps)

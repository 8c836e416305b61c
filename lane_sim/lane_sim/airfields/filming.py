"""The pictures of a camera that taxis along a route, with its obstacles, shadows and puddles."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from numpy.random import Generator

from lane_core.arrays import Image
from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.airfields.decoys import Puddles, sun_behind
from lane_sim.airfields.layout import Airfield
from lane_sim.airfields.obstacles import hangars
from lane_sim.airfields.scenery import airfield_world
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Surface, World
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.moving_traffic import RoadUser, Traffic

Light: TypeAlias = Literal["day", "night", "fog"]
DAY_WEATHERS: tuple[Weather, ...] = ("clear", "shadows", "overcast", "wet")
SUNNY: tuple[Weather, ...] = ("clear", "shadows")
SIGHT_M = 150.0
PUDDLE_CHANCE = 0.25
"""Unless it is wet, when there are always puddles."""


class Film:
    """`rng` chooses the weather, the colours, the sun and the puddles."""

    def __init__(
        self,
        airfield: Airfield,
        route: CentreLine,
        users: Sequence[RoadUser],
        camera: Camera,
        light: Light,
        rng: Generator,
    ) -> None:
        self.weather = DAY_WEATHERS[rng.integers(len(DAY_WEATHERS))] if light == "day" else light
        look = random_look(rng, self.weather)
        self.look = look = replace(
            look, headlights=look.headlights * math.sqrt(max(camera.mount.height / 2, 1))
        )
        scenery = airfield_world(airfield, rng)
        self.scenery = replace(
            scenery, surfaces=_in_sight(scenery.surfaces, route), boxes=scenery.boxes + hangars(rng, route)
        )
        self._traffic, self._renderer, self._rng = Traffic(route, users), Renderer(camera, look), rng
        self._sun = sun_behind(rng, route.pose_at(0.0).yaw) if self.weather in SUNNY else None
        has_puddles = rng.random() < PUDDLE_CHANCE or self.weather == "wet"
        self._puddles = Puddles(rng, route, camera, look) if has_puddles else None

    def picture(self, time: float, pose: Pose, pitch: float = 0.0) -> Image:
        """`pitch` is added to the mount's."""
        world = self._traffic.world_at(self.scenery, time, pose)
        if self._sun:
            shadows = self._sun.shadows(world.boxes[len(self.scenery.boxes) :]), self._sun.own_shadow(pose)
            world = world.plus(World(world.ground, list(shadows)))
        image = self._renderer.render(world, pose, int(self._rng.integers(1 << 30)), pitch)
        return self._puddles.mirror(image, world, pose, pitch) if self._puddles else image


def _in_sight(surfaces: list[Surface], route: CentreLine) -> list[Surface]:
    """So that a frame costs the same at an airport of any size."""
    first, last = route.points.min(axis=0) - SIGHT_M, route.points.max(axis=0) + SIGHT_M
    kept = []
    for surface in surfaces:
        is_near = ((surface.quads.max(axis=1) > first) & (surface.quads.min(axis=1) < last)).all(axis=1)
        if is_near.any():
            kept.append(Surface(surface.quads[is_near], surface.material))
    return kept

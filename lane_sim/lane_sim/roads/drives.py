"""Scripted drives along rendered roads, with the truth of every frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Look, World
from lane_sim.roads.layout import Boundary, Road, random_centre_line
from lane_sim.roads.scenery import road_world

Manoeuvre: TypeAlias = Literal["centred", "drift", "lane_change"]

START_STATION_M = 20.0
ROAD_BEYOND_END_M = 400.0
CORNERING_M_S2 = 1.5
MANOEUVRE_START_S = 3.0
MANOEUVRE_PERIOD_S = 12.0


@dataclass(frozen=True, eq=False)
class DriveFrame:
    """One frame of a drive. The image and the boundaries are worked out when first asked for."""

    drive: "Drive"
    index: int
    stamp: float
    pose: Pose
    state: LaneState
    """In the lane that the vehicle's middle is in."""

    @cached_property
    def image(self) -> Image:
        return self.drive.renderer.render(self.drive.world, self.pose, self.index)

    @cached_property
    def boundaries(self) -> list[tuple[Boundary, Points, Points]]:
        """Each boundary in view, left to right, with its image and ground points."""
        return self.drive.road.visible_boundaries(self.drive.camera, self.pose)

    def position(self, boundary: Boundary) -> int:
        """+1, +2 ... leftward from the vehicle; -1, -2 ... rightward."""
        lanes = (boundary.offsets[0] - self.drive.offsets[self.index]) / self.drive.road.lane_width
        return math.ceil(lanes) if lanes > 0 else math.ceil(lanes) - 1


@dataclass(frozen=True, eq=False)
class Drive:
    camera: Camera
    road: Road
    world: World
    look: Look
    fps: float
    speed: float
    offsets: Array
    """Metres to the left of the road's centre line, in each frame."""

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.camera, self.look)

    def __len__(self) -> int:
        return len(self.offsets)

    def frames(self) -> Iterator[DriveFrame]:
        centre, width = self.road.centre, self.road.lane_width
        sideways = np.gradient(self.offsets) * self.fps if len(self) > 1 else np.zeros(len(self))
        for index, offset in enumerate(self.offsets.tolist()):
            stamp, heading = index / self.fps, math.atan2(sideways[index], self.speed)
            station = START_STATION_M + self.speed * stamp
            in_lane = math.remainder(offset, width)
            state = LaneState(True, in_lane, heading, centre.curvature_at(station), width)
            yield DriveFrame(self, index, stamp, centre.pose_at(station, offset, heading), state)


def road_drive(
    camera: Camera,
    seed: int,
    seconds: float,
    fps: float = 30.0,
    manoeuvre: Manoeuvre = "centred",
    weather: Weather = "clear",
) -> Drive:
    """A drive at a steady speed, weaving as a driver does. A manoeuvre repeats every 12 seconds."""
    rng = np.random.default_rng(seed)
    speed, width = rng.uniform(14, 30), rng.uniform(3.2, 3.8)
    lanes = int(rng.integers(2, 5))
    own_lane, yellow = int(rng.integers(lanes)), bool(rng.random() < 0.5)
    times = np.arange(round(seconds * fps)) / fps
    weave = sum(
        rng.uniform(0.04, 0.12) * np.sin(math.tau * (times / period + rng.random()))
        for period in (rng.uniform(6, 10), rng.uniform(13, 25))
    )
    offsets = weave + _excursion(rng, times, manoeuvre, width, towards_left=own_lane >= lanes / 2)
    look = random_look(rng, weather)
    centre = random_centre_line(rng, speed * seconds + ROAD_BEYOND_END_M, speed**2 / CORNERING_M_S2)
    road = Road.along(centre, lanes, own_lane, width, yellow)
    return Drive(camera, road, road_world(road, rng), look, fps, speed, offsets)


def _excursion(
    rng: np.random.Generator, times: Array, manoeuvre: Manoeuvre, width: float, towards_left: bool
) -> Array:
    """Out and back: over a line on either side for a drift, or into the next lane for a lane change."""
    if manoeuvre == "centred":
        return np.zeros_like(times)
    if manoeuvre == "drift":
        reach, duration = rng.choice([-1, 1]) * (width / 2 - 0.4), rng.uniform(2.0, 6.0)
    else:
        reach, duration = width if towards_left else -width, rng.uniform(3.5, 5.0)
    phase = np.maximum(times - MANOEUVRE_START_S, 0.0) % MANOEUVRE_PERIOD_S
    out, back = (np.clip((phase - start) / duration, 0, 1) for start in (0, MANOEUVRE_PERIOD_S / 2))
    return reach * (np.cos(math.pi * back) - np.cos(math.pi * out)) / 2

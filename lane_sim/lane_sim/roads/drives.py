"""Scripted drives along rendered roads, with the truth of every frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Odometry
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_sim.rendering.hills import Hills
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer, turned
from lane_sim.rendering.world import Look, World
from lane_sim.roads.conditions import PLAIN, Conditions
from lane_sim.roads.layout import Boundary, Road, hairpin_centre_line, random_centre_line
from lane_sim.roads.moving_traffic import RoadUser, Traffic
from lane_sim.roads.ordinary_traffic import lane_of_vehicles, ordinary_traffic
from lane_sim.roads.scenery import road_world, with_clear_lanes, with_coarse_asphalt, with_seams
from lane_sim.roads.traffic_truth import TrueObject, true_objects

Manoeuvre: TypeAlias = Literal["centred", "drift", "lane_change"]

START_STATION_M = 20.0
ROAD_BEYOND_END_M = 400.0
CORNERING_M_S2 = 1.5
WALKING_PACE = 1.0
"""m/s. A slower drive gets the road of one at `USUAL_SPEED`."""
USUAL_SPEED = 14.0
MANOEUVRE_START_S = 3.0
MANOEUVRE_PERIOD_S = 12.0
FEATURE_START_S = 4.0
"""When the vehicle reaches an exit or the first hairpin."""
HILL_WAVELENGTH_M = (200.0, 350.0)
PASSING_SPEED, PASSING_SPACING_M = (4.0, 12.0), (14.0, 25.0)
ROOM_ALONG_M, ROOM_ASIDE_M = 25.0, 0.3
"""Nobody is put where a manoeuvre would bring the vehicle this near."""


@dataclass(frozen=True, eq=False)
class DriveFrame:
    """One frame of a drive. The image, boundaries and objects are worked out when first asked for."""

    drive: "Drive"
    index: int
    stamp: float
    station: float
    pose: Pose
    state: LaneState
    """In the lane that the vehicle's middle is in."""
    odometry: Odometry
    """The true speed and yaw rate, as means since the frame before."""

    @cached_property
    def camera(self) -> Camera:
        """As it points in this frame, after bounce and knocks."""
        return turned(self.drive.camera, *self.drive.camera_turns[self.index].tolist())

    @cached_property
    def image(self) -> Image:
        drive = self.drive
        world = drive.traffic.world_at(drive.world, self.stamp, self.pose)
        return drive.renderer.render(world, self.pose, self.index, *drive.camera_turns[self.index].tolist())

    @cached_property
    def boundaries(self) -> list[tuple[Boundary, Points, Points]]:
        """Each painted boundary in view, left to right, with its image and ground points."""
        return self.drive.road.visible_boundaries(self.camera, self.pose, self.drive.world.hills)

    @cached_property
    def objects(self) -> list[TrueObject]:
        """The road users in the image, hidden or not, nearest first."""
        drive = self.drive
        near = true_objects(drive.traffic, self.stamp, self.pose, drive.speed, self.camera, drive.world.hills)
        return [found for found in near if found.box is not None]

    def position(self, boundary: Boundary) -> int:
        """+1, +2 ... leftward from the vehicle; -1, -2 ... rightward; 0 if its paint has not yet begun."""
        painted = [each for each in self.drive.road.boundaries if each.start <= self.station]
        if boundary not in painted:
            return 0
        offset = self.drive.offsets[self.index]
        to_the_left = sum(self.drive.road.offset_of(each, self.station) > offset for each in painted)
        rank = to_the_left - painted.index(boundary)
        return int(rank if rank > 0 else rank - 1)


@dataclass(frozen=True, eq=False)
class Drive:
    camera: Camera
    """At rest, and before any knock."""
    road: Road
    world: World
    """The scenery, without the traffic."""
    look: Look
    fps: float
    speed: float
    offsets: Array
    """Metres to the left of the road's centre line, in each frame."""
    camera_turns: Array
    """Pitch and yaw on top of the mount's, in each frame."""
    traffic: Traffic
    conditions: Conditions

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.camera, self.look)

    def __len__(self) -> int:
        return len(self.offsets)

    def frames(self) -> Iterator[DriveFrame]:
        centre, width = self.road.centre, self.road.lane_width
        sideways = np.gradient(self.offsets) * self.fps if len(self) > 1 else np.zeros(len(self))
        headings = np.arctan2(sideways, self.speed) + (self.conditions.parked_at or 0.0)
        stations = START_STATION_M * self.conditions.scale + self.speed * (np.arange(len(self)) / self.fps)
        places = np.column_stack([stations, self.offsets, headings]).tolist()
        for index, (station, offset, heading) in enumerate(places):
            state = LaneState(
                True, math.remainder(offset, width), heading, centre.curvature_at(station), width
            )
            before = max(index - 1, 0)  # The first frame has the motion of the second.
            odometry = self._motion(places[before : before + 2])
            pose = centre.pose_at(station, offset, heading)
            yield DriveFrame(self, index, index / self.fps, station, pose, state, odometry)

    def _motion(self, places: list[list[float]]) -> Odometry:
        """From one frame's station, offset and heading to the next's."""
        if len(places) < 2:
            return Odometry(self.speed, self.speed * self.road.centre.curvature_at(places[0][0]))
        before, after = (self.road.centre.pose_at(*place) for place in places)
        return Odometry(math.dist(before[:2], after[:2]) * self.fps, (after.yaw - before.yaw) * self.fps)


def road_drive(
    camera: Camera,
    seed: int,
    seconds: float,
    fps: float = 30.0,
    manoeuvre: Manoeuvre = "centred",
    weather: Weather = "clear",
    conditions: Conditions = PLAIN,
) -> Drive:
    """A drive at a steady speed, weaving as a driver does. A manoeuvre repeats every 12 seconds."""
    rng = np.random.default_rng(seed)
    # Conditions draw from streams of their own, so that they leave the rest of a seed's drive as it is.
    for_camera, for_scenery, for_traffic = np.random.default_rng([seed, 1]).spawn(3)
    speed, width = _full_size_speed(rng.uniform(USUAL_SPEED, 30), conditions), rng.uniform(3.2, 3.8)
    lanes = int(rng.integers(2, 5))
    own_lane, yellow = int(rng.integers(lanes)), bool(rng.random() < 0.5)
    lanes, own_lane = _lanes_for(conditions, lanes, own_lane)
    times = np.arange(round(seconds * fps)) / fps
    weave = sum(
        rng.uniform(0.04, 0.12) * np.sin(math.tau * (times / period + rng.random()))
        for period in (rng.uniform(6, 10), rng.uniform(13, 25))
    )
    offsets = weave + _excursion(rng, times, manoeuvre, width, towards_left=own_lane >= lanes / 2)
    if not speed:
        offsets = np.repeat(offsets[:1], len(times))
    look = random_look(rng, weather)

    length, feature = speed * seconds + ROAD_BEYOND_END_M, START_STATION_M + speed * FEATURE_START_S
    if conditions.hairpin_radius:
        centre = hairpin_centre_line(rng, length, feature, conditions.hairpin_radius)
    else:
        design_speed = speed if speed > WALKING_PACE else USUAL_SPEED
        centre = random_centre_line(rng, length, design_speed**2 / CORNERING_M_S2)
    road = Road.along(centre, lanes, own_lane, width, yellow)
    if conditions.exit_angle:
        road = road.with_exit(feature, conditions.exit_angle)
    if not conditions.painted:
        road = road.without_paint()
    world = _roughened(road_world(road, rng), road, conditions, for_scenery)
    users = _road_users(for_traffic, road, speed, times, offsets) if conditions.traffic else []

    scale, turns = conditions.scale, conditions.camera_turns(for_camera, times)
    if scale != 1:
        road, world = road.scaled(scale), world.scaled(scale)
    traffic = Traffic(road.centre, users)
    return Drive(camera, road, world, look, fps, speed * scale, offsets * scale, turns, traffic, conditions)


def _full_size_speed(usual: float, conditions: Conditions) -> float:
    if conditions.parked_at is not None:
        return 0.0
    if conditions.speed is not None:
        return conditions.speed / conditions.scale
    return math.sqrt(CORNERING_M_S2 * abs(conditions.hairpin_radius)) or usual


def _lanes_for(conditions: Conditions, lanes: int, own_lane: int) -> tuple[int, int]:
    """How many lanes there are, and which is the vehicle's, counted from the left."""
    if conditions.hairpin_radius or not conditions.painted:
        lanes, own_lane = 2, own_lane % 2
    if conditions.exit_angle > 0:
        return lanes, 0
    if conditions.exit_angle < 0 or conditions.parked_at is not None:
        return lanes, lanes - 1
    return lanes, own_lane


def _roughened(world: World, road: Road, conditions: Conditions, rng: Generator) -> World:
    if conditions.hairpin_radius:
        world = with_clear_lanes(world, road)
    if conditions.textured:
        world = with_coarse_asphalt(world)
    if conditions.seams:
        world = with_seams(world, road, rng)
    if conditions.hill_radius:
        wavelength, phase = rng.uniform(*HILL_WAVELENGTH_M), rng.uniform(0, math.tau)
        world = replace(world, hills=Hills.with_radius(conditions.hill_radius, wavelength, phase))
    return world


def _road_users(rng: Generator, road: Road, speed: float, times: Array, offsets: Array) -> list[RoadUser]:
    seconds = float(times.max(initial=0))
    if not speed:
        passing = rng.choice([-1, 1]) * rng.uniform(*PASSING_SPEED)
        reach = abs(passing) * seconds + ROAD_BEYOND_END_M / 4
        return list(lane_of_vehicles(rng, road.lane_width, passing, -reach, reach, PASSING_SPACING_M))
    lead, *others = ordinary_traffic(road, rng, START_STATION_M, speed, seconds).users
    straying = np.abs(offsets) > ROOM_ASIDE_M
    times, offsets = times[straying], offsets[straying]

    def is_in_the_way(user: RoadUser) -> bool:
        along = user.station - START_STATION_M + (user.speed - speed) * times
        room = np.abs(user.offset - offsets) - (user.size.width + CAR.vehicle_width) / 2
        return bool(np.any((np.abs(along) < ROOM_ALONG_M) & (room < ROOM_ASIDE_M)))

    return [lead, *(user for user in others if not is_in_the_way(user))]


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

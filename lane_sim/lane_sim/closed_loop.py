"""Lets a driver steer by the rendered camera alone, and times how long it keeps its lane."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Surface, World
from lane_sim.roads.tracks import START_STATION_M, DrivingTrack
from lane_sim.vehicle import SimulatedVehicle

Ending: TypeAlias = Literal["held", "departed", "stopped"]
Driver: TypeAlias = Callable[[Frame, float], tuple[float, float]]
"""From a frame and the present speed to a steering angle and a speed."""

FRAME_PERIOD_S = 0.1
START_SPEED, CRAWLING_SPEED = 10.0, 1.0
SIGHT_M, SCENERY_STRIDE_M = 200.0, 50.0
GUST_TIME_S = 1.5


@dataclass(frozen=True)
class Outcome:
    seconds: float
    ending: Ending
    """A run ends early when a wheel crosses a boundary, or when the driver gives up and stops."""
    distance: float
    rms_offset: float
    largest_offset: float


def keep_lane(
    track: DrivingTrack,
    driver: Driver,
    camera: Camera | None,
    seconds: float,
    gust_growth: float = 0.0,
    seed: int = 0,
) -> Outcome:
    """Drive for `seconds`. Without a camera nothing is rendered, for a driver who does not look.

    `gust_growth` adds a seeded side wind: a steering error whose spread grows by so many radians a second.
    """
    centre = track.road.centre
    vehicle = SimulatedVehicle(centre.pose_at(START_STATION_M), START_SPEED)
    room = (track.road.lane_width - vehicle.chassis.vehicle_width) / 2
    renderer = Renderer(camera, track.look) if camera else None
    image = np.zeros((1, 1, 3), np.uint8)
    rng, gust, memory = np.random.default_rng(seed), 0.0, math.exp(-FRAME_PERIOD_S / GUST_TIME_S)
    station, scenery_station, scenery, offsets = START_STATION_M, -math.inf, track.world, []
    ending: Ending = "held"
    for step in range(max(round(seconds / FRAME_PERIOD_S), 1)):
        time = step * FRAME_PERIOD_S
        if station > centre.stations[-1] - SCENERY_STRIDE_M:
            raise LanewayError(
                f"the vehicle reached the end of the track after {time:.0f} s: it drives too fast"
            )
        if renderer:
            if abs(station - scenery_station) > SCENERY_STRIDE_M:
                scenery_station, scenery = station, nearby(track.world, vehicle.pose)
            image = renderer.render(scenery, vehicle.pose, step)
        angle, speed = driver(Frame(image, time, "simulator", camera), vehicle.speed)
        if not math.isfinite(angle + speed):
            raise LanewayError(f"the driver asked for an angle of {angle} and a speed of {speed}")
        gust = memory * gust + math.sqrt(1 - memory**2) * rng.standard_normal()
        vehicle.step(angle + gust * gust_growth * time, speed, FRAME_PERIOD_S)
        station, offset = centre.locate(vehicle.pose)
        offsets.append(abs(offset))
        if abs(offset) > room or vehicle.speed < CRAWLING_SPEED:
            ending = "departed" if abs(offset) > room else "stopped"
            break
    rms = math.sqrt(np.mean(np.square(offsets)))
    kept = round(len(offsets) * FRAME_PERIOD_S, 6)
    return Outcome(kept, ending, station - START_STATION_M, rms, max(offsets))


def nearby(world: World, pose: Pose) -> World:
    """What can be seen over the next stride, so that a frame costs the same on a track of any length."""
    middle = pose.to_world(np.array([SIGHT_M / 2, 0.0]))

    def near(points: Points) -> Array:
        return np.square(points[:, :2] - middle).sum(axis=1) < (0.75 * SIGHT_M) ** 2

    surfaces = [Surface(each.quads[near(each.quads[:, 0])], each.material) for each in world.surfaces]
    boxes = [world.boxes[i] for i in np.flatnonzero(near(world.box_table))]
    return World(world.ground, surfaces, boxes, world.lamps)

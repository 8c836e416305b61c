"""A driver who knows the road exactly, and demonstrates it for a network to learn from."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lane_core.arrays import Image
from lane_core.camera import Camera
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.tracks import START_STATION_M, DrivingTrack
from lane_sim.vehicle import SimulatedVehicle

CRUISE_SPEED = 12.0
CORNERING_M_S2 = 2.2
BRAKING_PREVIEW_M = 30.0
STEP_S, STEPS_PER_ROW = 0.1, 5
ROWS_PER_PUSH = 6
LARGEST_PUSH_M, LARGEST_PUSH_RAD = 1.0, 0.1


class Demonstration(NamedTuple):
    stamp: float
    images: list[Image]
    """Centre, left and right."""
    steering_angle: float
    speed: float


class Expert(NamedTuple):
    centre: CentreLine
    look_ahead: float
    """Metres."""

    def command(self, vehicle: SimulatedVehicle) -> tuple[float, float]:
        """Pure pursuit's angle, and a speed that suits the bend ahead."""
        station, _ = self.centre.locate(vehicle.pose)
        ahead, aside = vehicle.pose.to_vehicle(np.array(self.centre.pose_at(station + self.look_ahead)[:2]))
        angle = math.atan(2 * vehicle.chassis.wheelbase * aside / (ahead**2 + aside**2))
        preview = station + np.linspace(0, BRAKING_PREVIEW_M, 8)
        sharpest = np.abs(np.interp(preview, self.centre.stations, self.centre.curvatures)).max()
        return angle, min(CRUISE_SPEED, math.sqrt(CORNERING_M_S2 / max(sharpest, 1e-9)))


def demonstrate(
    track: DrivingTrack, camera: Camera, rows: int, rng: Generator, look_ahead: float, side_camera: float
) -> Iterator[Demonstration]:
    """Drive with two more cameras, `side_camera` metres to each side. Now and then the vehicle is pushed off
    its line, since a network that has only seen good driving cannot recover from its own mistakes."""
    centre, renderer = track.road.centre, Renderer(camera, track.look)
    expert = Expert(centre, look_ahead)
    vehicle = SimulatedVehicle(centre.pose_at(START_STATION_M), CRUISE_SPEED)
    for row in range(rows):
        if row % ROWS_PER_PUSH == ROWS_PER_PUSH - 1:
            offset, heading = rng.uniform(-1, 1, 2) * (LARGEST_PUSH_M, LARGEST_PUSH_RAD)
            vehicle = replace(vehicle, pose=centre.pose_at(centre.locate(vehicle.pose)[0], offset, heading))
        places = vehicle.pose.to_world(np.array([(0, 0), (0, side_camera), (0, -side_camera)]))
        poses = [vehicle.pose._replace(x=x, y=y) for x, y in places.tolist()]
        images = [renderer.render(track.world, pose, int(rng.integers(1 << 30))) for pose in poses]
        yield Demonstration(row * STEP_S * STEPS_PER_ROW, images, *expert.command(vehicle))
        for _ in range(STEPS_PER_ROW):
            vehicle.step(*expert.command(vehicle), STEP_S)

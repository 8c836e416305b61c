"""Seeded taxi drives that weave along a centre line, in JPEG, with their truth."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias, get_args

import cv2
import numpy as np
from numpy.random import Generator

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from lane_sim.airfields.layout import Airfield, random_airfield
from lane_sim.airfields.scenery import airfield_world, own_aircraft
from lane_sim.airfields.scenes import CURVE_RADIUS_M, JPEG_QUALITY
from lane_sim.rendering.looks import random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import World
from lane_sim.roads.layout import CentreLine

DriveCondition: TypeAlias = Literal["clear", "night", "fog", "bare", "worn", "aircraft"]
"""Bare ground has no texture at all."""
DRIVE_CONDITIONS: tuple[DriveCondition, ...] = get_args(DriveCondition)
PERIOD_S = 0.1
SPEED_M_S, SPEED_SWING_M_S, SPEED_CYCLE_S = 8.0, 1.5, 15.0
WEAVE_M, WEAVE_CYCLE_M = 0.5, 95.0
LINE_BEYOND_M = 50.0
"""The route goes on this far after the drive's end."""
WEAR = 0.3
TIGHTEST_RADIUS_M, CHORD_M = 20.0, 5.0
"""No airliner takes a tighter bend at these speeds."""
STRETCH_TRIALS = 100


class DriveFrame(NamedTuple):
    image: Image
    stamp: float
    state: LaneState
    speed: float
    """The mean since the frame before."""
    beacons: Points
    """Their feet, in the vehicle frame."""
    visibility: float
    """In metres."""


def taxi_drive(
    camera: Camera, seed: int, condition: DriveCondition, length: float, airfield: Airfield | None = None
) -> Iterator[DriveFrame]:
    """`length` metres on `airfield`, or on a generated one."""
    rng = np.random.default_rng(seed)
    airfield = airfield or random_airfield(rng, max(900.0, 2 * length))
    route, start = _stretch_with_a_bend(airfield, length, rng)
    world = airfield_world(airfield, rng, wear=WEAR * (condition == "worn"))
    world = _without_texture(world) if condition == "bare" else world
    look = random_look(rng, condition if condition in ("night", "fog") else "clear")
    look = replace(look, headlights=look.headlights * math.sqrt(max(camera.mount.height / 2, 1)))
    renderer, phase = Renderer(camera, look), rng.uniform(0, math.tau)

    def place(station: float) -> complex:
        return complex(
            *route.pose_at(station, WEAVE_M * math.sin(math.tau * station / WEAVE_CYCLE_M + phase))[:2]
        )

    station, last, index = start, place(start), 0
    while station < start + length:
        here, stamp = place(station), index * PERIOD_S
        pose = Pose(here.real, here.imag, cmath.phase(place(station + 1) - place(station - 1)))
        aircraft = own_aircraft(pose, camera.mount.height) if condition == "aircraft" else []
        image = renderer.render(
            replace(world, boxes=world.boxes + aircraft) if aircraft else world, pose, index
        )
        speed, beacons = abs(here - last) / PERIOD_S, pose.to_vehicle(airfield.beacons)
        yield DriveFrame(_compressed(image), stamp, route.state_at(pose), speed, beacons, look.visibility)
        station += PERIOD_S * (SPEED_M_S + SPEED_SWING_M_S * math.sin(math.tau * stamp / SPEED_CYCLE_S))
        last, index = here, index + 1


def _stretch_with_a_bend(airfield: Airfield, length: float, rng: Generator) -> tuple[CentreLine, float]:
    """A route and the station to start from. If no such stretch turns up, the last one tried does."""
    room = np.array([max(route.stations[-1] - length - LINE_BEYOND_M, 0) for route in airfield.routes])
    if not room.any():
        raise LanewayError(
            f"the layout has no centre line of {length + LINE_BEYOND_M:g} m: give a smaller --length"
        )
    for _ in range(STRETCH_TRIALS):
        index = rng.choice(len(room), p=room / room.sum())
        route, start = airfield.routes[index], rng.uniform(0, room[index])
        headings = np.interp(
            np.arange(start, start + length + CHORD_M, CHORD_M), route.stations, route.headings
        )
        if 1 / CURVE_RADIUS_M < np.abs(np.diff(headings)).max() / CHORD_M < 1 / TIGHTEST_RADIUS_M:
            break
    return route, start


def _without_texture(world: World) -> World:
    surfaces = [replace(s, material=replace(s.material, grain=0, blotches=0)) for s in world.surfaces]
    return replace(world, ground=replace(world.ground, grain=0, blotches=0), surfaces=surfaces)


def _compressed(image: Image) -> Image:
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

"""Rendered drives along a road or a taxiway, with exact truth."""

import math
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np

from lane_core.camera import Camera, Intrinsics
from lane_core.camera_file import load_camera
from lane_core.errors import LanewayError
from lane_core.pipeline import Fields, Frame
from lane_core.pose import Pose
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.drives import DriveFrame, Manoeuvre, road_drive
from lane_sim.roads.tracks import START_STATION_M
from lane_sim.scenarios import ScenarioSettings, make_scenario
from lane_sim.vehicle import Chassis
from lane_tools.options import CameraOptions
from lane_tools.recording.takes import VIDEO_FILE, Take
from lane_tools.replay.truth import LANES_TOPIC, STATE_TOPIC, STEERING_TOPIC

USUAL_SIZE, LONGEST_SIDE = (1280, 720), 4096
TAXI_SPEED = 8.0
TAXI_WEAVE_M, TAXI_WAVELENGTH_M = 0.5, 120.0
TAXIWAY_BEYOND_END_M = 400.0


def chosen_camera(options: CameraOptions, size: str | None, usual: Camera) -> Camera:
    """The usual camera, but for what the options say."""
    lens, mount = load_camera(options.camera, options.rectified) if options.camera else (None, None)
    width, height = (lens.width, lens.height) if lens else USUAL_SIZE
    if size is not None:
        sides = re.fullmatch(r"(\d{2,4})[x×](\d{2,4})", size.lower())
        width, height = map(int, sides.groups()) if sides else (0, 0)
        if not 16 <= min(width, height) <= max(width, height) <= LONGEST_SIDE:
            raise LanewayError(f"--size takes two sides from 16 to {LONGEST_SIDE}, such as 1280x720")
    if options.fov is not None or lens is None:
        fov = usual.intrinsics.fov if options.fov is None else math.radians(options.fov)
        lens = Intrinsics.from_fov(width, height, fov)
    return Camera(
        lens.resized(width, height), replace(mount or usual.mount, **options.settings().mount_values())
    )


def road_takes(
    camera: Camera, seed: int, frames: int, fps: float, weather: Weather, manoeuvre: Manoeuvre
) -> Iterator[Take]:
    drive = road_drive(camera, seed, (frames + 1) / fps, fps, manoeuvre, weather)
    for shot, following in pairwise(drive.frames()):
        truth = {
            STATE_TOPIC: asdict(shot.state),
            LANES_TOPIC: {"lanes": _lanes(shot)},
            STEERING_TOPIC: _steering(shot.pose, following.pose, drive.speed, fps),
        }
        yield Take(Frame(shot.image, shot.stamp, VIDEO_FILE, camera), truth)


def taxiway_takes(camera: Camera, seed: int, frames: int, fps: float, weather: Weather) -> Iterator[Take]:
    length = TAXI_SPEED * frames / fps + TAXIWAY_BEYOND_END_M
    scenario = make_scenario(ScenarioSettings(world="taxiway", seed=seed, length=length))
    renderer = Renderer(camera, random_look(np.random.default_rng(seed), weather))
    for index in range(frames):
        distance, wave = TAXI_SPEED * index / fps, math.tau / TAXI_WAVELENGTH_M
        offset, slope = (
            TAXI_WEAVE_M * math.sin(wave * distance),
            TAXI_WEAVE_M * wave * math.cos(wave * distance),
        )
        pose = scenario.route.pose_at(START_STATION_M + distance, offset, math.atan(slope))
        frame = Frame(renderer.render(scenario.world, pose, index), index / fps, VIDEO_FILE, camera)
        yield Take(frame, {STATE_TOPIC: asdict(scenario.state_at(pose))})


def _lanes(shot: DriveFrame) -> list[Fields]:
    return [
        {
            "id": shot.drive.road.boundaries.index(boundary) + 1,
            "confidence": 1.0,
            "position": shot.position(boundary),
            "marking": boundary.marking,
            "color": boundary.color,
            "image_points": image_points,
            "ground_points": ground_points,
        }
        for boundary, image_points, ground_points in shot.boundaries
    ]


def _steering(pose: Pose, following: Pose, speed: float, fps: float) -> Fields:
    """The angle at which the simulated car would turn from one pose to the next."""
    curvature = (following.yaw - pose.yaw) * fps / speed
    return {"steering_angle": math.atan(Chassis().wheelbase * curvature), "speed": speed}

"""Rendered drives along a road or a taxiway, with exact truth."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np

from lane_core.bags.frames import BagFrame
from lane_core.camera import Camera, Intrinsics
from lane_core.camera_file import load_camera
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.pipeline import Fields, Frame
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_sim.odometry import odometry_fields
from lane_sim.rendering.looks import Weather, random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.conditions import Conditions
from lane_sim.roads.drives import DriveFrame, Manoeuvre, road_drive
from lane_sim.roads.tracks import START_STATION_M
from lane_sim.scenarios import ScenarioSettings, make_scenario
from lane_tools.recording.writers import VIDEO_FILE, LabelledFrame, Signal
from lane_tools.truth import (
    LANES_TOPIC,
    OBJECTS_TOPIC,
    ODOMETRY_TOPIC,
    STATE_TOPIC,
    STEERING_TOPIC,
    TRUTH_TYPES,
)

VEHICLE_ODOMETRY_TOPIC = "/odom"
USUAL_SIZE = (1280, 720)
SHORTEST_SIDE, LONGEST_SIDE = 16, 4096
TAXI_SPEED = 8.0
TAXI_WEAVE_M, TAXI_WAVELENGTH_M = 0.5, 120.0
TAXIWAY_BEYOND_END_M = 400.0


def chosen_camera(options: CameraSettings, size: str | None, usual: Camera) -> Camera:
    """The usual camera, but for what the options say."""
    lens, mount = load_camera(options.file, options.rectified) if options.file else (None, None)
    width, height = (lens.width, lens.height) if lens else USUAL_SIZE
    if size is not None:
        sides = re.fullmatch(r"(\d{2,4})[x×](\d{2,4})", size.lower())
        width, height = map(int, sides.groups()) if sides else (0, 0)
        if not SHORTEST_SIDE <= min(width, height) <= max(width, height) <= LONGEST_SIDE:
            raise LanewayError(
                f"--size takes two sides from {SHORTEST_SIDE} to {LONGEST_SIDE}, such as 1280x720"
            )
    if options.fov is not None or lens is None:
        fov = usual.intrinsics.fov if options.fov is None else math.radians(options.fov)
        lens = Intrinsics.from_fov(width, height, fov)
    return Camera(lens.resized(width, height), replace(mount or usual.mount, **options.mount_values()))


def road_frames(
    camera: Camera,
    seed: int,
    frames: int,
    fps: float,
    weather: Weather,
    manoeuvre: Manoeuvre,
    traffic: bool = False,
) -> Iterator[LabelledFrame]:
    drive = road_drive(camera, seed, (frames + 1) / fps, fps, manoeuvre, weather, Conditions(traffic=traffic))
    for rendered, following in pairwise(drive.frames()):
        # A message gives the motion at its stamp, which is between the means before and after.
        speed, yaw_rate = np.mean([rendered.odometry, following.odometry], axis=0).tolist()
        truth = {
            STATE_TOPIC: asdict(rendered.state),
            LANES_TOPIC: {"lanes": _lanes(rendered)},
            STEERING_TOPIC: _steering(rendered.pose, following.pose, drive.speed, fps),
            ODOMETRY_TOPIC: odometry_fields(rendered.pose, speed, yaw_rate),
            OBJECTS_TOPIC: {"looking": True, "objects": [found.fields() for found in rendered.objects]},
        }
        yield LabelledFrame(Frame(rendered.image, rendered.stamp, VIDEO_FILE, camera), truth)


def taxiway_frames(
    camera: Camera, seed: int, frames: int, fps: float, weather: Weather
) -> Iterator[LabelledFrame]:
    length = TAXI_SPEED * frames / fps + TAXIWAY_BEYOND_END_M
    scenario = make_scenario(ScenarioSettings(world="taxiway", seed=seed, length=length))
    renderer = Renderer(camera, random_look(np.random.default_rng(seed), weather))

    def pose_in(frame_number: float) -> Pose:
        distance, wave = TAXI_SPEED * frame_number / fps, math.tau / TAXI_WAVELENGTH_M
        offset = TAXI_WEAVE_M * math.sin(wave * distance)
        slope = TAXI_WEAVE_M * wave * math.cos(wave * distance)
        return scenario.route.pose_at(START_STATION_M + distance, offset, math.atan(slope))

    for index in range(frames):
        before, pose, after = (pose_in(index + step) for step in (-0.5, 0, 0.5))
        motion = math.dist(before[:2], after[:2]) * fps, (after.yaw - before.yaw) * fps
        truth = {STATE_TOPIC: asdict(scenario.state_at(pose)), ODOMETRY_TOPIC: odometry_fields(pose, *motion)}
        frame = Frame(renderer.render(scenario.world, pose, index), index / fps, VIDEO_FILE, camera)
        yield LabelledFrame(frame, truth)


def odom_signals(frames: Iterable[LabelledFrame]) -> Iterator[Signal]:
    """The true odometry once more, as the vehicle's own."""
    for labelled in frames:
        now = BagFrame.of(labelled.frame).stamp_ns
        yield Signal(
            VEHICLE_ODOMETRY_TOPIC, TRUTH_TYPES[ODOMETRY_TOPIC], labelled.truth[ODOMETRY_TOPIC], now, now
        )


def _lanes(rendered: DriveFrame) -> list[Fields]:
    return [
        {
            "id": rendered.drive.road.boundaries.index(boundary) + 1,
            "confidence": 1.0,
            "position": rendered.position(boundary),
            "marking": boundary.marking,
            "color": boundary.color,
            "image_points": image_points,
            "ground_points": ground_points,
        }
        for boundary, image_points, ground_points in rendered.boundaries
    ]


def _steering(pose: Pose, following: Pose, speed: float, fps: float) -> Fields:
    """The angle at which the simulated car would turn from one pose to the next."""
    curvature = (following.yaw - pose.yaw) * fps / speed
    return {"steering_angle": CAR.steering_angle(curvature), "speed": speed}

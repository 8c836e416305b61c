"""From the simulated world to what the steering node hears: the camera, its faults, and the pipelines."""

import math
from collections import deque
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from lane_core.arrays import Image, Points
from lane_core.camera_health import CameraHealth, PictureCheck
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion, Odometry
from lane_core.objects import TrackedObject
from lane_core.pipeline import Frame
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_sim.closed_loop import SCENERY_STRIDE_M, nearby
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.vehicle import SimulatedVehicle
from lane_tools.experiments.driving.stage import Stage
from steering_control.control.controller import Controller
from steering_control.control.free_space import Scan
from steering_control.pipeline import SteeringPipeline, SteeringSettings

KNOCK_RAD = math.radians(7)
DIVE_RAD_PER_M_S2, DIVE_STEP_RAD = math.radians(0.2), math.radians(0.2)
"""How the nose dips under braking. The renderer is quick only while the pitch stays the same."""
DRAWN_BEHIND_M, DRAWN_AHEAD_M = 6.0, 140.0
"""Half a bus, and where a car is a few pixels high."""
FROZEN_NOISE = 3.0
"""Grey levels."""


class Heard(NamedTuple):
    """One frame's messages."""

    stamp: float
    health: CameraHealth
    state: LaneState
    path: Points
    motions: list[Motion]
    calibration: str
    objects: list[TrackedObject] | None
    scan: Scan | None
    prediction: tuple[float, float, str] | None = None
    """The network's curvature, speed and refusal."""

    def tell(self, controller: Controller, now: float) -> None:
        """In the order in which the nodes publish them."""
        stamp = self.stamp
        controller.hear_camera(self.health, stamp, now)
        controller.hear_lane(self.state, stamp, now)
        controller.hear_calibration(self.calibration, now)
        controller.hear_path(self.path)
        for motion in self.motions:
            controller.hear_motion(motion, stamp, now)
        controller.hear_objects(self.objects, stamp, now)
        if self.scan:
            controller.hear_free_space(self.scan, stamp, now)
        if self.prediction:
            controller.hear_prediction(*self.prediction, stamp, now)


class Pipelines:
    """What the camera nodes run."""

    def __init__(self, driver: str = "follower", model: str = "default") -> None:
        self._lanes = LanePipeline(LaneSettings(), _detector(model))
        self._network = None if driver == "follower" else SteeringPipeline(SteeringSettings(model=driver))
        self._check = PictureCheck()

    def process(self, frame: Frame) -> Heard:
        result = self._lanes.process(frame)
        health = self._check.health(frame.image, self._lanes.interruption)
        objects = result.objects if result.surroundings.looking else None
        seen = result.free_space and result.free_space.scan
        fields = seen.message() if seen else None
        scan = Scan(*(fields[name] for name in Scan._fields)) if fields else None
        offer = self._network.process(frame) if self._network else None
        prediction = (offer.curvature, offer.speed, offer.reason) if offer else None
        motions = [result.motion]
        if odometry := result.movement.visual_odometry:
            twist = odometry["twist"]["twist"]
            motions.append(Motion(True, twist["linear"]["x"], twist["angular"]["z"], "camera"))
        status = result.calibration.status
        return Heard(
            frame.stamp, health, result.state, result.path, motions, status, objects, scan, prediction
        )


class RenderedPerception:
    def __init__(self, stage: Stage, model: str = "default") -> None:
        self._stage, self._pipelines = stage, Pipelines(stage.driver, model)
        self._renderer = Renderer(stage.camera, stage.track.look)
        self._traffic = Traffic(stage.track.road.centre, stage.users)
        self._scenery, self._scenery_place = stage.track.world, (math.inf, math.inf)
        self._buffers: deque[Image] = deque(maxlen=2 + stage.seed % 2)
        self._rng = np.random.default_rng(stage.seed)

    def see(self, time: float, vehicle: SimulatedVehicle) -> Heard:
        odometry = Odometry(vehicle.speed, vehicle.yaw_rate) if self._stage.has_odometry else None
        image = self._picture(time, vehicle)
        return self._pipelines.process(Frame(image, time, camera=self._stage.camera, odometry=odometry))

    def _picture(self, time: float, vehicle: SimulatedVehicle) -> Image:
        fault = self._stage.fault_at(time)
        if fault == "repeated buffers":
            self._buffers.rotate(-1)
            return self._buffers[-1]
        if fault == "frozen under a clock":
            return cv2.putText(
                self._buffers[-1].copy(), f"12:00:{time:06.3f}", (10, 40), 0, 1.0, (255,) * 3, 2
            )
        if fault == "frozen with noise":
            noise = self._rng.normal(0, FROZEN_NOISE, self._buffers[-1].shape)
            return (self._buffers[-1] + noise).clip(0, 255).astype(np.uint8)
        if fault == "text":
            return page_of_text(self._stage.camera.size, self._rng)
        self._buffers.append(self._render(time, vehicle, fault))
        return cv2.flip(self._buffers[-1], 1) if fault == "mirrored" else self._buffers[-1]

    def _render(self, time: float, vehicle: SimulatedVehicle, fault: str) -> Image:
        stage, pose = self._stage, vehicle.pose
        if math.dist(pose[:2], self._scenery_place) > SCENERY_STRIDE_M:
            self._scenery, self._scenery_place = nearby(stage.track.world, pose), pose[:2]
        scenery = self._scenery
        if fault == "no paint":  # Nor an edge of the asphalt, which would do for a boundary.
            scenery = replace(scenery, ground=scenery.surfaces[0].material, surfaces=[], boxes=[])
        dive = DIVE_STEP_RAD * round(-vehicle.acceleration * DIVE_RAD_PER_M_S2 / DIVE_STEP_RAD)
        yaw = stage.mount_yaw_error + (stage.side * KNOCK_RAD if fault == "knocked" else 0.0)
        station, _ = stage.track.road.centre.locate(pose)
        in_sight = self._traffic.between(station - DRAWN_BEHIND_M, station + DRAWN_AHEAD_M, time)
        world = in_sight.world_at(scenery, time, pose)
        return self._renderer.render(world, pose, int(self._rng.integers(1 << 30)), dive, yaw)


def page_of_text(size: tuple[int, int], rng: np.random.Generator) -> Image:
    width, height = size
    page, scale = np.full((height, width, 3), 240, np.uint8), rng.uniform(0.4, 1.1) * width / 640
    line_height = round(34 * scale)
    for row in range(line_height, height, line_height):
        words = "".join(rng.choice(list("etaoin shrdlu cmfwyp vbgk "), 120))
        cv2.putText(page, words, (8, row), 0, scale, (20, 20, 20), 1, cv2.LINE_AA)
    return page


@cache
def _detector(model: str) -> LaneDetector:
    return LaneDetector(DetectorSettings(model=model))

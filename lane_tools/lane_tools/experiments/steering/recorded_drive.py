"""What `laneway eval autonomy` puts in its loop: a recording with its motion, and a driver."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lane_core.bags.frames import BagFrame
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_core.sources import bag_files
from lane_perception.pipeline import LanePipeline, LaneSettings
from lane_tools.experiments.steering.autonomy import Steer
from lane_tools.inputs import Input
from lane_tools.truth_file import TRUTH_FILE, FileTruth
from steering_control.control.controller import is_lost
from steering_control.control.follower import Follower, FollowerSettings
from steering_control.pipeline import SteeringPipeline, SteeringSettings


class AutonomySettings(LaneSettings):
    follower: FollowerSettings = FollowerSettings()


class RecordedDrive:
    """Frames with the vehicle's motion: from a bag's odometry, a video's truth, or else from the camera."""

    def __init__(self, given: Input, settings: AutonomySettings) -> None:
        self.rig, self._path, self._settings = given.camera.rig(), given.path, settings
        self.source = given.open(self.rig)
        if self.source.stills:
            raise LanewayError(f"{given.path} is not a drive: give a video, a bag, or a folder with --fps")
        is_video = given.path.is_file() and not bag_files(given.path)
        self._truth = FileTruth(given.path, in_order=bool(given.fps)) if is_video else None
        self.motion_sources: set[str] = set()

    def __iter__(self) -> Iterator[Frame]:
        for frame in self.source:
            if frame.camera is None:
                problem = self.rig.problem or "give --camera, or --fov and --height"
                raise LanewayError(f"{self._path} cannot be redrawn without its camera: {problem}")
            name, odometry = self._motion(frame)
            if odometry:
                self.motion_sources.add(name)
            yield replace(frame, odometry=odometry)

    def _motion(self, frame: Frame) -> tuple[str, Odometry | None]:
        if frame.odometry:
            return "odometry", frame.odometry
        truth = self._truth.at(BagFrame.of(frame)).motion if self._truth else None
        if truth and math.isfinite(truth.yaw_rate):
            return TRUTH_FILE, truth
        seen = self._lanes.process(frame).motion
        return "camera", Odometry(seen.speed, seen.yaw_rate) if seen.valid else None

    @cached_property
    def _lanes(self) -> LanePipeline:
        return LanePipeline(self._settings)


class Drivers:
    """Each call gives the named driver with nothing remembered. The safety envelope is no part of it."""

    def __init__(self, name: str, settings: AutonomySettings) -> None:
        self._name, self._settings = name, settings
        if name == "follower":
            self._lanes = LanePipeline(settings)
        elif name != "straight":
            self._network = SteeringPipeline(SteeringSettings(model=name, wheelbase=settings.wheelbase))

    def __call__(self) -> Steer:
        if self._name == "straight":
            return lambda frame: 0.0
        if self._name == "follower":
            self._lanes.forget_tracks()
            return self._follow
        self._network.forget_tracks()
        return self._predict

    def _follow(self, frame: Frame) -> float | None:
        result = self._lanes.process(frame)
        if is_lost(result.state, result.motion.speed, self._settings):
            return None
        follower = Follower(self._settings.follower, self._settings.wheelbase)
        return follower.steer(result.state, result.motion.speed).steering_angle

    def _predict(self, frame: Frame) -> float | None:
        result = self._network.process(frame)
        return self._settings.steering_angle(result.curvature) if result.valid else None

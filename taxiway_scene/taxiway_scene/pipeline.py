"""From camera frames to taxiway scenes, with ids that last and the vehicle's place on its line."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, get_args

import cv2

from lane_core.arrays import Array, Image
from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.images import read_image
from lane_core.lane_state import PATH_TOPIC, PATH_TYPE
from lane_core.motion.calibration import SURVEYED_MOUNT, Calibration, MountCalibrator
from lane_core.motion.estimate import MOTION_TOPICS
from lane_core.motion.estimator import MotionEstimator
from lane_core.objects import OBJECT_TOPICS
from lane_core.pipeline import Frame, Pipeline
from taxiway_scene.detection import detect
from taxiway_scene.local_map.forks import Branch
from taxiway_scene.local_map.local_map import LocalMap
from taxiway_scene.local_map.mark_odometer import MarkOdometer
from taxiway_scene.local_map.riders import Riders
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.obstacles.finder import ObstacleFinder
from taxiway_scene.scene import CALIBRATION_TOPIC, SCENE_TOPIC, STATE_TOPIC, TaxiwayScene
from taxiway_scene.settings import TaxiwaySettings

__all__ = ["TaxiwayPipeline", "TaxiwaySettings"]

SMALLEST_CORRECTION_RAD = math.radians(0.1)
"""Each new mount needs a new top view, which takes longer than a frame."""


class TaxiwayPipeline(Pipeline[TaxiwayScene]):
    topics: ClassVar[Mapping[str, str]] = {
        SCENE_TOPIC: "lane_msgs/msg/TaxiwayScene",
        STATE_TOPIC: "lane_msgs/msg/LaneState",
        CALIBRATION_TOPIC: "lane_msgs/msg/MountCalibration",
        PATH_TOPIC: PATH_TYPE,
        **MOTION_TOPICS,
        **OBJECT_TOPICS,
    }

    def __init__(self, settings: TaxiwaySettings | None = None) -> None:
        self.settings = settings or TaxiwaySettings()
        self._mask = read_image(Path(self.settings.mask).expanduser()) if self.settings.mask else None
        self._view: TopView | None = None
        self._kept: Array | None = None
        self._branch = self.settings.branch
        self.reset()

    @property
    def branch(self) -> Branch:
        """The way to take at every fork. A change between frames counts until the vehicle is there."""
        return self._branch

    @branch.setter
    def branch(self, branch: Branch) -> None:
        if branch not in get_args(Branch):
            raise LanewayError(f"there is no branch {branch!r}; there are {', '.join(get_args(Branch))}")
        self._branch = branch

    def reset(self) -> None:
        super().reset()
        self._calibrator: MountCalibrator | None = None
        self._latest = TaxiwayScene()

    def forget_tracks(self) -> None:
        self._motion, self._map = MotionEstimator(), LocalMap(self.settings.max_offset)
        self._mark_odometer, self._riders = MarkOdometer(), Riders()
        self._obstacles = ObstacleFinder(self.settings, self._mask)

    def step(self, frame: Frame, elapsed: float) -> TaxiwayScene:
        strip, view = self.look_down(frame.image, self._calibrated(frame.camera))
        found = self._riders.remove(
            detect(strip, view, self.settings, self._map.expected_lines(elapsed)), view
        )
        from_marks = partial(self._mark_odometer.update, found, view.camera, elapsed)
        movement = self._motion.update(frame, view.camera, elapsed, second_opinion=from_marks)
        calibrator, calibration, doubt = self._calibrator, Calibration(), SURVEYED_MOUNT
        if calibrator:
            calibration, doubt = calibrator.calibration, calibrator.doubt
        scene = self._map.update(found, view.camera, doubt, movement.motion, elapsed, self.branch)
        self._riders.learn(found, view, self._map.travel)
        if calibrator:
            calibrator.update(self._map.mount_sample, movement.direction_of_travel, movement.motion, elapsed)
        if self.settings.obstacles:
            objects = self._obstacles.update(frame.image, view.camera, movement, scene.path, elapsed)
            scene = replace(scene, objects=objects or [], looking=objects is not None)
        self._latest = replace(scene, movement=movement, calibration=calibration, camera=view.camera)
        return self._latest

    def look_down(self, image: Image, camera: Camera | None) -> tuple[Image, TopView]:
        """The strip of the image that shows the ground, less what is masked, and its geometry."""
        if camera is None:
            raise LanewayError(
                "taxiways are found on the ground, so the camera must be known: give --camera FILE, or "
                "--fov, --height and --pitch (a node takes CameraInfo and TF, or its camera.* parameters)"
            )
        if self._view is None or self._view.camera != camera:
            self._view = TopView(camera, self.settings.max_range)
            if self._mask is not None:
                self._kept = self._view.strip(cv2.resize(self._mask, camera.size)).max(axis=2) // 128
        strip = self._view.strip(image)
        return (strip if self._kept is None else cv2.copyTo(strip, self._kept)), self._view

    def diagnostics(self) -> dict[str, str]:
        view, scene = self._view, self._latest
        return {
            "range": f"{view.range:g} m at {view.cell:.2g} m a cell" if view else "unknown",
            "followed line": str(scene.followed_line or "none"),
            "lane state": "valid" if scene.state.valid else f"not valid: {scene.state.problem}",
            "branch": self.branch,
            "obstacles": str(len(scene.objects)) if scene.looking else "not looking",
            "calibration": scene.calibration.status,
            **self._motion.diagnostics(),
        }

    def _calibrated(self, camera: Camera | None) -> Camera | None:
        if camera is None or not self.settings.calibrate:
            return camera
        if self._calibrator is None or self._calibrator.given != camera.mount:
            self._calibrator, self._mount = MountCalibrator(camera.mount), camera.mount
        best = self._calibrator.mount
        if (
            max(abs(best.pitch - self._mount.pitch), abs(best.yaw - self._mount.yaw))
            > SMALLEST_CORRECTION_RAD
        ):
            self._mount = best
        return Camera(camera.intrinsics, self._mount)

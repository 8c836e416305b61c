"""From a camera frame to tracked lanes, the vehicle's place among them and a departure warning."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field, model_validator

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.pipeline import Frame, Pipeline
from lane_core.vehicle import VehicleSettings
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.lanes.calibration import Calibration, MountCalibrator
from lane_perception.lanes.departure import DepartureWarning
from lane_perception.lanes.ego_lane import EgoLane
from lane_perception.lanes.tracking import BoundaryTrack, LaneTracker
from lane_perception.result import Lane, LaneResult

PAINT_PERIOD_S = 0.09
GROUND_RANGE = 100.0
"""In camera heights. Further out, a tenth of a degree of pitch moves a point by a fifth of its distance."""


class LaneSettings(VehicleSettings):
    detector: DetectorSettings = DetectorSettings()
    max_gap: float = Field(0.5, ge=0, le=2, description="Seconds for which an unseen boundary is predicted.")
    calibrate: bool = Field(True, description="Correct the camera's pitch and yaw from the lanes.")
    min_lane_width: float = Field(2.2, gt=0, description="Metres. Anything narrower is not taken for a lane.")
    max_lane_width: float = Field(5.2, gt=0, description="Metres. Anything wider is not taken for one lane.")
    warning_time: float = Field(1.0, ge=0, le=5, description="Seconds before a line is crossed to warn.")

    @model_validator(mode="after")
    def _widths_in_order(self) -> "LaneSettings":
        if self.min_lane_width >= self.max_lane_width:
            raise ValueError("min_lane_width must be less than max_lane_width")
        return self


class LanePipeline(Pipeline[LaneResult]):
    topics: ClassVar[Mapping[str, str]] = {
        "lanes": "lane_msgs/msg/LaneArray",
        "lane_state": "lane_msgs/msg/LaneState",
        "lane_calibration": "lane_msgs/msg/MountCalibration",
    }

    def __init__(self, settings: LaneSettings | None = None, detector: LaneDetector | None = None) -> None:
        self._settings = settings or LaneSettings()
        self._detector = detector or LaneDetector(self._settings.detector)
        self.reset()

    def step(self, frame: Frame, elapsed: float) -> LaneResult:
        self._now += elapsed
        detections = self._detector.detect(frame.image)
        camera = self._calibrated(frame.camera)
        own_slope = camera.mount.y / camera.mount.height if camera else 0.0
        tracks = self._tracker.update(detections, elapsed, frame.image.shape[0], own_slope)
        self._read_paint(tracks, frame.image)
        ground = _on_ground(tracks, camera)
        state = LaneState()
        if camera:
            sides = {track.position: points for track, points in zip(tracks, ground, strict=True)}
            state = self.ego_lane.update(sides.get(1), sides.get(-1), camera.mount, elapsed)
        state = self._departure.update(state, self._now)
        calibration = Calibration()
        if camera and self._calibrator:
            calibration = self._calibrator.calibration
            if self.ego_lane.fit and not any(t.unseen_for for t in tracks if abs(t.position) == 1):
                self._calibrator.update(
                    self.ego_lane.fit, self._departure.sideways_speed, frame.image, self._now
                )
        self.latest = LaneResult(list(map(_lane, tracks, ground)), state, calibration, camera)
        return self.latest

    def reset(self) -> None:
        super().reset()
        self._calibrator: MountCalibrator | None = None
        self._now = 0.0
        self.latest = LaneResult([], LaneState(), Calibration(), None)

    def forget_tracks(self) -> None:
        settings = self._settings
        self._tracker = LaneTracker(settings.max_gap)
        self.ego_lane = EgoLane(settings.min_lane_width, settings.max_lane_width)
        self._departure = DepartureWarning(settings.vehicle_width, settings.warning_time)

    def _calibrated(self, camera: Camera | None) -> Camera | None:
        if camera is None or not self._settings.calibrate:
            return camera
        if self._calibrator is None or self._calibrator.given != camera.mount:
            self._calibrator = MountCalibrator(camera.mount)
        return Camera(camera.intrinsics, self._calibrator.mount)

    def _read_paint(self, tracks: list[BoundaryTrack], image: Image) -> None:
        """Paint changes slowly, so boundaries take turns once each has been read."""
        waiting = sorted((t for t in tracks if not t.unseen_for), key=lambda track: track.paint.read_at)
        due = bool(waiting) and self._now - waiting[-1].paint.read_at > PAINT_PERIOD_S
        for turn, track in enumerate(waiting):
            if (due and turn == 0) or track.paint.read_at == -math.inf:
                track.paint.read(image, track.points, self._tracker.horizon, self._now)

    def diagnostics(self) -> dict[str, str]:
        result = self.latest
        problem = self.ego_lane.problem if result.camera else "the camera is unknown"
        return {
            "boundaries": str(len(result.lanes)),
            "lane state": "valid" if result.state.valid else f"not valid: {problem}",
            "calibration": result.calibration.status,
        }


def _on_ground(tracks: list[BoundaryTrack], camera: Camera | None) -> list[Points]:
    if camera is None or not tracks:
        return [np.empty((0, 2)) for _ in tracks]
    ground = camera.to_ground(np.concatenate([track.points for track in tracks]))
    in_range = np.hypot(ground[:, 0], ground[:, 1]) < GROUND_RANGE * camera.mount.height
    lines, start = [], 0
    for track in tracks:
        own = slice(start, start := start + len(track.points))
        lines.append(ground[own][in_range[own]])
    return lines


def _lane(track: BoundaryTrack, ground: Points) -> Lane:
    marking, color = track.paint.marking, track.paint.color
    predicted = track.unseen_for > 0
    return Lane(
        track.id, float(track.confidence), track.position, predicted, marking, color, track.points, ground
    )

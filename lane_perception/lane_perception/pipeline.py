"""From a camera frame to tracked lanes, the vehicle's place among them and a departure warning."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field, model_validator

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import LaneState
from lane_core.pipeline import Frame
from lane_core.settings import Settings
from lane_perception.calibration import Calibration, MountCalibrator
from lane_perception.departure import DepartureWarning
from lane_perception.detector import Detection, DetectorSettings, LaneDetector
from lane_perception.ego_lane import EgoLane
from lane_perception.result import Lane, LaneResult
from lane_perception.tracking import LaneTracker, Track

ASSUMED_PERIOD_S = 1 / 30
"""Between frames whose stamps are equal, as they are from a driver that sets none."""
LONGEST_PAUSE_S = 2.0
PAINT_PERIOD_S = 0.09
GROUND_RANGE = 100.0
"""In camera heights. Further out, a tenth of a degree of pitch moves a point by a fifth of its distance."""


class LaneSettings(Settings):
    detector: DetectorSettings = DetectorSettings()
    max_gap: float = Field(0.5, ge=0, le=2, description="Seconds for which an unseen boundary is predicted.")
    calibrate: bool = Field(True, description="Correct the camera's pitch and yaw from the lanes.")
    min_lane_width: float = Field(2.2, gt=0, description="Metres. Anything narrower is not taken for a lane.")
    max_lane_width: float = Field(5.2, gt=0, description="Metres. Anything wider is not taken for one lane.")
    vehicle_width: float = Field(1.8, gt=0, le=10, description="Metres, for the departure warning.")
    warning_time: float = Field(1.0, ge=0, le=5, description="Seconds before a line is crossed to warn.")

    @model_validator(mode="after")
    def _widths_in_order(self) -> "LaneSettings":
        if self.min_lane_width >= self.max_lane_width:
            raise ValueError("min_lane_width must be less than max_lane_width")
        return self


class LaneInterpreter:
    """Everything that follows detection."""

    def __init__(self, settings: LaneSettings) -> None:
        self._settings = settings
        self._calibrator: MountCalibrator | None = None
        self._stamp = self._now = 0.0
        self._restart((0, 0))

    def update(self, frame: Frame, detections: Sequence[Detection]) -> LaneResult:
        elapsed = self._advance(frame)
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
        return LaneResult(list(map(_lane, tracks, ground)), state, calibration, camera)

    def _restart(self, size: tuple[int, ...]) -> None:
        settings, self._size = self._settings, size
        self._tracker = LaneTracker(settings.max_gap)
        self.ego_lane = EgoLane(settings.min_lane_width, settings.max_lane_width)
        self._departure = DepartureWarning(settings.vehicle_width, settings.warning_time)

    def _advance(self, frame: Frame) -> float:
        """Seconds since the last frame. After a break in the stream only the calibration still holds."""
        elapsed, self._stamp = frame.stamp - self._stamp, frame.stamp
        if frame.image.shape != self._size or not 0 <= elapsed <= LONGEST_PAUSE_S:
            self._restart(frame.image.shape)
            elapsed = 0.0
        elapsed = elapsed if elapsed > 1e-4 else ASSUMED_PERIOD_S
        self._now += elapsed
        return elapsed

    def _calibrated(self, camera: Camera | None) -> Camera | None:
        if camera is None or not self._settings.calibrate:
            return camera
        if self._calibrator is None or self._calibrator.given != camera.mount:
            self._calibrator = MountCalibrator(camera.mount)
        return Camera(camera.intrinsics, self._calibrator.mount)

    def _read_paint(self, tracks: list[Track], image: Image) -> None:
        """Paint changes slowly, so boundaries take turns once each has been read."""
        waiting = sorted((t for t in tracks if not t.unseen_for), key=lambda track: track.paint.read_at)
        due = bool(waiting) and self._now - waiting[-1].paint.read_at > PAINT_PERIOD_S
        for turn, track in enumerate(waiting):
            if (due and turn == 0) or track.paint.read_at == -math.inf:
                track.paint.read(image, track.points, self._tracker.horizon, self._now)


class LanePipeline:
    topics: ClassVar[Mapping[str, str]] = {
        "lanes": "lane_msgs/msg/LaneArray",
        "lane_state": "lane_msgs/msg/LaneState",
        "lane_calibration": "lane_msgs/msg/MountCalibration",
    }

    def __init__(self, settings: LaneSettings | None = None) -> None:
        self._settings = settings or LaneSettings()
        self._detector = LaneDetector(self._settings.detector)
        self.reset()

    def process(self, frame: Frame) -> LaneResult:
        self.latest = self._interpreter.update(frame, self._detector.detect(frame.image))
        return self.latest

    def reset(self) -> None:
        self._interpreter = LaneInterpreter(self._settings)
        self.latest = LaneResult([], LaneState(), Calibration(), None)

    def diagnostics(self) -> dict[str, str]:
        result = self.latest
        problem = self._interpreter.ego_lane.problem if result.camera else "the camera is unknown"
        return {
            "boundaries": str(len(result.lanes)),
            "lane state": "valid" if result.state.valid else f"not valid: {problem}",
            "calibration": result.calibration.status,
        }


def _on_ground(tracks: list[Track], camera: Camera | None) -> list[Points]:
    if camera is None or not tracks:
        return [np.empty((0, 2)) for _ in tracks]
    ground = camera.to_ground(np.concatenate([track.points for track in tracks]))
    in_range = np.hypot(ground[:, 0], ground[:, 1]) < GROUND_RANGE * camera.mount.height
    lines, start = [], 0
    for track in tracks:
        own = slice(start, start := start + len(track.points))
        lines.append(ground[own][in_range[own]])
    return lines


def _lane(track: Track, ground: Points) -> Lane:
    marking, color = track.paint.marking, track.paint.color
    predicted = track.unseen_for > 0
    return Lane(
        track.id, float(track.confidence), track.position, predicted, marking, color, track.points, ground
    )

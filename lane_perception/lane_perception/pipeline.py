"""From a camera frame to tracked lanes and road users, the vehicle's motion and place, and warnings."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field, model_validator

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.lane_state import PATH_TOPIC, PATH_TYPE, LaneState
from lane_core.motion.calibration import SURVEYED_MOUNT, Calibration, MountCalibrator
from lane_core.motion.estimate import MOTION_TOPICS, Movement
from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame, Pipeline
from lane_core.vehicle import VehicleSettings
from lane_perception.detector import Detection, DetectorSettings, LaneDetector, Sight
from lane_perception.lanes.belief import LEFT, RIGHT
from lane_perception.lanes.departure import DepartureWarning
from lane_perception.lanes.ego_lane import EgoLane
from lane_perception.lanes.mount_samples import LaneMountSampler
from lane_perception.lanes.tracking import BoundaryTrack, LaneTracker, number_outward
from lane_perception.look_ahead import look_ahead
from lane_perception.result import NO_PATH, Lane, LaneOutline, LaneResult
from lane_perception.surroundings import SurroundingsTracker

PAINT_PERIOD_S = 0.09
GROUND_RANGE = 100.0
"""In camera heights. Further out, a tenth of a degree of pitch moves a point by a fifth of its distance."""
WARNING_SPEED_M_S = 4.0
POSITIONS = {LEFT: 1, RIGHT: -1}
NO_CAMERA = LaneState(problem="the camera is unknown")


class LaneSettings(VehicleSettings):
    detector: DetectorSettings = DetectorSettings()
    max_gap: float = Field(0.5, ge=0, le=2, description="Seconds for which an unseen boundary is predicted.")
    calibrate: bool = Field(True, description="Correct the camera's pitch and yaw while driving.")
    min_lane_width: float = Field(2.2, gt=0, description="Metres. Anything narrower is not taken for a lane.")
    max_lane_width: float = Field(5.2, gt=0, description="Metres. Anything wider is not taken for one lane.")
    warning_time: float = Field(1.0, ge=0, le=5, description="Seconds before a line is crossed to warn.")
    warning_speed: float | None = Field(
        None, ge=0, description="m/s below which nothing is warned of. By default 4, or less in narrow lanes."
    )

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
        PATH_TOPIC: PATH_TYPE,
        **MOTION_TOPICS,
        **SurroundingsTracker.TOPICS,
    }

    def __init__(self, settings: LaneSettings | None = None, detector: LaneDetector | None = None) -> None:
        self._settings = settings or LaneSettings()
        self._detector = detector or LaneDetector(self._settings.detector)
        self._can_copy_detector = detector is None
        self._prefetched: tuple[Frame, Sight] | None = None
        self.reset()

    def prefetch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        if not self._can_copy_detector:
            yield from frames
            return
        for frame, sight in look_ahead(self._detector, frames):
            self._prefetched = frame, sight
            yield frame

    def step(self, frame: Frame, elapsed: float) -> LaneResult:
        self._now += elapsed
        sight = self._sight_of(frame)
        camera = self._calibrated(frame.camera)
        movement = self._motion.update(frame, camera, elapsed, [found.box for found in sight.boxes or ()])
        state = self._follow_lane(sight.lanes, camera, movement, elapsed) if camera else NO_CAMERA
        pitched = camera.pitched(self._ego_lane.tilt) if camera else None
        tracks = self._track(sight.lanes, frame.image, pitched, elapsed)
        outline, sides = None, {}
        if pitched and state.valid:
            left, centre, right = (self._ego_lane.line(leftward) for leftward in (1, 0, -1))
            outline = LaneOutline(left, centre, right, pitched)
            sides = self._number_from_own_lane(tracks)
        size, path = (frame.image.shape[1], frame.image.shape[0]), outline.centre if outline else NO_PATH
        surroundings = self._surroundings.update(sight, size, pitched, movement, path, elapsed, frame.image)

        def must_not_cross(side: int) -> bool:
            if side == frame.indicator or side not in sides:
                return False
            return sides[side].paint.is_confirmed or surroundings.is_road_edge(self._ego_lane.line(side))

        state = self._departure.update(state, movement.motion, must_not_cross)
        calibration = self._calibrator.calibration if camera and self._calibrator else Calibration()
        lanes = list(map(_lane, tracks, _on_ground(tracks, pitched)))
        self.latest = LaneResult(lanes, state, calibration, camera, movement, outline, surroundings)
        if camera and self._calibrator:
            self._calibrate(self._calibrator, state, movement, elapsed)
        return self.latest

    def reset(self) -> None:
        super().reset()
        self._calibrator: MountCalibrator | None = None
        self._now = 0.0
        self.latest = LaneResult([], NO_CAMERA, Calibration(), None)

    def forget_tracks(self) -> None:
        settings = self._settings
        self._motion = MotionEstimator()
        self._tracker = LaneTracker(settings.max_gap)
        self._pitch: float | None = None
        self._ego_lane = EgoLane(settings.min_lane_width, settings.max_lane_width, settings.max_gap)
        self._surroundings = SurroundingsTracker(settings)
        self._sampler = LaneMountSampler()
        least_speed = settings.warning_speed
        if least_speed is None:
            least_speed = WARNING_SPEED_M_S * min(self._ego_lane.scale, 1.0)
        self._departure = DepartureWarning(settings.vehicle_width, settings.warning_time, least_speed)

    def diagnostics(self) -> dict[str, str]:
        result = self.latest
        return {
            "boundaries": str(len(result.lanes)),
            "lane state": "valid" if result.state.valid else f"not valid: {result.state.problem}",
            "calibration": result.calibration.status,
            "knocks to the camera": str(self._calibrator.knocks if self._calibrator else 0),
            **self._motion.diagnostics(),
            **result.surroundings.diagnostics(),
        }

    def _sight_of(self, frame: Frame) -> Sight:
        if self._prefetched and self._prefetched[0] is frame:
            return self._prefetched[1]
        return self._detector.look(frame.image)

    def _calibrated(self, camera: Camera | None) -> Camera | None:
        if camera is None or not self._settings.calibrate:
            return camera
        if self._calibrator is None or self._calibrator.given != camera.mount:
            self._calibrator = MountCalibrator(camera.mount)
        return Camera(camera.intrinsics, self._calibrator.mount)

    def _follow_lane(
        self, detections: Sequence[Detection], camera: Camera, movement: Movement, elapsed: float
    ) -> LaneState:
        doubt = self._calibrator.doubt if self._calibrator else SURVEYED_MOUNT
        self._ego_lane.predict(movement.motion, movement.pitch_change, elapsed, doubt)
        self._ego_lane.correct([detection.points for detection in detections], camera, elapsed, doubt)
        return self._ego_lane.state(doubt)

    def _calibrate(
        self, calibrator: MountCalibrator, state: LaneState, movement: Movement, elapsed: float
    ) -> None:
        from_lines = self._sampler.sample(self._ego_lane, state, calibrator.mount, movement.motion, elapsed)
        calibrator.update(from_lines, movement.direction_of_travel, movement.motion, elapsed)

    def _track(
        self, detections: Sequence[Detection], image: Image, camera: Camera | None, elapsed: float
    ) -> list[BoundaryTrack]:
        earlier, self._pitch = self._pitch, camera.mount.pitch if camera and self._ego_lane.belief else None
        if camera and earlier is not None and self._pitch is not None:
            self._tracker.raise_by(camera.intrinsics.fy * (self._pitch - earlier))
        own_slope = camera.mount.y / camera.mount.height if camera else 0.0
        tracks = self._tracker.update(detections, elapsed, image.shape[0], own_slope)
        self._read_paint(tracks, image)
        return tracks

    def _number_from_own_lane(self, tracks: list[BoundaryTrack]) -> dict[int, BoundaryTrack]:
        """In a tight bend only metres tell which lines bound the lane. Returns those that do, by position."""
        positions = {found: POSITIONS[side] for side, found in self._ego_lane.measured.items()}
        own = {positions[track.detection]: track for track in tracks if track.detection in positions}
        if own:
            on_the_left = tracks.index(own[1]) + 1 if 1 in own else tracks.index(own[-1])
            number_outward(tracks, on_the_left)
        return {
            track.position: track for track in tracks if track.unseen_for and abs(track.position) == 1
        } | own

    def _read_paint(self, tracks: list[BoundaryTrack], image: Image) -> None:
        """Paint changes slowly, so boundaries take turns once each has been read."""
        waiting = sorted((t for t in tracks if not t.unseen_for), key=lambda track: track.paint.read_at)
        due = bool(waiting) and self._now - waiting[-1].paint.read_at > PAINT_PERIOD_S
        for turn, track in enumerate(waiting):
            if (due and turn == 0) or track.paint.read_at == -math.inf:
                track.paint.read(image, track.points, self._tracker.horizon, self._now)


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

"""One frame's lanes, and the forms in which they leave: messages, records, markers and the overlay."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.camera_file import camera_yaml
from lane_core.drawing import WHITE, Color, draw_label, draw_panel, draw_polyline, marker_color, tint_polygon
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.lane_state import DEPARTURE_LEFT, PATH_TOPIC, LaneState, path_fields
from lane_core.motion.calibration import Calibration
from lane_core.motion.estimate import Motion, Movement
from lane_core.objects import TrackedObject
from lane_core.pipeline import Fields, Marker
from lane_core.polylines import arc_lengths
from lane_perception.free_space.surface import FreeSpace
from lane_perception.surroundings import Surroundings

GREEN, YELLOW, CYAN, GREY, RED = (90, 220, 60), (0, 215, 255), (255, 230, 80), (170, 170, 170), (60, 60, 255)
NO_PATH = np.empty((0, 2))
STRAIGHT_M = 1500
"""The overlay calls a wider bend straight."""


@dataclass(frozen=True, eq=False)
class Lane:
    """One boundary: lane_msgs/Lane as plain data."""

    id: int
    confidence: float
    position: int
    """+1, +2 ... leftward from the vehicle; -1, -2 ... rightward."""
    predicted: bool
    marking: str
    """solid, dashed or unknown."""
    color: str
    """white, yellow or unknown."""
    image_points: Points
    ground_points: Points
    """Empty while the camera is unknown."""


class LaneOutline(NamedTuple):
    """The vehicle's own lane on the ground, from beside the vehicle to as far as it has been seen."""

    left: Points
    centre: Points
    right: Points
    camera: Camera
    """With this frame's own pitch."""

    def in_image(self, distance: float) -> Points:
        """The outline in pixels, up to `distance` metres along."""
        stations = arc_lengths(self.centre)
        shown = np.linspace(0.0, min(distance, stations[-1]), 2 * len(stations))
        left, right = (
            np.column_stack([np.interp(shown, stations, axis) for axis in side.T])
            for side in (self.left, self.right)
        )
        return self.camera.to_image(np.vstack([left, right[::-1]]))


@dataclass(frozen=True, eq=False)
class LaneResult:
    lanes: list[Lane]
    """From left to right."""
    state: LaneState
    calibration: Calibration
    camera: Camera | None
    """With the calibrated pitch and yaw. Ground points also allow for this frame's own pitching."""
    movement: Movement = field(default_factory=Movement)
    outline: LaneOutline | None = None
    """None unless the state is valid."""
    surroundings: Surroundings = field(default_factory=Surroundings)

    @property
    def objects(self) -> list[TrackedObject]:
        """Nearest first. Also empty if `surroundings.looking` is false."""
        return self.surroundings.objects

    @property
    def free_space(self) -> FreeSpace | None:
        return self.surroundings.free_space

    @property
    def motion(self) -> Motion:
        return self.movement.motion

    @property
    def path(self) -> Points:
        """The lane's centre line; empty unless the state is valid."""
        return self.outline.centre if self.outline else NO_PATH

    def at(self, position: int) -> Lane | None:
        """The boundary at a position: +1 and -1 bound the vehicle's own lane."""
        return next((lane for lane in self.lanes if lane.position == position), None)

    def save_camera(self, path: Path | str) -> None:
        """Write the calibrated camera as a new camera file."""
        if self.camera is None or self.calibration.status == "off":
            raise LanewayError("calibration is off: it needs `calibrate`, and the camera's lens and height")
        if self.calibration.status != "calibrated":
            raise LanewayError(
                f"calibration is {self.calibration.progress:.0%} done: drive on, in a straight lane"
            )
        if Path(path).exists():
            raise LanewayError(f"{path} already exists")
        with atomic_path(Path(path)) as partial:
            partial.write_text(camera_yaml(self.camera))

    def record(self) -> Fields:
        return {**self._lane_fields(), "motion": dict(vars(self.motion)), **self.surroundings.record()}

    def messages(self) -> Mapping[str, Fields]:
        fields = self._lane_fields()
        # What a controller checks a lane state against goes out before it.
        return {
            **self.movement.messages(),
            **self.surroundings.messages(),
            PATH_TOPIC: path_fields(self.path),
            "lane_calibration": fields["calibration"],
            "lanes": {"lanes": fields["lanes"]},
            "lane_state": fields["state"],
        }

    def markers(self) -> list[Marker]:
        markers = []
        for lane in self.lanes:
            if len(lane.ground_points) >= 2:
                color = marker_color(self._color(lane))
                markers.append(Marker("boundaries", "line", lane.ground_points, color, 0.15))
                markers.append(Marker("labels", "text", lane.ground_points[:1], color, 0.5, _label(lane)))
        return markers + self.surroundings.markers()

    def draw(self, image: Image) -> None:
        if self.outline:
            area = self.outline.in_image(self.surroundings.clear_distance)
            tint_polygon(image, area, RED if self.state.departure_warning else GREEN)
        for lane in self.lanes:
            draw_polyline(image, lane.image_points, self._color(lane), dashed=lane.marking == "dashed")
        for lane in self.lanes:
            draw_label(image, _label(lane), lane.image_points[len(lane.image_points) // 4], self._color(lane))
        self.surroundings.draw(image)
        if self.camera:
            draw_panel(image, self._summary(), RED if self.state.departure_warning else WHITE)

    def _lane_fields(self) -> Fields:
        lanes = [dict(vars(lane)) for lane in self.lanes]
        return {"lanes": lanes, "state": dict(vars(self.state)), "calibration": dict(vars(self.calibration))}

    def _color(self, lane: Lane) -> Color:
        if lane.position == self.state.departure_warning:
            return RED
        return GREY if lane.predicted else YELLOW if lane.color == "yellow" else CYAN

    def _summary(self) -> list[str]:
        state, mount = self.state, self.calibration
        lines = [f"no lane: {state.problem.partition(':')[0]}"]
        if state.valid:
            radius = 1 / max(abs(state.curvature), 1e-6)
            bend = f"{'left' if state.curvature > 0 else 'right'} bend {radius:.{0 if radius > 10 else 1}f} m"
            lines = [
                f"offset {state.lateral_offset:+.2f} m  heading {math.degrees(state.heading_error):+.1f} deg",
                f"width {state.width:.2f} m  {bend if radius < STRAIGHT_M else 'straight'}",
            ]
        if self.motion.valid:
            lines.append(
                f"{self.motion.speed:.1f} m/s  turning {math.degrees(self.motion.yaw_rate):+.1f} deg/s"
            )
        if mount.status != "off":
            lines.append(
                f"pitch {math.degrees(mount.pitch):.1f}  yaw {math.degrees(mount.yaw):.1f}  {mount.status}"
            )
        if state.departure_warning:
            side = "LEFT" if state.departure_warning == DEPARTURE_LEFT else "RIGHT"
            lines.append(f"DEPARTING {side} in {state.time_to_crossing:.1f} s")
        return lines


def _label(lane: Lane) -> str:
    return f"{lane.position:+d} #{lane.id}"

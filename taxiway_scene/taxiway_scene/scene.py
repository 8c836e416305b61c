"""What one frame shows: lane_msgs/TaxiwayScene as plain data, and the augmented view."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from lane_core.arrays import Array, Image, Points
from lane_core.camera import Camera
from lane_core.drawing import Color, draw_label, draw_panel, draw_polyline, draw_ring, marker_color
from lane_core.lane_state import PATH_TOPIC, LaneState, path_fields
from lane_core.motion.calibration import Calibration
from lane_core.motion.estimate import Motion, Movement
from lane_core.object_drawing import draw_objects, object_markers
from lane_core.objects import TrackedObject, object_messages
from lane_core.pipeline import Fields, Marker

SCENE_TOPIC, STATE_TOPIC, CALIBRATION_TOPIC = "taxiway/scene", "lane_state", "lane_calibration"
NO_LINE, NO_PATH = LaneState(problem="no centre line leads from the vehicle"), np.empty((0, 2))
FOLLOWED: Color = (60, 255, 60)
LINE_COLORS: dict[str, Color] = {"yellow": (255, 230, 0), "white": (255, 150, 200), "unknown": (255, 230, 0)}
EDGE: Color = (255, 60, 220)
BEACON: Color = (255, 170, 60)
HOLDING: Color = (40, 40, 255)


@dataclass(frozen=True)
class Line:
    id: int
    confidence: float
    color: str
    """"yellow", "white" or, in monochrome, "unknown"; empty for an unpainted pavement edge."""
    image_points: Points
    ground_points: Points


@dataclass(frozen=True)
class Beacon:
    id: int
    confidence: float
    image_point: Array
    ground_point: Array


@dataclass(frozen=True)
class HoldingPosition:
    id: int
    confidence: float
    distance: float
    """Metres to the middle of the marking: along the followed line if `on_route`, else straight."""
    on_route: bool
    image_points: Points
    """Empty once it has passed out of view."""
    ground_points: Points


@dataclass(frozen=True)
class TaxiwayScene:
    lines: list[Line] = field(default_factory=list)
    edges: list[Line] = field(default_factory=list)
    beacons: list[Beacon] = field(default_factory=list)
    holding_positions: list[HoldingPosition] = field(default_factory=list)
    followed_line: int = 0
    """The id of the line that `state` describes; 0 for none."""
    state: LaneState = NO_LINE
    movement: Movement = field(default_factory=Movement, compare=False)
    path: Points = field(default_factory=lambda: NO_PATH, compare=False)
    """The followed line on the ground, leading away from the vehicle; empty unless `state` is valid."""
    calibration: Calibration = field(default_factory=Calibration, compare=False)
    camera: Camera | None = field(default=None, compare=False)
    """With the calibrated pitch and yaw."""
    objects: list[TrackedObject] = field(default_factory=list)
    """Obstacles, nearest first."""
    looking: bool = False
    """Whether obstacles could be seen. If not, an empty list does not mean clear pavement."""

    @property
    def motion(self) -> Motion:
        return self.movement.motion

    def record(self) -> Fields:
        parts = {name: dict(vars(getattr(self, name))) for name in ("state", "motion", "calibration")}
        objects = [found.record() for found in self.objects]
        return {**self._scene_fields(), **parts, "objects": objects, "looking": {"objects": self.looking}}

    def messages(self) -> Mapping[str, Fields]:
        return {
            **self.movement.messages(),
            **object_messages(self.objects, self.looking),
            SCENE_TOPIC: self._scene_fields(),
            PATH_TOPIC: path_fields(self.path),
            CALIBRATION_TOPIC: dict(vars(self.calibration)),
            STATE_TOPIC: dict(vars(self.state)),
        }

    def _scene_fields(self) -> Fields:
        groups = ("lines", "edges", "beacons", "holding_positions")
        scene: Fields = {name: [dict(vars(item)) for item in getattr(self, name)] for name in groups}
        return {**scene, "followed_line": self.followed_line}

    def markers(self) -> list[Marker]:
        markers = [
            Marker("lines", "line", x.ground_points, marker_color(self.color_of(x)), 0.4) for x in self.lines
        ]
        markers += [Marker("edges", "line", x.ground_points, marker_color(EDGE), 0.25) for x in self.edges]
        if self.beacons:
            feet = np.array([beacon.ground_point for beacon in self.beacons])
            markers.append(Marker("beacons", "spheres", feet, marker_color(BEACON), 1.0))
        for bar in self.holding_positions:
            red, middle = marker_color(HOLDING), bar.ground_points.mean(axis=0, keepdims=True)
            markers.append(Marker("holding_positions", "line", bar.ground_points, red, 1.5))
            markers.append(Marker("holding_distances", "text", middle, red, 2.0, f"{bar.distance:.0f} m"))
        return markers + object_markers(self.objects)

    def draw(self, image: Image) -> None:
        for edge in self.edges:
            draw_polyline(image, edge.image_points, EDGE, 1.5)
        for line in self.lines:
            draw_polyline(image, line.image_points, self.color_of(line), 2.5)
        for beacon in self.beacons:
            draw_ring(image, beacon.image_point, BEACON, 5, 1.5)
        for bar in self.holding_positions:
            if len(bar.image_points) > 1:
                draw_polyline(image, bar.image_points, HOLDING, 4)
                draw_label(image, f"hold {bar.distance:.0f} m", bar.image_points.mean(axis=0) - (0, 8))
        draw_objects(image, self.objects)
        state = self.state
        place = f"offset {state.lateral_offset:+.2f} m  heading {math.degrees(state.heading_error):+.1f} deg"
        panel = [place if state.valid else state.problem.partition(":")[0] or "no centre line"]
        draw_panel(image, panel if self.looking else [*panel, "not looking for obstacles"])

    def color_of(self, line: Line) -> Color:
        return FOLLOWED if line.id == self.followed_line else LINE_COLORS[line.color]

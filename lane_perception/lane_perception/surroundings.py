"""Road users and free space: the stage that finds them, and the forms in which they leave."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from lane_core.arrays import Image, Points
from lane_core.camera import Camera
from lane_core.drawing import Color, draw_label, draw_polyline, marker_color
from lane_core.motion.estimate import Movement
from lane_core.object_drawing import IN_PATH, draw_objects, object_markers
from lane_core.objects import OBJECT_TOPICS, TrackedObject, object_messages
from lane_core.pipeline import Fields, Marker
from lane_core.vehicle import VehicleSettings
from lane_perception.detector import Sight
from lane_perception.free_space.road_map import RoadMap
from lane_perception.free_space.surface import FreeSpace, FreeSpaceFinder
from lane_perception.objects.own_motion import OwnMotion
from lane_perception.objects.path import Path
from lane_perception.objects.road_users import RoadUsers, Traffic, View

FREE_SPACE_TOPIC = "free_space"
TOPICS = {**OBJECT_TOPICS, FREE_SPACE_TOPIC: "sensor_msgs/msg/LaserScan"}
THREAT, ROAD_EDGE = (60, 60, 255), (230, 130, 200)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """As made with no arguments, it says that nothing is looking."""

    objects: list[TrackedObject] = field(default_factory=list)
    """Nearest first."""
    looking: bool = False
    """Whether the model looks for road users. If not, an empty list does not mean a clear road."""
    collision_warning: bool = False
    free_space: FreeSpace | None = None
    """None if the model does not look for it."""
    _path: Path | None = None
    _first_in_path: float = math.inf

    @cached_property
    def clear_distance(self) -> float:
        """Metres along the path to what first stands in it, or to the road's end; otherwise infinite."""
        scan = self.free_space.scan if self.free_space else None
        if scan is None or self._path is None:
            return self._first_in_path
        return min(self._first_in_path, self._path.distance_to_first(scan.hits))

    def is_road_edge(self, ground_line: Points) -> bool:
        """Whether the road's surface is seen to end along this boundary, given from near to far."""
        boxes = [found.box for found in self.objects]
        return self.free_space is not None and self.free_space.ends_along(ground_line, boxes)

    def diagnostics(self) -> dict[str, str]:
        return {
            "road users": str(len(self.objects)) if self.looking else "not looking",
            "free space": "looking" if self.free_space else "not looking",
        }

    def record(self) -> Fields:
        free = self.free_space
        return {
            "objects": [found.record() for found in self.objects],
            "free_space": {
                "image_points": free.image_points if free else [],
                "ground_points": free.ground_points if free else [],
            },
            "collision_warning": self.collision_warning,
            "looking": {"objects": self.looking, "free_space": free is not None},
        }

    def messages(self) -> dict[str, Fields]:
        messages = object_messages(self.objects, self.looking, self.collision_warning)
        if self.free_space and self.free_space.scan:
            messages[FREE_SPACE_TOPIC] = self.free_space.scan.message()
        return messages

    def markers(self) -> list[Marker]:
        markers = []
        if self.free_space and len(outline := self.free_space.ground_points):
            markers.append(Marker("free_space", "line", _closed(outline), marker_color(ROAD_EDGE), 0.08))
        return markers + object_markers(self.objects, self._path_color)

    def draw(self, image: Image) -> None:
        if self.free_space:
            draw_polyline(image, _closed(self.free_space.image_points), ROAD_EDGE, width=2)
        draw_objects(image, self.objects, self._path_color)
        if self.collision_warning:
            draw_label(image, "COLLISION WARNING", (image.shape[1] / 2, 0), THREAT)

    @property
    def _path_color(self) -> Color:
        return THREAT if self.collision_warning else IN_PATH


class SurroundingsTracker:
    """For one unbroken stream of frames."""

    TOPICS: ClassVar[Mapping[str, str]] = TOPICS

    def __init__(self, vehicle: VehicleSettings) -> None:
        self._vehicle = vehicle
        self._own = OwnMotion()
        self._road_users, self._free_space = RoadUsers(vehicle), FreeSpaceFinder()

    def update(
        self,
        sight: Sight,
        size: tuple[int, int],
        camera: Camera | None,
        movement: Movement,
        path: Points,
        elapsed: float,
        image: Image | None = None,
    ) -> Surroundings:
        """`size` is the frame's width and height, and `path` the lane's centre line, or empty.

        With the frame's `image`, closing speeds come from the pixels too, and are quicker and steadier.
        """
        if sight.boxes is None and sight.road is None:
            return Surroundings()
        own = self._own
        own.update(movement, elapsed)
        ahead = Path(path, own, self._vehicle)
        road = None if sight.road is None else RoadMap(sight.road, size)
        traffic, free_space = Traffic(), None
        if sight.boxes is not None:
            traffic = self._road_users.update(
                View(sight.boxes, size, camera, road, image), own, ahead, elapsed
            )
        if road:
            is_standing = own.valid and not own.speed
            free_space = self._free_space.update(road, traffic.faces, camera, 0.0 if is_standing else elapsed)
        looking = sight.boxes is not None
        return Surroundings(
            list(traffic.objects),
            looking,
            traffic.collision_warning,
            free_space,
            ahead,
            traffic.clear_distance,
        )


def _closed(points: Points) -> Points:
    return np.vstack([points, points[:1]])

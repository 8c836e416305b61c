"""A road user, or something else that stands on the ground: lane_msgs/Object as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lane_core.pipeline import Fields

OBJECTS_TOPIC, OBJECTS_TYPE = "objects", "lane_msgs/msg/ObjectArray"
DETECTIONS_TOPIC = "detections"
OBJECT_TOPICS = {OBJECTS_TOPIC: OBJECTS_TYPE, DETECTIONS_TOPIC: "vision_msgs/msg/Detection2DArray"}
VEHICLES = ("car", "truck", "bus")
UNKNOWN_VELOCITY = (math.nan, math.nan)


@dataclass(frozen=True)
class TrackedObject:
    id: int
    """Stays the same for as long as it is tracked."""
    kind: str
    """car, truck, bus, person, cyclist or other."""
    confidence: float
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels of the original image."""
    predicted: bool = False
    """Not seen in this frame, but carried on from earlier ones."""
    ground_point: tuple[float, float] | None = None
    """x of its nearest face and y of its middle, in the vehicle frame. None while the camera is unknown."""
    width: float = math.nan
    """Metres, along y."""
    velocity: tuple[float, float] = UNKNOWN_VELOCITY
    """m/s over the ground. NaN until it has been measured, and while the vehicle's own motion is unknown."""
    in_path: bool = False
    """Whether it is in the vehicle's way, or about to be."""
    time_to_collision: float = math.inf
    """Seconds until the front bumper reaches it at the present speeds, if it is in the path and closing."""

    @classmethod
    def from_message(cls, message: Any) -> "TrackedObject":
        left, top, right, bottom = map(float, message.box)
        return cls(
            message.id,
            message.kind,
            message.confidence,
            (left, top, right, bottom),
            message.predicted,
            (message.ground_point.x, message.ground_point.y) if message.located else None,
            message.width,
            (message.velocity.x, message.velocity.y),
            message.in_path,
            message.time_to_collision,
        )

    def record(self) -> Fields:
        """Its entry in a results file. What is infinite or unknown is None: JSON has no number for it."""
        return vars(self) | {
            "box": list(self.box),
            "ground_point": list(self.ground_point or ()),
            "width": _finite(self.width),
            "velocity": [_finite(speed) for speed in self.velocity] if self.ground_point else [],
            "time_to_collision": _finite(self.time_to_collision),
        }

    def message(self) -> Fields:
        x, y = self.ground_point or (0.0, 0.0)
        return vars(self) | {
            "located": self.ground_point is not None,
            "ground_point": {"x": x, "y": y},
            "velocity": {"x": self.velocity[0], "y": self.velocity[1]},
        }

    def detection(self) -> Fields:
        """As a vision_msgs/Detection2D."""
        left, top, right, bottom = self.box
        result: Fields = {"hypothesis": {"class_id": self.kind, "score": self.confidence}}
        if self.ground_point:
            result["pose"] = {"pose": {"position": dict(zip("xy", self.ground_point, strict=True))}}
        centre = {"position": {"x": (left + right) / 2, "y": (top + bottom) / 2}}
        box = {"center": centre, "size_x": right - left, "size_y": bottom - top}
        return {"header": None, "results": [result], "bbox": box, "id": str(self.id)}


def object_messages(
    objects: Sequence[TrackedObject], looking: bool, warning: bool = False
) -> dict[str, Fields]:
    """For OBJECT_TOPICS. Only ObjectArray can say that nothing is looking, so the other is silent then."""
    found = [each.message() for each in objects]
    messages: dict[str, Fields] = {
        OBJECTS_TOPIC: {"looking": looking, "objects": found, "collision_warning": warning}
    }
    if looking:
        messages[DETECTIONS_TOPIC] = {
            "detections": [each.detection() for each in objects if not each.predicted]
        }
    return messages


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None

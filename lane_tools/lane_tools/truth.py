"""What the right answer was, frame by frame, and how a bag says so."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lane_core.arrays import Array, Points
from lane_core.bags.frames import ODOMETRY_LAG_NS, BagFrame, stamp_ns
from lane_core.bags.message_types import message_fields
from lane_core.bags.reader import Bag
from lane_core.bags.steering import STEERING_TYPES, RecordedSteering, recorded_steering
from lane_core.bags.vehicle_topics import is_named
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Odometry
from lane_core.motion.vehicle_signals import VehicleSignals
from lane_core.pipeline import Fields

STATE_TOPIC, LANES_TOPIC, STEERING_TOPIC = "/truth/lane_state", "/truth/lanes", "/truth/steering"
ODOMETRY_TOPIC, OBJECTS_TOPIC, FREE_SPACE_TOPIC = "/truth/odometry", "/truth/objects", "/truth/free_space"
TRUTH_TYPES = {
    ODOMETRY_TOPIC: "nav_msgs/msg/Odometry",
    OBJECTS_TOPIC: "lane_msgs/msg/ObjectArray",
    FREE_SPACE_TOPIC: "sensor_msgs/msg/LaserScan",
    STATE_TOPIC: "lane_msgs/msg/LaneState",
    LANES_TOPIC: "lane_msgs/msg/LaneArray",
    STEERING_TOPIC: "lane_msgs/msg/SteeringCommand",
}
SAME_MOMENT_NS = 20_000_000
RECORDING_LAG_NS = 2_000_000_000
"""Truth is looked for this long before and after the recorder got its frame."""
STEERING_GAP_S = 0.25


class RoadUser(NamedTuple):
    id: int
    kind: str
    box: tuple[float, float, float, float] | None
    ground_point: tuple[float, float] | None
    clear: bool | None = None
    """Neither hidden nor cut off; None if that is not said."""


class Truth(NamedTuple):
    """Each part is None where it is not known."""

    state: Any = None
    """With the fields of a lane_msgs/LaneState."""
    lanes: list[Points] | None = None
    """In pixels."""
    steering: tuple[float, float] | None = None
    """Angle and speed."""
    motion: Odometry | None = None
    objects: list[RoadUser] | None = None
    free_space: Points | None = None
    """Its outline on the ground."""


class BagTruth:
    """Reads alongside the frames, so that a long bag takes no more memory than a short one."""

    def __init__(self, bag: Bag, wanted: Sequence[str], steering_topic: str | None, wheelbase: float) -> None:
        recorded = {name: _recorded_as(bag, name) for name in wanted if name != STEERING_TOPIC}
        self.topics = [topic for topic in recorded.values() if topic]
        self.notes: list[str] = []
        odometry = recorded.pop(ODOMETRY_TOPIC, None)
        self._motion = _MotionReader(bag, odometry) if odometry else None
        self._readers = {name: _TopicReader(bag, topic) for name, topic in recorded.items() if topic}
        self._steering: RecordedSteering | None = None
        if STEERING_TOPIC in wanted and (steering_topic or bag.topics_of(*STEERING_TYPES)):
            topic = steering_topic or (STEERING_TOPIC if STEERING_TOPIC in bag.topics else None)
            self._steering = recorded_steering(bag, topic, wheelbase)
            self.topics.append(self._steering.topic)

    def at(self, frame: BagFrame) -> Truth:
        messages = {name: reader.at(frame) for name, reader in self._readers.items()}
        state, lanes = messages.get(STATE_TOPIC), messages.get(LANES_TOPIC)
        objects, scan = messages.get(OBJECTS_TOPIC), messages.get(FREE_SPACE_TOPIC)
        return Truth(
            state if state and state.valid else None,
            _image_lines(lanes) if lanes else None,
            _steering_at(self._steering, frame.stamp) if self._steering else None,
            self._motion.at(frame) if self._motion else None,
            road_users_of(message_fields(objects)) if objects else None,
            scan_outline(message_fields(scan)) if scan else None,
        )


def odometry_of(message: Fields) -> Odometry:
    twist = message["twist"]["twist"]
    return Odometry(_vector(twist.get("linear", {}))[0], _vector(twist.get("angular", {}))[2])


def road_users_of(message: Fields) -> list[RoadUser]:
    """Those of a lane_msgs/ObjectArray. An empty box says that one is out of view."""
    users = []
    for entry in message["objects"]:
        left, top, right, bottom = map(float, entry["box"])
        x, y, _ = _vector(entry.get("ground_point", {}))
        place = (x, y) if entry["located"] else None
        if right > left and bottom > top:
            users.append(RoadUser(entry["id"], entry["kind"], (left, top, right, bottom), place))
        else:
            users.append(RoadUser(entry["id"], entry["kind"], None, place, clear=False))
    return users


def scan_angles(scan: Fields) -> Array:
    return scan["angle_min"] + scan["angle_increment"] * np.arange(len(scan["ranges"]))


def scan_outline(scan: Fields) -> Points:
    """From the origin around the ends of a sensor_msgs/LaserScan's beams."""
    angles, ranges = scan_angles(scan), np.minimum(scan["ranges"], scan["range_max"])
    ends = np.column_stack([np.cos(angles), np.sin(angles)]) * ranges[:, None]
    return np.vstack([(0, 0), ends[np.isfinite(ranges)]])


def _vector(fields: Any) -> tuple[float, float, float]:
    """In `Fields`, a vector is an array or has named parts."""
    parts = fields if isinstance(fields, dict) else dict(zip("xyz", fields, strict=False))
    x, y, z = (float(parts.get(axis, 0.0)) for axis in "xyz")
    return x, y, z


class _MotionReader:
    """True motion is averaged over a frame's interval, as the odometry is."""

    def __init__(self, bag: Bag, topic: str) -> None:
        self._coming, self._signals = bag.messages([topic]), VehicleSignals()
        self._recorded_ns = -1

    def at(self, frame: BagFrame) -> Odometry | None:
        while self._recorded_ns <= frame.recorded_ns + ODOMETRY_LAG_NS and (
            coming := next(self._coming, None)
        ):
            record, message = coming
            self._recorded_ns = record.time
            self._signals.add_odometry(message, record.time)
        return self._signals.odometry_until(frame.stamp)


class _Stamped(NamedTuple):
    recorded_ns: int
    stamp_ns: int
    message: Any


class _TopicReader:
    def __init__(self, bag: Bag, topic: str) -> None:
        self._coming = bag.messages([topic])
        self._window: deque[_Stamped] = deque()

    def at(self, frame: BagFrame) -> Any:
        """The message with the frame's stamp. Where stamps repeat, the one recorded nearest to it."""
        window, now = self._window, frame.recorded_ns
        while not window or window[-1].recorded_ns <= now + RECORDING_LAG_NS:
            if (coming := next(self._coming, None)) is None:
                break
            record, message = coming
            window.append(_Stamped(record.time, stamp_ns(record, message), message))
            if window[0].recorded_ns < now - RECORDING_LAG_NS:
                window.popleft()

        def distance(entry: _Stamped) -> tuple[int, int]:
            return abs(entry.stamp_ns - frame.stamp_ns), abs(entry.recorded_ns - now)

        near = [entry for entry in window if abs(entry.stamp_ns - frame.stamp_ns) <= SAME_MOMENT_NS]
        return min(near, key=distance).message if near else None


def _recorded_as(bag: Bag, topic: str) -> str | None:
    """The truth topic, in whatever namespace it was recorded."""
    names = [name for name in bag.topics_of(TRUTH_TYPES[topic]) if is_named(name, topic)]
    if len(names) > 1:
        raise LanewayError(f"{bag.path} holds the truth of several vehicles: {', '.join(names)}")
    return names[0] if names else None


def _image_lines(message: Any) -> list[Points]:
    lines = (np.array([(point.x, point.y) for point in lane.image_points]) for lane in message.lanes)
    return [line for line in lines if len(line) > 1 and np.isfinite(line).all()]


def _steering_at(steering: RecordedSteering, stamp: float) -> tuple[float, float] | None:
    after = int(np.searchsorted(steering.stamps, stamp))
    around = slice(max(after - 1, 0), after + 1)
    stamps = steering.stamps[around]
    if not np.any(np.abs(stamps - stamp) <= STEERING_GAP_S):
        return None
    angle, speed = (float(np.interp(stamp, stamps, v[around])) for v in (steering.angles, steering.speeds))
    return angle, speed

"""What a bag says that the right answer was, frame by frame."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lane_core.arrays import Points
from lane_core.bags.frames import BagFrame, stamp_ns
from lane_core.bags.reader import Bag
from lane_core.bags.steering import STEERING_TYPES, RecordedSteering, recorded_steering
from lane_core.errors import LanewayError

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


class Truth(NamedTuple):
    state: Any = None
    """A lane_msgs/LaneState."""
    lanes: list[Points] | None = None
    """In pixels."""
    steering: tuple[float, float] | None = None
    """Angle and speed."""


class BagTruth:
    """Reads alongside the frames, so that a long bag takes no more memory than a short one."""

    def __init__(self, bag: Bag, wanted: Sequence[str], steering_topic: str | None, wheelbase: float) -> None:
        self._states = _topic_reader(bag, STATE_TOPIC) if STATE_TOPIC in wanted else None
        self._lanes = _topic_reader(bag, LANES_TOPIC) if LANES_TOPIC in wanted else None
        self._steering: RecordedSteering | None = None
        if STEERING_TOPIC in wanted and (steering_topic or bag.topics_of(*STEERING_TYPES)):
            topic = steering_topic or (STEERING_TOPIC if STEERING_TOPIC in bag.topics else None)
            self._steering = recorded_steering(bag, topic, wheelbase)
        self.topics = [found.topic for found in (self._states, self._lanes, self._steering) if found]

    def at(self, frame: BagFrame) -> Truth:
        state = self._states.at(frame) if self._states else None
        lanes = self._lanes.at(frame) if self._lanes else None
        return Truth(
            state if state and state.valid else None,
            _image_lines(lanes) if lanes else None,
            _steering_at(self._steering, frame.stamp) if self._steering else None,
        )


class _Stamped(NamedTuple):
    recorded_ns: int
    stamp_ns: int
    message: Any


class _TopicReader:
    def __init__(self, bag: Bag, topic: str) -> None:
        self.topic = topic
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


def _topic_reader(bag: Bag, topic: str) -> _TopicReader | None:
    """The truth topic, in whatever namespace it was recorded."""
    names = [name for name in bag.topics_of(TRUTH_TYPES[topic]) if f"/{name}".endswith(topic)]
    if len(names) > 1:
        raise LanewayError(f"{bag.path} holds the truth of several vehicles: {', '.join(names)}")
    return _TopicReader(bag, names[0]) if names else None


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

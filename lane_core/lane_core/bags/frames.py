"""A bag's camera topic as frames, with the camera that its CameraInfo and /tf_static describe."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from lane_core.bags.reader import Bag, choose_topic
from lane_core.bags.records import Record
from lane_core.bags.vehicle_topics import VehicleTopics, vehicle_topics
from lane_core.camera_rig import CameraRig
from lane_core.camera_stream import CameraStream
from lane_core.camera_topics import camera_info_topic, raw_topic
from lane_core.errors import LanewayError
from lane_core.frame_source import FrameSource
from lane_core.image_messages import CAMERA_INFO_TYPE, CAMERA_TYPES, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE
from lane_core.motion.vehicle_signals import VehicleSignals
from lane_core.pictures import Picture, Received
from lane_core.pipeline import Frame
from lane_core.static_frames import CAMERA_FRAME, TF_MESSAGE_TYPE

MOST_FAILURES_AT_START = 50
"""If none of a topic's first images can be decoded, the rest of a long bag is not worth reading."""
ODOMETRY_LAG_NS = 200_000_000
"""Odometry that was recorded up to this long after a frame still counts for it."""
MOST_HELD_MESSAGES = 64
"""Bounds the images that wait for it, in a bag that was written faster than it was filmed."""


@dataclass(frozen=True)
class BagFrame(Frame):
    stamp_ns: int = 0
    """`stamp` exactly: a float cannot hold today's date to the nanosecond."""
    recorded_ns: int = 0
    frame_id: str = ""

    @classmethod
    def of(cls, frame: Frame) -> "BagFrame":
        """Any frame, as if it had been recorded at its stamp."""
        if isinstance(frame, BagFrame):
            return frame
        stamp = round(frame.stamp * 1e9)
        return cls(**vars(frame), stamp_ns=stamp, recorded_ns=stamp, frame_id=CAMERA_FRAME)


def stamp_ns(record: Record, message: Any) -> int:
    """The header's stamp or, where that is missing or zero, the time of recording."""
    return Received(message, record.time).stamp_ns


def camera_topics(bag: Bag, asked: str | None, option: str) -> tuple[str, list[str]]:
    """The image topic, and its CameraInfo topic if it has one."""
    cameras = bag.topics_of(*CAMERA_TYPES)
    if asked is None:  # Video beside the images that it was made from is no second camera.
        images = bag.topics_of(IMAGE_TYPE, COMPRESSED_IMAGE_TYPE)
        originals = set(map(raw_topic, images))
        cameras = [name for name in cameras if name in images or raw_topic(name) not in originals]
    topic = choose_topic(bag, cameras, asked, "camera", option)
    infos = bag.topics_of(CAMERA_INFO_TYPE)
    if camera_info_topic(topic) in infos:
        return topic, [camera_info_topic(topic)]
    taken = set(map(camera_info_topic, cameras))
    infos = [name for name in infos if name not in taken and _is_same_camera(bag, topic, name)]
    return topic, infos if len(infos) == 1 else []


def bag_source(
    bag: Bag, rig: CameraRig, topic: str | None = None, odom_topic: str | None = None
) -> FrameSource:
    topic, infos = camera_topics(bag, topic, "--topic")
    if not infos and (others := bag.topics_of(CAMERA_INFO_TYPE)):
        rig.lack_camera_info(
            f"the CameraInfo on {', '.join(others)} seems to be another camera's: {topic} has none beside it "
            "or in its frame"
        )
    # These hold from the start, even if the recorder got the first images before them.
    static_topics = [name for name in bag.topics_of(TF_MESSAGE_TYPE) if "tf_static" in name]
    for _, transforms in bag.messages(static_topics):
        rig.add_transforms(transforms)
    for _, info in islice(bag.messages(infos), 1):
        rig.add_camera_info(info)
    vehicle = vehicle_topics(bag, topic, odom_topic, "--odom-topic")
    notes = [vehicle.doubt] if vehicle.doubt else []
    frames = _frames(bag, rig, topic, infos, vehicle, notes)
    return FrameSource(frames, bag.counts[topic], bag.faults, notes=notes)


def _is_same_camera(bag: Bag, topic: str, info_topic: str) -> bool:
    """By their frames or, where one names none, by one's namespace lying within the other's."""
    image_frame, info_frame = _first_frame_id(bag, topic), _first_frame_id(bag, info_topic)
    if image_frame and info_frame:
        return image_frame == info_frame
    image_space, info_space = (name.rpartition("/")[0] + "/" for name in (raw_topic(topic), info_topic))
    return image_space.startswith(info_space) or info_space.startswith(image_space)


def _first_frame_id(bag: Bag, topic: str) -> str:
    for record, message in bag.messages([topic]):
        return Received(message, record.time).frame_id.lstrip("/")
    return ""


def _frames(
    bag: Bag, rig: CameraRig, topic: str, infos: list[str], vehicle: VehicleTopics, notes: list[str]
) -> Iterator[Frame]:
    signals = VehicleSignals()
    odometry_problems: Counter[str] = Counter()
    failures, has_decoded = 0, False
    for received, decode in _pictures(bag, rig, topic, infos, vehicle, signals):
        try:
            image = decode()
        except LanewayError as error:
            bag.faults.add(f"{topic} at {received.stamp_ns / 1e9:.3f} s: {error}")
            failures += 1
            if failures == MOST_FAILURES_AT_START and not has_decoded:
                return
            continue
        has_decoded = True
        odometry = signals.odometry_until(received.stamp_ns / 1e9)
        odometry_problems[signals.problem] += 1
        yield BagFrame(
            image,
            received.stamp_ns / 1e9,
            topic,
            rig.camera((image.shape[1], image.shape[0]), received.frame_id),
            odometry=odometry,
            indicator=signals.indicator,
            stamp_ns=received.stamp_ns,
            recorded_ns=received.time_ns,
            frame_id=received.frame_id or CAMERA_FRAME,
        )
    if not has_decoded and not bag.faults:
        bag.faults.add(f"the video on {topic} has no key frame with parameter sets, so it cannot be decoded")
    for problem, count in odometry_problems.items():
        if problem:
            notes.append(
                f"{count} of {odometry_problems.total()} frames did without {vehicle.odometry}: {problem}"
            )


def _pictures(
    bag: Bag, rig: CameraRig, topic: str, infos: list[str], vehicle: VehicleTopics, signals: VehicleSignals
) -> Iterator[Picture]:
    """The one pass over the bag. What goes with the pictures is handed over as it is met."""
    stream = CameraStream()
    messages = bag.messages([topic, *infos, *vehicle.names()])
    for record, message in _ahead(vehicle.odometry, messages) if vehicle.odometry else messages:
        if record.topic.name == topic:
            yield from stream.add(message, record.time)
        elif record.topic.name == vehicle.odometry:
            signals.add_odometry(message, record.time)
        elif record.topic.name == vehicle.indicator:
            signals.add_indicator(message)
        else:
            rig.add_camera_info(message)
    yield from stream.finish()


def _ahead(topic: str, messages: Iterator[tuple[Record, Any]]) -> Iterator[tuple[Record, Any]]:
    """The same messages, with those of one topic up to ODOMETRY_LAG_NS before their turn."""
    held: deque[tuple[Record, Any]] = deque()
    for record, message in messages:
        while held and (held[0][0].time < record.time - ODOMETRY_LAG_NS or len(held) > MOST_HELD_MESSAGES):
            yield held.popleft()
        if record.topic.name == topic:
            yield record, message
        else:
            held.append((record, message))
    yield from held

"""A bag's camera topic as frames, with the camera that its CameraInfo and /tf_static describe."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from lane_core.bags.reader import Bag
from lane_core.bags.records import Record
from lane_core.camera_rig import CameraRig
from lane_core.errors import LanewayError
from lane_core.frame_source import FrameSource
from lane_core.image_messages import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, decode_image
from lane_core.pipeline import Frame
from lane_core.static_frames import CAMERA_FRAME, TF_MESSAGE_TYPE

PATIENCE = 50
"""If none of a topic's first images can be decoded, the rest of a long bag is not worth reading."""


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
        return cls(
            frame.image, frame.stamp, frame.source, frame.camera, frame.still, stamp, stamp, CAMERA_FRAME
        )


def stamp_ns(record: Record, message: Any) -> int:
    """The header's stamp or, where that is missing or zero, the time of recording."""
    if not hasattr(message, "header"):
        return record.time
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec or record.time


def choose_topic(bag: Bag, candidates: list[str], asked: str | None, what: str, option: str) -> str:
    """The topic asked for, or the only candidate. Anything else lists what there is."""
    matches = [name for name in candidates if asked is None or name.strip("/") == asked.strip("/")]
    if len(matches) == 1:
        return matches[0]
    if not candidates:
        listing = ", ".join(f"{name} ({topic.type})" for name, topic in sorted(bag.topics.items()))
        raise LanewayError(f"{bag.path} has no {what} topic; it has {listing}")
    cause = f"several {what} topics" if asked is None else f"no {what} topic {asked}"
    raise LanewayError(f"{bag.path} has {cause}; choose one with {option}: {', '.join(candidates)}")


def camera_topics(bag: Bag, asked: str | None, option: str) -> tuple[str, list[str]]:
    """The image topic, and its CameraInfo topic if it has one."""
    cameras = bag.topics_of(IMAGE_TYPE, COMPRESSED_IMAGE_TYPE)
    topic = choose_topic(bag, cameras, asked, "camera", option)
    infos = bag.topics_of(CAMERA_INFO_TYPE)
    if len(cameras) > 1 or len(infos) > 1:
        beside = "/".join([*topic.removesuffix("/compressed").split("/")[:-1], "camera_info"])
        infos = [name for name in infos if name == beside]
    return topic, infos


def bag_source(bag: Bag, rig: CameraRig, topic: str | None = None) -> FrameSource:
    topic, infos = camera_topics(bag, topic, "--topic")
    # These hold from the start, even if the recorder got the first images before them.
    for _, transforms in bag.messages(
        [name for name in bag.topics_of(TF_MESSAGE_TYPE) if "tf_static" in name]
    ):
        rig.add_transforms(transforms)
    for _, info in islice(bag.messages(infos), 1):
        rig.add_camera_info(info)
    return FrameSource(_frames(bag, rig, topic, infos), bag.counts[topic], bag.faults)


def _frames(bag: Bag, rig: CameraRig, topic: str, infos: list[str]) -> Iterator[Frame]:
    patience: float = PATIENCE
    for record, message in bag.messages([topic, *infos]):
        if record.topic.name != topic:
            rig.add_camera_info(message)
            continue
        stamp, frame_id = stamp_ns(record, message), message.header.frame_id
        try:
            image = decode_image(message)
        except LanewayError as error:
            bag.faults.add(f"{topic} at {stamp / 1e9:.3f} s: {error}")
            if not (patience := patience - 1):
                return
        else:
            patience = math.inf
            camera = rig.camera((image.shape[1], image.shape[0]), frame_id)
            yield BagFrame(
                image,
                stamp / 1e9,
                topic,
                camera,
                stamp_ns=stamp,
                recorded_ns=record.time,
                frame_id=frame_id or CAMERA_FRAME,
            )

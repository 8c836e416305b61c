"""Writes rosbag2 folders in MCAP, with the message definitions that Foxglove needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags import interfaces, rosbag2

from lane_core.bags.message_types import serialize, types_for
from lane_core.bags.reader import Bag
from lane_core.bags.records import Topic
from lane_core.camera import Intrinsics, Mount
from lane_core.image_messages import CAMERA_INFO_TYPE, camera_info_fields
from lane_core.pipeline import Fields
from lane_core.static_frames import TF_MESSAGE_TYPE, mount_fields

_UNSET = interfaces.QosTime(0, 0)
LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=1,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)
UNKNOWN_TYPE_HASH = "INVALID"
"""As ROS writes one that is unset. Humble records none, and players do not need it."""


def header_fields(stamp_ns: int, frame_id: str) -> Fields:
    seconds, nanoseconds = divmod(stamp_ns, 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame_id}


class BagWriter:
    def __init__(self, writer: rosbag2.Writer) -> None:
        self._writer = writer
        self._connections: dict[str, interfaces.Connection] = {}
        self._transforms: Fields | None = None

    def write(self, topic: str, type_name: str, fields: Fields, time_ns: int) -> None:
        if topic not in self._connections:
            profiles = [LATCHED] if type_name == TF_MESSAGE_TYPE else []
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=types_for(type_name), offered_qos_profiles=profiles
            )
        self._writer.write(self._connections[topic], time_ns, serialize(type_name, fields))

    def copy(self, bag: Bag) -> int:
        """Every topic and message of a ROS 2 bag. Returns the number of messages."""
        connections = {topic: self._connect_as(topic, old) for topic, old in bag.connections().items()}
        count = 0
        for record in bag.records(bag.topics):
            self._writer.write(connections[record.topic], record.time, record.data)
            count += 1
        return count

    def _connect_as(self, topic: Topic, old: interfaces.Connection | None) -> interfaces.Connection:
        """With the old definition and QoS, but that our own types get today's definitions."""
        types, recorded = types_for(topic.type), old.msgdef.data if old else ""
        digest = old.digest if old else ""
        definition: dict[str, Any] = {"msgdef": recorded, "rihs01": digest or UNKNOWN_TYPE_HASH}
        if topic.type in types.fielddefs and (topic.type.startswith("lane_msgs/") or not recorded):
            definition = {"typestore": types}
        profiles = [LATCHED] if topic.name.endswith("/tf_static") else []
        if old and isinstance(old.ext, interfaces.ConnectionExtRosbag2):
            profiles = old.ext.offered_qos_profiles or profiles
            definition["serialization_format"] = old.ext.serialization_format
        return self._writer.add_connection(*topic, offered_qos_profiles=profiles, **definition)

    def write_lens(self, topic: str, lens: Intrinsics, header: Fields, time_ns: int) -> None:
        self.write(topic, CAMERA_INFO_TYPE, {"header": header, **camera_info_fields(lens)}, time_ns)

    def write_mount(self, mount: Mount, camera_frame: str, ground_frame: str, time_ns: int) -> None:
        """On /tf_static, unless that says so already."""
        transforms = mount_fields(mount, camera_frame, ground_frame)
        if transforms != self._transforms and camera_frame != ground_frame:
            self._transforms = transforms
            self.write("/tf_static", TF_MESSAGE_TYPE, transforms, time_ns)


@contextmanager
def new_bag(folder: Path) -> Iterator[BagWriter]:
    """The bag is closed and indexed even if the work inside is interrupted."""
    # Version 9 changed how QoS is stored, which Humble cannot read.
    writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.open()
    try:
        yield BagWriter(writer)
    finally:
        writer.close()

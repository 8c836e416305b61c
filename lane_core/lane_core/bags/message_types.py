"""Message types for bags: the standard ones, lane_msgs, and plain `Fields` turned into either."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from lane_core.pipeline import Fields

LANE_MSGS = Path(__file__).parent.parent / "msg"
# What rosbags lacks: the first for ROS 1 only.
OUTSIDE_MSGS = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "foxglove_msgs": {
        "CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    },
    "ffmpeg_image_transport_msgs": {
        "FFMPEGPacket": "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\n"
        "uint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data"
    },
    "ackermann_msgs": {
        "AckermannDrive": "float32 steering_angle\nfloat32 steering_angle_velocity\n"
        "float32 speed\nfloat32 acceleration\nfloat32 jerk",
        "AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive",
    },
    "vision_msgs": {
        "Point2D": "float64 x\nfloat64 y",
        "Pose2D": "Point2D position\nfloat64 theta",
        "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
        "ObjectHypothesis": "string class_id\nfloat64 score",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
        "Detection2D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
        "BoundingBox2D bbox\nstring id",
        "Detection2DArray": "std_msgs/Header header\nDetection2D[] detections",
    },
}
ARRAY_ITEMS = {"byte": "int8", "char": "uint8"}


def types_for(name: str, ros1: bool = False) -> Typestore:
    """A store that knows this type. A package's own texts are parsed only when needed."""
    package = name.partition("/")[0]
    return _store(package if package in ("lane_msgs", *OUTSIDE_MSGS) else "", ros1)


@cache
def _store(package: str, ros1: bool) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    texts = OUTSIDE_MSGS.get(package, {})
    if package == "lane_msgs":
        texts = {path.stem: path.read_text("utf-8") for path in LANE_MSGS.glob("*.msg")}
    for name, text in texts.items():
        store.register(get_types_from_msg(text, f"{package}/msg/{name}"))
    return store


def serialize(name: str, fields: Fields) -> bytes:
    store = types_for(name)
    return bytes(store.serialize_cdr(_message(store, name, fields), name))


def message_fields(message: Any) -> Fields:
    """A message that was read from a bag, as plain data."""
    return asdict(message, dict_factory=_without_constants)


def _without_constants(items: list[tuple[str, Any]]) -> Fields:
    return {name: value for name, value in items if name != "__msgtype__" and not name.isupper()}


def _message(store: Typestore, name: str, fields: Any) -> Any:
    if not isinstance(fields, dict):  # A point, with or without its height.
        x, y, *height = map(float, fields)
        return store.types[name](x, y, height[0] if height else 0.0)
    layout = dict(store.fielddefs[name][1])
    if unknown := fields.keys() - layout.keys():
        raise KeyError(f"{name} has no field {unknown.pop()}")
    if name == "geometry_msgs/msg/Quaternion":
        fields = {"w": 1.0} | fields
    return store.types[name](**{key: _value(store, kind, fields.get(key)) for key, kind in layout.items()})


def _value(store: Typestore, kind: Any, value: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return _message(store, detail, {} if value is None else value)
    if node == Nodetype.BASE:
        convert = {"string": str, "bool": bool, "float32": float, "float64": float}.get(detail[0], int)
        return convert() if value is None else convert(value)
    (item_node, item), length = detail
    if value is None:
        value = [_value(store, (item_node, item), None)] * length if node == Nodetype.ARRAY else []
        if item_node == Nodetype.NAME:
            return value
    if item_node == Nodetype.BASE and item[0] != "string":
        return np.ascontiguousarray(value, ARRAY_ITEMS.get(item[0], item[0]))
    items = value.tolist() if isinstance(value, np.ndarray) else value
    return [_value(store, (item_node, item), entry) for entry in items]

"""Message types for bags: Jazzy's standard ones, lane_msgs, and plain `Fields` turned into either."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from lane_core.pipeline import Fields

LANE_MSGS = Path(__file__).parent.parent / "msg"
# Recorded steering often has these types, and bags from before Iron hold no definitions.
ACKERMANN_MSGS = {
    "ackermann_msgs/msg/AckermannDrive": "float32 steering_angle\nfloat32 steering_angle_velocity\n"
    "float32 speed\nfloat32 acceleration\nfloat32 jerk",
    "ackermann_msgs/msg/AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive",
}
ARRAY_ITEMS = {"byte": "int8", "char": "uint8"}


@cache
def known_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    ours = {f"lane_msgs/msg/{path.stem}": path.read_text("utf-8") for path in LANE_MSGS.glob("*.msg")}
    for name, text in (ours | ACKERMANN_MSGS).items():
        store.register(get_types_from_msg(text, name))
    return store


@cache
def defined_types(name: str, definition: str) -> Typestore:
    """The types as the bag itself defines them, which holds even where they have changed since."""
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, name))
    return store


def serialize(name: str, fields: Fields) -> bytes:
    return bytes(known_types().serialize_cdr(_message(name, fields), name))


def _message(name: str, fields: Any) -> Any:
    store = known_types()
    if not isinstance(fields, dict):  # A point, with or without its height.
        return store.types[name](*map(float, fields), *[0.0] * (3 - len(fields)))
    layout = dict(store.fielddefs[name][1])
    if unknown := fields.keys() - layout.keys():
        raise KeyError(f"{name} has no field {unknown.pop()}")
    if name == "geometry_msgs/msg/Quaternion":
        fields = {"w": 1.0} | fields
    return store.types[name](**{key: _value(*kind, fields.get(key)) for key, kind in layout.items()})


def _value(node: Nodetype, detail: Any, value: Any) -> Any:
    if node == Nodetype.NAME:
        return _message(detail, {} if value is None else value)
    if node == Nodetype.BASE:
        convert = {"string": str, "bool": bool, "float32": float, "float64": float}.get(detail[0], int)
        return convert() if value is None else convert(value)
    (item_node, item), length = detail
    if value is None:
        value = [_value(item_node, item, None)] * length if node == Nodetype.ARRAY else []
        if item_node == Nodetype.NAME:
            return value
    if item_node == Nodetype.BASE and item[0] != "string":
        return np.ascontiguousarray(value, ARRAY_ITEMS.get(item[0], item[0]))
    items = value.tolist() if isinstance(value, np.ndarray) else value
    return [_value(item_node, item, entry) for entry in items]

"""Plain `Fields` to rclpy messages, and stamps to and from seconds."""

import array
import re
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time

from lane_core.errors import LanewayError
from lane_core.pipeline import Fields

FIELD_TYPE = re.compile(r"(?P<sequence>sequence<)?(?P<element>[\w/]+).*?(?P<array>\])?")
SCALARS: dict[str, Callable[[Any], Any]] = {"boolean": bool, "double": float, "float": float, "string": str}


def message_type(name: str) -> Any:
    """The class for a name such as "lane_msgs/msg/LaneArray"."""
    package, *_, message = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), message)
    except (ImportError, AttributeError):
        raise LanewayError(f"{name} is not installed: install or build {package}, and source it") from None


def to_message(kind: Any, fields: Fields) -> Any:
    """A message of class `kind`. A value that is a message already is taken as it is."""
    converters = _converters(kind)
    if unknown := fields.keys() - converters.keys():
        package = kind.__module__.partition(".")[0]
        raise LanewayError(f"{kind.__name__} has no field {min(unknown)}: build {package} again")
    return kind(**{name: converters[name](value) for name, value in fields.items()})


def seconds(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def to_stamp(time: float) -> Time:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


@cache
def _converters(kind: Any) -> dict[str, Callable[[Any], Any]]:
    return {name: _converter(text) for name, text in kind.get_fields_and_field_types().items()}


def _converter(field_type: str) -> Callable[[Any], Any]:
    parts = FIELD_TYPE.fullmatch(field_type)
    assert parts, field_type
    element, many = parts["element"], parts["sequence"] or parts["array"]
    if "/" in element:
        return partial(_nested_list if many else _nested, message_type(element))
    if element == "uint8" and parts["sequence"]:
        return _byte_array
    scalar = SCALARS.get(element, int)
    return (lambda values: list(map(scalar, values))) if many else scalar


def _nested(kind: Any, value: Any) -> Any:
    if isinstance(value, kind):
        return value
    return to_message(kind, value) if isinstance(value, dict) else _nested_list(kind, np.array([value]))[0]


def _nested_list(kind: Any, values: Any) -> list[Any]:
    if not isinstance(values, np.ndarray):
        return [_nested(kind, value) for value in values]
    rows = values.astype(float).tolist()
    if values.shape[-1] == 2:
        return [kind(x=x, y=y) for x, y in rows]
    return [kind(x=x, y=y, z=z) for x, y, z in rows]


def _byte_array(data: Any) -> "array.array[int]":
    # Given anything but an array.array, rclpy copies byte by byte: 110 ms for a 720p image.
    result = array.array("B")
    result.frombytes(data)
    return result

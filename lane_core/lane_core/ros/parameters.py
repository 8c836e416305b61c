"""Settings classes as ROS parameters. Nested settings become dotted names."""

import array
import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from lane_core.errors import LanewayError
from lane_core.settings import S, dotted_fields, suggestion, with_dotted_values

BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}


def declare_settings(node: Node, kind: type[S], refuse_unknown: bool) -> S:
    """Declare a parameter for each setting and return the settings, or say which values are wrong."""
    names = dotted_fields(kind())
    given = node._parameter_overrides  # rclpy has no public view of them.
    for name in given:
        if name not in names and not node.has_parameter(name) and not name.startswith("qos_overrides"):
            unknown = f"unknown parameter '{name}'{suggestion(name, names)}"
            if refuse_unknown:
                raise LanewayError(f"{node.get_name()}: {unknown}")
            node.get_logger().warning(f"ignoring the {unknown}")
    settings = changed_settings(kind(), given.values())
    for name, (field, value) in dotted_fields(settings).items():
        node.declare_parameter(name, to_jsonable_python(value), _descriptor(field), ignore_override=True)
    return settings


def changed_settings(settings: S, parameters: Iterable[Parameter]) -> S:
    """The settings with these parameters applied. Those that name no setting are passed over."""
    names = dotted_fields(settings)
    changes = {parameter.name: _plain(parameter.value) for parameter in parameters if parameter.name in names}
    return with_dotted_values(settings, changes)


def _plain(value: Any) -> Any:
    if isinstance(value, array.array):
        return list(value)
    # `ros2 param dump` writes an unset parameter as null, which ROS reads back as text.
    return None if value == "null" else value


def _descriptor(field: FieldInfo) -> ParameterDescriptor:
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in BOUNDS if hasattr(rule, key)}
    constraints = [f"{BOUNDS[key]} {value:g}" for key, value in bounds.items()]
    if get_origin(field.annotation) is Literal:
        constraints = [f"one of {', '.join(map(str, get_args(field.annotation)))}"]
    # The settings class checks the type. ROS's own check would refuse `height: 2` for want of a ".0".
    descriptor = ParameterDescriptor(
        description=field.description or "",
        additional_constraints=", ".join(constraints),
        dynamic_typing=True,
    )
    if bounds:
        _add_range(descriptor, bounds, whole=int in (field.annotation, *get_args(field.annotation)))
    return descriptor


def _add_range(descriptor: ParameterDescriptor, bounds: Mapping[str, float], whole: bool) -> None:
    largest = sys.maxsize if whole else math.inf
    low, high = bounds.get("ge", bounds.get("gt", -largest)), bounds.get("le", bounds.get("lt", largest))
    if whole:
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    else:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message

from lane_core.bags.message_types import serialize
from lane_core.bags.writer import header_fields
from lane_core.errors import LanewayError
from lane_core.motion.dead_reckoning import DeadReckoning
from lane_core.motion.estimate import Motion
from lane_core.pipeline import with_header
from lane_core.ros.messages import message_type, seconds, to_message, to_stamp


def on_the_wire(name, fields):
    """rclpy aborts the process on serialising a wrongly typed field, so only this proves a message right."""
    kind = message_type(name)
    return deserialize_message(serialize_message(to_message(kind, fields)), kind)


def test_numpy_values_become_the_types_of_the_fields():
    fields = {
        "id": np.int64(3),
        "frame_locked": np.True_,
        "scale": {"x": 2},
        "color": {"r": np.float32(0.5)},
        "pose": {"position": np.array([1, 2, 3])},
        "points": np.array([[4, 5], [6, 7]], np.float32),
    }
    marker = on_the_wire("visualization_msgs/msg/Marker", fields)
    assert (marker.id, marker.frame_locked, marker.scale.x, marker.color.r) == (3, True, 2, 0.5)
    assert marker.pose.position.z == 3
    assert [(point.x, point.y, point.z) for point in marker.points] == [(4, 5, 0), (6, 7, 0)]


def test_fixed_arrays_sequences_bytes_and_empty_lists_of_points():
    info = on_the_wire("sensor_msgs/msg/CameraInfo", {"k": np.arange(9), "d": (1, 2)})
    assert (list(info.k), list(info.d)) == (list(range(9)), [1, 2])
    image = on_the_wire("sensor_msgs/msg/Image", {"data": np.arange(4, dtype=np.uint8)})
    assert list(image.data) == [0, 1, 2, 3]
    for nothing in ([], np.empty(0), np.empty((0, 2))):
        assert not on_the_wire("visualization_msgs/msg/Marker", {"points": nothing}).points


def test_a_package_that_is_not_installed_is_named():
    with pytest.raises(LanewayError, match="install or build absent_msgs"):
        message_type("absent_msgs/msg/Thing")


def test_messages_that_were_built_from_older_definitions_are_named():
    with pytest.raises(LanewayError, match="Header has no field newer: build std_msgs again"):
        on_the_wire("std_msgs/msg/Header", {"newer": 1})


@given(st.floats(0, 2e9))
def test_stamps_round_trip(time):
    assert seconds(to_stamp(time)) == pytest.approx(time, abs=1e-6)


def test_detections_in_a_bag_are_what_vision_msgs_reads():
    pytest.importorskip("vision_msgs", reason="vision_msgs is not installed")
    name = "vision_msgs/msg/Detection2DArray"
    detection = {
        "header": None,
        "results": [{"hypothesis": {"class_id": "car", "score": 0.5}}],
        "bbox": {"center": {"position": {"x": 1, "y": 2}, "theta": 3}, "size_x": 4, "size_y": 5},
        "id": "7",
    }
    fields = with_header({"detections": [detection]}, header_fields(10**9, "eye"))
    read = deserialize_message(serialize(name, fields), message_type(name))
    assert read == to_message(message_type(name), fields)
    assert (read.detections[0].header.frame_id, detection["header"]) == ("eye", None)


def test_odometry_describes_the_frame_that_the_other_results_are_in():
    fields = DeadReckoning().advance(Motion(valid=True, speed=1.0), 0.1)
    stamped = with_header(fields, header_fields(10**9, "chassis"))
    assert (stamped["header"]["frame_id"], stamped["child_frame_id"]) == ("odom", "chassis")

"""What release 0.1.0 stored still opens whole.

That release wrote the files in `stored_by_0.1.0`, from three frames of `laneway sim record road` at 160×90.
Of its models there is only the metadata, and the header of the float weights: the tests add the numbers.
"""

import json
import math
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import pytest
from in_process import laneway
from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from lane_core.bags.frames import BagFrame
from lane_core.bags.message_types import message_fields, serialize, types_for
from lane_core.bags.reader import Bag
from lane_core.bags.records import Record, Topic
from lane_core.bags.scan import zstd
from lane_core.bags.upgrade import LANE_STATE_TYPE, upgraded
from lane_core.bags.writer import LATCHED, header_fields
from lane_core.camera_file import load_camera
from lane_core.errors import LanewayError
from lane_core.images import compress
from lane_core.sources import open_source
from lane_perception.datasets import open_dataset
from lane_tools.replay.metrics import compare, load_run
from lane_tools.truth_file import FileTruth

STORED = Path(__file__).with_name("stored_by_0.1.0")
OLD_LANE_STATE = """std_msgs/Header header
bool valid
float64 lateral_offset
float64 heading_error
float64 curvature
float64 width
int8 departure_warning
float64 time_to_crossing"""
OLD_TYPES = get_typestore(Stores.ROS2_JAZZY)
OLD_TYPES.register(get_types_from_msg(OLD_LANE_STATE, LANE_STATE_TYPE))
NEW_FIELDS = {
    "age": 0,
    "lateral_offset_stddev": 0,
    "heading_error_stddev": 0,
    "curvature_stddev": 0,
    "problem": "",
}


def unpacked(name):
    return zstd.decompress((STORED / f"{name}.zstd").read_bytes())


def stored_messages(path):
    """As a library reads them, with no upgrade."""
    with rosbag2.Reader(path) as reader:
        return [(link.topic, link.msgtype, time, bytes(data)) for link, time, data in reader.messages()]


def as_humble_records_it(mcap):
    """In sqlite3 with no definitions, beside a latched topic of a type unknown here, and an empty one."""
    folder = mcap.with_name("sqlite")
    with rosbag2.Reader(mcap) as reader, rosbag2.Writer(folder, version=8) as writer:
        links = {
            link.topic: writer.add_connection(link.topic, link.msgtype, msgdef="", rihs01="none")
            for link in reader.connections
        }
        for link, time, data in reader.messages():
            writer.write(links[link.topic], time, data)
        unknown = {"msgdef": "", "rihs01": "none", "offered_qos_profiles": [LATCHED]}
        writer.write(writer.add_connection("/own", "own/msg/Own", **unknown), 2 * 10**9, b"\0\1\0\0own!")
        writer.add_connection("/silent", "own/msg/Own", **unknown)
    with closing(sqlite3.connect(folder / "sqlite.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;")
    return folder / "sqlite.db3"


@pytest.fixture
def old_bag(request, tmp_path):
    name, storage = request.param.split()
    (mcap := tmp_path / f"{name}.mcap").write_bytes(unpacked(f"{name}.mcap"))
    return mcap if storage == "mcap" else as_humble_records_it(mcap)


@pytest.fixture
def frame(tmp_path):
    first, *_ = open_source(STORED / "drive.mcap.zstd")
    (path := tmp_path / "road.jpg").write_bytes(compress(first.image))
    return path


@pytest.mark.parametrize("little_endian", [True, False])
def test_an_old_state_is_upgraded_once_whatever_its_frames_name(little_endian):
    types = types_for(LANE_STATE_TYPE)
    for length in range(18):
        fields = {"header": header_fields(5, "f" * length), "valid": True, "time_to_crossing": 0.5}
        message = types.deserialize_cdr(serialize(LANE_STATE_TYPE, fields), LANE_STATE_TYPE)
        old, new = (
            Record(
                Topic("/state", LANE_STATE_TYPE),
                1,
                bytes(store.serialize_cdr(message, LANE_STATE_TYPE, little_endian=little_endian)),
            )
            for store in (OLD_TYPES, types)
        )
        assert old != new and upgraded(old) == upgraded(new) == new


@pytest.mark.parametrize("old_bag", ["drive mcap", "drive sqlite3"], indirect=True)
def test_an_old_bag_is_scored_and_compared_with_its_old_metrics(old_bag, tmp_path):
    laneway("eval", "bag", old_bag, "--out", tmp_path / "run", "--no-overlay")
    run, old = load_run(tmp_path / "run"), load_run(STORED)
    assert (run.frames, run.truth, run.notes) == (old.frames, old.truth, [])
    changes = {change.name: change for change in compare(old, run, 0.1, with_timing=False)}
    assert changes["lane_f1"].before.value == pytest.approx(0.875) and changes["lane_f1"].after
    assert changes["lane_state_availability"].after
    states = [state for _, state in Bag(old_bag).messages(["/truth/lane_state"])]
    assert [(state.valid, round(state.width, 2), state.problem) for state in states] == [(True, 3.36, "")] * 3
    assert "no regression" in laneway("eval", "compare", STORED, STORED / "metrics.json", "--timing")


@pytest.mark.parametrize("old_bag", ["drive mcap", "drive sqlite3", "results mcap"], indirect=True)
def test_convert_keeps_every_topic_and_message_and_upgrades_the_states(old_bag, tmp_path):
    laneway("convert", old_bag, "--out", tmp_path / "new")
    before, after = stored_messages(old_bag), stored_messages(tmp_path / "new")
    assert sum(kind == LANE_STATE_TYPE for _, kind, _, _ in before) == 3
    for (*old, old_data), (*new, new_data) in zip(before, after, strict=True):
        assert old == new
        if old[1] == LANE_STATE_TYPE:
            state = types_for(LANE_STATE_TYPE).deserialize_cdr(new_data, LANE_STATE_TYPE)
            old_state = OLD_TYPES.deserialize_cdr(old_data, LANE_STATE_TYPE)
            assert message_fields(state) == message_fields(old_state) | NEW_FIELDS
        else:
            assert old_data == new_data
    with rosbag2.Reader(old_bag) as old_reader, rosbag2.Reader(tmp_path / "new") as reader:
        assert old_reader.topics.keys() == reader.topics.keys()
        for link in reader.connections:
            is_latched = link.topic in ("/tf_static", "/own", "/silent")
            assert link.ext.offered_qos_profiles == ([LATCHED] if is_latched else [])
            assert link.msgtype != LANE_STATE_TYPE or "string problem" in link.msgdef.data
    bag = Bag(tmp_path / "new")
    assert all(bag.messages(bag.topics.keys() - {"/own"})) and not bag.faults


@pytest.mark.parametrize("old_bag", ["drive mcap", "results mcap"], indirect=True)
def test_rclpy_reads_every_message_of_a_converted_bag(old_bag, tmp_path):
    serialization = pytest.importorskip("rclpy.serialization", reason="ROS 2 is not installed")
    from lane_core.ros.messages import message_type

    laneway("convert", old_bag, "--out", tmp_path / "new")
    widths = []
    for _, kind, _, data in stored_messages(tmp_path / "new"):
        message = serialization.deserialize_message(data, message_type(kind))
        if kind == LANE_STATE_TYPE and message.valid:
            widths.append(message.width)
    assert widths and widths == pytest.approx([3.36] * len(widths), abs=0.2)


@pytest.mark.parametrize("old_bag", ["drive mcap"], indirect=True)
def test_a_cut_off_old_bag_is_converted_as_far_as_it_goes(old_bag, tmp_path):
    whole = stored_messages(old_bag)
    old_bag.write_bytes(old_bag.read_bytes()[: old_bag.stat().st_size * 2 // 3])
    with pytest.raises(LanewayError, match="truncated"):
        laneway("convert", old_bag, "--out", tmp_path / "new")
    saved = [message[:3] for message in stored_messages(tmp_path / "new")]
    assert len(saved) > 5 and saved == [message[:3] for message in whole[: len(saved)]]


def test_the_truth_of_a_recorded_video():
    truth = FileTruth(STORED / "drive.mp4", in_order=False).at(BagFrame(np.zeros((90, 160, 3), np.uint8)))
    assert truth.state.width == pytest.approx(3.36, abs=0.01) and len(truth.lanes) == 3 and truth.steering


def test_a_camera_file():
    lens, mount = load_camera(STORED / "camera.yaml")
    assert (lens.width, lens.height, math.degrees(lens.fov)) == pytest.approx((160, 90, 80))
    assert (mount.height, math.degrees(mount.pitch), mount.x) == pytest.approx((1.4, 5, 1.5))


def test_results_as_labels(frame, tmp_path):
    labels = Path(shutil.copy(STORED / "lanes.jsonl", tmp_path))
    (sample,) = open_dataset(labels, "train").samples
    stored = [lane["image_points"] for lane in json.loads(labels.read_text())["lanes"]]
    assert sample.image == frame and stored
    assert [sorted(lane.tolist()) for lane in sample.lanes] == list(map(sorted, stored))


def constant_model(kind, path, **outputs):
    """A file of format 1 whose network always gives these outputs."""
    metadata, helper = (STORED / f"{kind}_model.json").read_text("utf-8").strip(), onnx.helper
    width, height = json.loads(metadata)["input_size"]
    values = {name: np.array([value], np.float32) for name, value in outputs.items()}
    weights = [onnx.numpy_helper.from_array(value, f"{name}_value") for name, value in values.items()]
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=onnx.TensorProto.FLOAT),
        helper.make_node("ReduceMax", ["pixels"], ["brightest"], keepdims=0),
        helper.make_node("Sub", ["brightest", "brightest"], ["zero"]),
        *(helper.make_node("Add", [f"{name}_value", "zero"], [name]) for name in values),
    ]
    image = helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, [1, height, width, 3])
    results = [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, v.shape) for n, v in values.items()]
    graph = helper.make_graph(nodes, kind, [image], results, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    checksum = zlib.crc32(b"".join(tensor.raw_data for tensor in weights))
    helper.set_model_props(model, {"laneway": metadata, "weights_crc32": f"{checksum:08x}"})
    onnx.save(model, path)
    return path


def test_a_lane_model(frame, tmp_path):
    sure, rows = np.arange(12) == 0, np.ones((12, 72))
    model = constant_model("lanes", tmp_path / "own.onnx", start=sure, quality=sure, x=rows / 4, extent=rows)
    laneway("lanes", frame, "--model", model, "--out", tmp_path / "out")
    (lane,) = json.loads((tmp_path / "out/lanes.jsonl").read_text())["lanes"]
    assert np.array(lane["image_points"])[:, 0] == pytest.approx(39.5, abs=0.1)


def test_a_steering_model(frame, tmp_path):
    model = constant_model("steering", tmp_path / "own.onnx", steering_angle=[0.125], speed=[4])
    laneway("steer", frame, "--model", model, "--out", tmp_path / "out")
    command = json.loads((tmp_path / "out/steering.jsonl").read_text())
    assert (command["steering_angle"], command["speed"]) == (0.125, 4)


def test_float_weights(frame, tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    header = unpacked("weights_header.json")
    size = max(tensor.get("data_offsets", [0, 0])[1] for tensor in json.loads(header).values())
    weights = tmp_path / "own.safetensors"
    weights.write_bytes(struct.pack("<Q", len(header)) + header + bytes(size))
    laneway("lanes", frame, "--model", weights, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/lanes.jsonl").read_text())["lanes"] == []

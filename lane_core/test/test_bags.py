import io
import math
import shutil
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin

from lane_core.bags.message_types import serialize, types_for
from lane_core.bags.reader import Bag
from lane_core.bags.steering import recorded_steering
from lane_core.bags.writer import header_fields, new_bag
from lane_core.camera import Intrinsics, Mount
from lane_core.camera_rig import CameraRig
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import COMPRESSED_IMAGE_TYPE, IMAGE_TYPE, image_fields
from lane_core.markers import MARKER_ARRAY_TYPE, marker_array_fields
from lane_core.pipeline import Marker
from lane_core.sources import open_source
from lane_core.static_frames import TF_MESSAGE_TYPE, mount_fields

START_NS = 1_700_000_000_123_456_789
COUNT = 24
IMAGES = np.random.default_rng(0).integers(0, 256, (COUNT, 90, 120, 3), np.uint8)
KINDS = [
    *(f"mcap {mode}" for mode in ("none", "storage", "message", "file")),
    *(f"sqlite3 {mode}" for mode in ("none", "message", "file")),
    *(f"ros1 {mode}" for mode in ("none", "lz4", "bz2")),
]


def image_message(index, stamp=None):
    stamp = START_NS + index * 10**8 if stamp is None else stamp
    return {"header": header_fields(stamp, "eye"), **image_fields(IMAGES[index])}


def record(path, kind, indices=range(COUNT)):
    """Returns the storage file."""
    storage, mode = kind.split()
    if storage == "ros1":
        types, writer = types_for(IMAGE_TYPE, ros1=True), rosbag1.Writer(path.with_suffix(".bag"))
        writer.chunk_threshold = 150_000
        if mode != "none":
            writer.set_compression(writer.CompressionFormat[mode.upper()])
    else:
        types = types_for(IMAGE_TYPE)
        writer = rosbag2.Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
        writer.set_compression(CompressionMode[mode.upper()], CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/camera/image_raw", IMAGE_TYPE, typestore=types)
        for index in indices:
            data = serialize(IMAGE_TYPE, image_message(index))
            data = types_for(IMAGE_TYPE).cdr_to_ros1(data, IMAGE_TYPE) if storage == "ros1" else data
            writer.write(connection, START_NS + index * 10**8, data)
    return path.with_suffix(".bag") if storage == "ros1" else next(path.glob(f"{path.name}.*"))


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return {kind: record(tmp_path_factory.mktemp("bags") / "drive", kind) for kind in KINDS}


def read(path):
    """How many frames, each checked, and the faults."""
    source = open_source(path)
    frames = list(source)
    for index, frame in enumerate(frames):
        assert (frame.stamp_ns, frame.source) == (START_NS + index * 10**8, "/camera/image_raw")
        assert (frame.image == IMAGES[index]).all()
    return len(frames), str(source.faults)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_bag_reads_as_a_folder_and_as_a_bare_file(bags, tmp_path, kind):
    assert read(bags[kind].parent) == (COUNT, "")
    assert read(shutil.copy(bags[kind], tmp_path / f"why? #1 100% é{''.join(bags[kind].suffixes)}")) == (
        COUNT,
        "",
    )


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=5)
@given(share=st.floats(0.45, 0.95))
def test_a_truncated_bag_gives_what_is_there_and_says_so(bags, tmp_path_factory, kind, share):
    data, cut = bags[kind].read_bytes(), tmp_path_factory.mktemp("cut") / bags[kind].name
    cut.write_bytes(data[: int(len(data) * share)])
    count, faults = read(cut.parent)
    assert share * COUNT - 6 <= count <= COUNT
    assert faults == f"{cut} is truncated or damaged"


@given(st.sampled_from(KINDS), st.integers(-1500, 5000), st.binary(min_size=1, max_size=8))
@settings(max_examples=60)
def test_a_damaged_bag_gives_frames_or_one_line(bags, tmp_path_factory, kind, place, junk):
    data, damaged = bytearray(bags[kind].read_bytes()), tmp_path_factory.mktemp("bad") / bags[kind].name
    place %= len(data)
    data[place : place + len(junk)] = junk
    damaged.write_bytes(data)
    try:
        assert 0 < len(list(open_source(damaged))) <= COUNT
    except LanewayError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("kind", ["mcap none", "sqlite3 file"])
def test_a_split_bag_reads_in_order_and_a_lost_part_is_named(tmp_path, kind):
    (folder := tmp_path / "split").mkdir()
    for index in range(COUNT // 2):
        part = record(tmp_path / f"drive_{index}", kind, [2 * index, 2 * index + 1])
        last = part.rename(folder / part.name)
    assert read(folder) == (COUNT, "")
    listing = f"rosbag2_bagfile_information: {{relative_file_paths: [split/{last.name}]}}"
    (folder / "metadata.yaml").write_text(listing)
    last.unlink()
    assert read(folder / "metadata.yaml")[0] == COUNT - 2
    assert read(folder) == (COUNT - 2, f"{folder} lacks its file {last.name}")


def test_reading_a_long_bag_takes_no_more_memory_than_a_short_one(tmp_path):
    def held_while_reading(chunks):
        writer = rosbag2.Writer(tmp_path / str(chunks), version=9, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            connection = writer.add_connection("/image", IMAGE_TYPE, typestore=types_for(IMAGE_TYPE))
            for time in range(chunks):
                writer.write(connection, time, bytes(2**20))
        records = Bag(writer.path).records(["/image"])
        tracemalloc.start()
        try:
            next(records)
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    assert held_while_reading(200) < held_while_reading(20) + 50_000


def test_a_sound_mcap_is_never_scanned(bags, monkeypatch):
    monkeypatch.setattr("lane_core.bags.scan._mcap_records", None)
    assert read(bags["mcap storage"]) == (COUNT, "")


def test_an_mcap_whose_index_misleads_still_gives_every_frame(bags, tmp_path):
    data = bags["mcap none"].read_bytes()
    chunk = SeekingReader(io.BytesIO(data)).get_summary().chunk_indexes[-1]
    entry = struct.pack("<QQ", chunk.chunk_start_offset, chunk.chunk_length)
    (tmp_path / "a.mcap").write_bytes(data.replace(entry, struct.pack("<QQ", 2**40, chunk.chunk_length)))
    assert read(tmp_path / "a.mcap") == (COUNT, f"{tmp_path / 'a.mcap'} is truncated or damaged")


def test_unrelated_bags_in_one_folder_are_not_joined(tmp_path):
    for name in ("monday", "tuesday"):
        record(tmp_path / name, "ros1 none", [0])
    with pytest.raises(LanewayError, match=r"several bags.*monday\.bag, tuesday\.bag"):
        open_source(tmp_path)


def test_each_camera_gets_its_own_lens_and_mount_even_if_they_come_late(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for side in ("front", "rear"):
            bag.write(f"/{side}/image_raw", IMAGE_TYPE, image_message(0, stamp=0), 5)
        for side, fov in (("rear", 2.0), ("front", 1.0)):
            bag.write_lens(f"/{side}/camera_info", Intrinsics.from_fov(320, 240, fov), {}, 6)
        bag.write_mount(Mount(1.5, 0.1), "eye", "base_footprint", 7)
    with pytest.raises(LanewayError, match=r"several camera topics.*/front/image_raw, /rear/image_raw"):
        open_source(tmp_path / "bag")
    with pytest.raises(LanewayError, match=r"no camera topic /side.*/front/image_raw, /rear/image_raw"):
        open_source(tmp_path / "bag", topic="/side")
    (frame,) = open_source(tmp_path / "bag", topic="front/image_raw")
    assert frame.stamp_ns == 5 and frame.camera.size == (120, 90)
    assert (frame.camera.intrinsics.fov, frame.camera.mount.pitch) == pytest.approx((1.0, 0.1))


def test_a_ros_1_bag_gives_the_mount_too(tmp_path):
    samples = [
        ("/image", IMAGE_TYPE, image_message(0)),
        ("/tf_static", TF_MESSAGE_TYPE, mount_fields(Mount(1.5), "eye")),
    ]
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for topic, name, fields in samples:
            connection = writer.add_connection(topic, name, typestore=types_for(name, ros1=True))
            writer.write(connection, 1, types_for(name).cdr_to_ros1(serialize(name, fields), name))
    (frame,) = open_source(tmp_path / "a.bag", CameraRig(CameraSettings(fov=60)))
    assert frame.camera.mount.height == 1.5


def test_a_bad_frame_is_skipped_and_reported(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for index, encoding in enumerate(["32FC1", "bgr8"]):
            bag.write("/image", IMAGE_TYPE, image_message(index) | {"encoding": encoding}, index)
    source = open_source(tmp_path / "bag")
    assert len(list(source)) == 1 and "32FC1" in str(source.faults)


def test_a_topic_of_undecodable_images_is_given_up_early(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for time in range(1, 200):
            bag.write("/image", COMPRESSED_IMAGE_TYPE, {"format": "h264", "data": [0, 0, 1]}, time * 10**9)
    with pytest.raises(LanewayError, match=r"h264.*and 49 more"):
        list(open_source(tmp_path / "bag"))


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("geometry_msgs/msg/Twist", {"linear": {"x": 4.0}, "angular": {"z": 2 * math.tan(0.1)}}),
        (
            "geometry_msgs/msg/TwistStamped",
            {"twist": {"linear": {"x": 4}, "angular": {"z": 2 * math.tan(0.1)}}},
        ),
        ("ackermann_msgs/msg/AckermannDriveStamped", {"drive": {"steering_angle": 0.1, "speed": 4.0}}),
        ("lane_msgs/msg/SteeringCommand", {"steering_angle": 0.1, "speed": 4.0}),
    ],
)
def test_recorded_steering_is_a_road_wheel_angle(tmp_path, kind, fields):
    with new_bag(tmp_path / "bag") as bag:
        bag.write("/command", kind, fields, 3 * 10**9)
    topic, *columns = recorded_steering(Bag(tmp_path / "bag"), wheelbase=2.0)
    assert topic == "/command" and np.ravel(columns) == pytest.approx([3, 0.1, 4])
    with pytest.raises(LanewayError, match=f"no camera topic; it has /command .{kind}"):
        open_source(tmp_path / "bag")


def test_ros_itself_reads_what_we_serialize():
    serialization = pytest.importorskip("rclpy.serialization")
    from lane_core.ros.messages import message_type, to_message

    points, header = np.array([[1.0, 2.0], [3.0, 4.5]]), header_fields(START_NS, "ground")
    markers = [Marker("a", shape, points, (1, 0, 0, 1), 0.5, "x") for shape in ("line", "spheres", "text")]
    samples = {
        MARKER_ARRAY_TYPE: marker_array_fields(markers, header),
        "lane_msgs/msg/LaneArray": {"header": header, "lanes": [{"position": -1, "image_points": points}]},
        "lane_msgs/msg/TaxiwayScene": {"beacons": [{"id": 3, "ground_point": points[0]}]},
        IMAGE_TYPE: image_message(0),
    }
    for name, fields in samples.items():
        kind = message_type(name)
        assert serialization.deserialize_message(serialize(name, fields), kind) == to_message(kind, fields)


def test_real_bags(shared_data):
    rig = CameraRig(CameraSettings(height=1))
    (photo,) = open_source(shared_data / "ros/ros1-compressed.bag", rig)
    assert photo.image.shape == (960, 1280, 3) and photo.camera.intrinsics.distortion
    tiny = list(open_source(shared_data / "ros/rosbag2-sqlite"))
    assert [(frame.stamp, frame.image.shape) for frame in tiny] == [(stamp, (2, 2, 3)) for stamp in (0, 1, 2)]

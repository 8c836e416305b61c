import json

import numpy as np
import pytest
from in_process import laneway
from rosbags import rosbag1, rosbag2

from lane_core.bags.message_types import serialize, types_for
from lane_core.bags.reader import Bag
from lane_core.bags.steering import recorded_steering
from lane_core.bags.writer import header_fields
from lane_core.camera_file import load_camera
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_core.images import compress
from lane_core.motion.vehicle_signals import INDICATOR_TYPE, ODOMETRY_TYPE
from lane_core.sources import open_source

SHORT = ("--seconds", 0.3, "--fps", 10, "--size", "320x180")


def test_a_recorded_bag_has_its_camera_and_truth_that_lies_on_the_paint(tmp_path):
    laneway("sim", "record", "road", "--out", tmp_path, *SHORT, "--raw", "--height", 2, "--fov", 60)
    frames = list(open_source(tmp_path))
    truths = [message for _, message in Bag(tmp_path).messages(["/truth/lanes"])]
    assert [frame.stamp for frame in frames] == [1.0, 1.1, 1.2]
    for frame, truth in zip(frames, truths, strict=True):
        assert (frame.camera.mount.height, frame.camera.intrinsics.fov) == pytest.approx((2, np.radians(60)))
        lane = next(lane for lane in truth.lanes if lane.marking == "solid" and abs(lane.position) == 1)
        pixels = frame.camera.to_image([(point.x, point.y) for point in lane.ground_points[3:12]])
        columns, rows = pixels.round().astype(int).T
        assert frame.image[rows, columns, 2].mean() > 1.3 * frame.image[rows, 160, 2].mean()


def test_a_recorded_video_converts_to_a_bag_with_the_same_camera(tmp_path):
    laneway("sim", "record", "taxiway", "--out", tmp_path, "--format", "video", "--camera", "a380", *SHORT)
    lines = [json.loads(line) for line in (tmp_path / "truth.jsonl").read_text().splitlines()]
    assert [line["lane_state"]["lateral_offset"] > 0.01 for line in lines] == [False, True, True]
    laneway(
        "convert", tmp_path / "drive.mp4", "--camera", tmp_path / "camera.yaml", "--out", tmp_path / "bag"
    )
    frames = list(open_source(tmp_path / "bag"))
    assert len(frames) == 3 and frames[0].camera.intrinsics == load_camera(tmp_path / "camera.yaml")[0]
    assert frames[0].camera.mount.height == 19.5


@pytest.fixture
def labelled(tmp_path):
    (folder := tmp_path / "set").mkdir()
    labels = [{"source": f"{x}.png", "lanes": [{"image_points": [[x, 30], [x, 10]]}]} for x in (5, 9)]
    for label in labels:
        (folder / label["source"]).write_bytes(compress(np.zeros((32, 32, 3), np.uint8), ".png"))
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    return folder


def test_a_lane_dataset_converts_with_its_labels(labelled, tmp_path):
    laneway("convert", labelled / "labels.jsonl", "--split", "test", "--out", tmp_path / "bag")
    truths = [message for _, message in Bag(tmp_path / "bag").messages(["/truth/lanes"])]
    assert [(truth.header.stamp.sec, truth.lanes[0].image_points[0].x) for truth in truths] == [
        (1, 5),
        (4, 9),
    ]


def test_a_driving_log_converts_with_its_steering(labelled, tmp_path):
    (labelled / "driving_log.csv").write_text("5.png,,,0.2,0,0,10\n9.png,,,-0.4,0,0,10\n")
    laneway("convert", labelled, "--out", tmp_path / "bag")
    assert np.degrees(recorded_steering(Bag(tmp_path / "bag")).angles) == pytest.approx([-5, 10])


def test_a_lens_with_no_mount_is_kept(labelled, tmp_path):
    laneway("convert", labelled, "--out", tmp_path / "first", "--fov", 90)
    laneway("convert", tmp_path / "first", "--out", tmp_path / "second", "--height", 2)
    assert [frame.camera.intrinsics.fx for frame in open_source(tmp_path / "second")] == pytest.approx(
        [16, 16]
    )


def test_overwrite_replaces_a_bag_and_nothing_else(labelled, tmp_path):
    laneway("convert", labelled, "--out", tmp_path / "bag")
    with pytest.raises(LanewayError, match="already exists"):
        laneway("convert", labelled / "5.png", "--out", tmp_path / "bag")
    laneway("convert", labelled / "5.png", "--out", tmp_path / "bag", "--overwrite")
    assert len(list(open_source(tmp_path / "bag"))) == 1
    with pytest.raises(LanewayError, match="other than a bag"):
        laneway("convert", tmp_path / "bag", "--out", labelled, "--overwrite")
    with pytest.raises(LanewayError, match="would replace"):
        laneway("convert", tmp_path / "bag/bag.mcap", "--out", tmp_path / "bag", "--overwrite")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bag", "set"]


@pytest.mark.parametrize("ros1", [False, True])
def test_convert_keeps_the_odometry_and_the_indicator(tmp_path, ros1):
    image = image_fields(np.zeros((4, 4, 3), np.uint8))
    writer = rosbag1.Writer(tmp_path / "old.bag") if ros1 else rosbag2.Writer(tmp_path / "old", version=8)
    kinds = {"/eye": IMAGE_TYPE, "/wheels": ODOMETRY_TYPE, "/car/indicator": INDICATOR_TYPE}
    with writer:
        links = [writer.add_connection(t, kind, typestore=types_for(kind, ros1)) for t, kind in kinds.items()]
        for tick in range(1, 4):
            header = header_fields(tick * 10**8, "odom")
            motion = {"twist": {"twist": {"linear": {"x": tick}}}, "pose": {"covariance": np.arange(36)}}
            messages = [image | {"header": header}, motion | {"header": header}, {"data": 1}]
            for lag, (link, fields) in enumerate(zip(links, messages, strict=True)):
                data = serialize(link.msgtype, fields)
                data = types_for(link.msgtype).cdr_to_ros1(data, link.msgtype) if ros1 else data
                writer.write(link, tick * 10**8 + lag, data)
    laneway("convert", writer.path, "--out", tmp_path / "new")
    frames = list(open_source(tmp_path / "new"))
    assert [frame.odometry.speed for frame in frames] == pytest.approx([1, 1.5, 2.5])
    assert [frame.indicator for frame in frames] == [0, 1, 1]
    assert [kept.pose.covariance[35] for _, kept in Bag(tmp_path / "new").messages(["/odom"])] == [35] * 3

import json
import math
import re
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
from replaying import CAMERA, IMAGE, evaluate, values

from lane_core.bags.reader import Bag
from lane_core.bags.writer import header_fields, new_bag
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_core.lane_state import LaneState
from lane_core.motion.calibration import Calibration
from lane_core.pipeline import Frame
from lane_perception.pipeline import LanePipeline
from lane_perception.result import Lane, LaneResult
from lane_tools.recording.writers import LabelledFrame, write_bag
from lane_tools.replay import metrics
from lane_tools.replay.worst_frames import WorstFrames
from lane_tools.scoring.measures import Series
from lane_tools.truth import LANES_TOPIC, STATE_TOPIC
from steering_control.pipeline import SteeringPipeline

GROUND = [np.array([[6.0, side], [30.0, side]]) for side in (1.8, -1.8)]
FRAMES, BAD_FRAME = 30, 17


def true_offset(index):
    return 0.01 * index


class KnownErrors:
    """A lane pipeline that is `bias` metres off, and in one frame a metre off and blind on the right."""

    topics = LanePipeline.topics

    def __init__(self, bias):
        self.bias, self.index = bias, -1

    def process(self, frame):
        self.index += 1
        bad = self.index == BAD_FRAME
        lanes = [
            Lane(number, 0.9, position, False, "solid", "white", CAMERA.to_image(ground), ground)
            for number, (position, ground) in enumerate(zip((1, -1), GROUND, strict=True))
        ]
        state = LaneState(True, true_offset(self.index) + (1 if bad else self.bias), width=3.6)
        return LaneResult(lanes[:1] if bad else lanes, state, Calibration(), frame.camera)


def labelled_frames(camera=CAMERA, with_truth=True):
    lanes = {"lanes": [{"image_points": CAMERA.to_image(ground)} for ground in GROUND]}
    for index in range(FRAMES):
        truth = {STATE_TOPIC: asdict(LaneState(True, true_offset(index), width=3.6)), LANES_TOPIC: lanes}
        yield LabelledFrame(Frame(IMAGE, index / 10, camera=camera), truth if with_truth else {})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    write_bag(labelled_frames(), "test", folder / "drive")
    evaluate(folder / "drive", folder / "run", KnownErrors(0.1))
    return folder


def test_the_figures_are_the_known_errors(folder):
    figures = values(metrics.load_run(folder / "run"))
    assert figures["lateral_offset_rmse"] == pytest.approx(math.sqrt((29 * 0.1**2 + 1) / 30))
    assert figures["lateral_offset_error_p95"] == pytest.approx(0.1)
    assert figures["lateral_offset_jitter"] == pytest.approx(0, abs=1e-6)
    assert (figures["availability"], figures["lane_state_availability"]) == pytest.approx((29 / 30, 1))
    assert (figures["lane_precision"], figures["lane_recall"]) == pytest.approx((1, 59 / 60))


def test_the_result_bag_holds_what_the_node_would_publish_under_the_frames_stamps(folder):
    bag = Bag(folder / "run/bag")
    per_frame = ["/lanes", "/lane_state", "/lane_calibration", "/node/markers", "/node/overlay/compressed"]
    per_frame += [f"/{topic}" for topic in KnownErrors(0).process(Frame(IMAGE, camera=CAMERA)).messages()]
    assert bag.counts == {"/tf_static": 1, **dict.fromkeys(per_frame, FRAMES)}
    images = Bag(folder / "drive").messages(["/camera/image_raw/compressed"])
    for (_, lanes), (_, image) in zip(bag.messages(["/lanes"]), images, strict=True):
        assert (lanes.header.stamp.sec, lanes.header.stamp.nanosec) == (
            image.header.stamp.sec,
            image.header.stamp.nanosec,
        )
        assert (lanes.header.frame_id, lanes.lanes[0].ground_points[1].x) == ("base_footprint", 30)
    assert b"geometry_msgs/Point[] ground_points" in (folder / "run/bag/bag.mcap").read_bytes()


def test_the_report_shows_the_worst_frame_first_and_needs_no_other_file(folder):
    page = (folder / "run/report.html").read_text()
    assert re.findall("<figcaption>(.*?)<", page)[0] == "1.70 s: lateral offset off by 1.00 m"
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_a_run_repeats_and_a_worse_one_is_a_regression(folder):
    baseline = metrics.load_run(folder / "run/metrics.json")
    again = evaluate(folder / "drive", folder / "again", KnownErrors(0.1))
    assert again.metrics == baseline.metrics
    assert (folder / "again/bag/bag.mcap").read_bytes() == (folder / "run/bag/bag.mcap").read_bytes()
    worse = evaluate(folder / "drive", folder / "worse", KnownErrors(0.15))

    def regressions(before, after, tolerance=0.1):
        return [
            change.name for change in metrics.compare(before, after, tolerance, False) if change.regressed
        ]

    assert regressions(baseline, worse) == ["lateral_offset_rmse", "lateral_offset_error_p95"]
    assert not regressions(worse, baseline) and not regressions(baseline, worse, tolerance=1)
    assert "lane_f1" in regressions(baseline, baseline.model_copy(update={"metrics": {}}))
    with pytest.raises(LanewayError, match="30 and 3 frames"):
        regressions(baseline, baseline.model_copy(update={"frames": 3}))


def test_other_json_is_not_taken_for_metrics(tmp_path):
    (tmp_path / "metrics.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(LanewayError, match="format"):
        metrics.load_run(tmp_path)


def test_without_truth_or_a_camera_there_are_still_figures_and_a_cut_off_bag_is_named(tmp_path):
    write_bag(labelled_frames(camera=None, with_truth=False), "test", tmp_path / "drive", raw=True)
    file = tmp_path / "drive/drive.mcap"
    file.write_bytes(file.read_bytes()[:1_000_000])
    with pytest.raises(LanewayError, match="truncated"):
        evaluate(file, tmp_path / "run", KnownErrors(0))
    run = metrics.load_run(tmp_path / "run")
    assert set(run.metrics) == {"availability", "ego_id_changes", "lane_centre_jitter"}
    assert run.frames == 23 and run.timing["latency_median"].value > 0
    assert "truncated" in (tmp_path / "run/report.html").read_text()


class HalfSteering:
    topics = SteeringPipeline.topics

    def process(self, frame):
        messages = {"steering/prediction": {"steering_angle": 0.05 * math.sin(frame.stamp), "speed": 4.0}}
        return SimpleNamespace(messages=lambda: messages, markers=list, draw=lambda image: None)


def test_steering_is_scored_against_the_driver_and_names_stay_text(tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    with new_bag(tmp_path / hostile) as bag:
        for tick in range(100, 730):
            stamp, time = tick / 100, tick * 10**7
            twist = {"linear": {"x": 4.0}, "angular": {"z": 2 * math.tan(0.1 * math.sin(stamp))}}
            bag.write(f"/cmd{hostile}", "geometry_msgs/msg/Twist", twist, time)
            bag.write("/other", "geometry_msgs/msg/Twist", {}, time)
            if tick % 10 == 0:
                bag.write(
                    f"/{hostile}",
                    IMAGE_TYPE,
                    {**image_fields(IMAGE), "header": header_fields(time, hostile)},
                    time,
                )
    with pytest.raises(LanewayError, match=r"--steering-topic: /cmd.*, /other"):
        evaluate(tmp_path / hostile, tmp_path / "run", HalfSteering(), "steering")
    figures = values(
        evaluate(tmp_path / hostile, tmp_path / "run", HalfSteering(), "steering", f"/cmd{hostile}")
    )
    assert figures["steering_correlation"] == pytest.approx(1)
    assert figures["steering_straight_rmse"] == pytest.approx(math.degrees(0.1) / math.sqrt(2), rel=0.01)
    assert figures["steering_angle_rmse"] == pytest.approx(figures["steering_straight_rmse"] / 2)
    page = (tmp_path / "run/report.html").read_text()
    assert hostile not in page and page.count("&lt;img src=x") == 4


def test_jitter_is_the_size_of_the_noise_whatever_the_drive_does_and_stills_have_none():
    drive, stills = Series(), Series()
    for index, error in enumerate(np.random.default_rng(0).normal(0, 0.03, 3000)):
        measured = {"available": 1, "lateral_offset": math.remainder(index / 100, 3.6) + error}
        drive.append({**measured, "time": index / 30})
        stills.append({**measured, "time": index * 3})
    assert metrics.summarise(drive)["lateral_offset_jitter"].value == pytest.approx(0.03, rel=0.07)
    assert set(metrics.summarise(stills)) == {"availability"}


def test_the_worst_frames_are_few_and_apart():
    worst = WorstFrames()
    for index in range(400):
        worst.offer(index / 400 + math.sin(index * math.tau / 20), "", index / 10, lambda: IMAGE)
    assert [frame.time for frame in worst.frames] == [38.5, 36.5, 34.5, 32.5, 30.5, 28.5]

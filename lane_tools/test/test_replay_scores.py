"""`eval bag` on scripted answers whose errors are known: motion, warnings, road users and free space."""

import json
import math
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pytest
from replaying import CAMERA, IMAGE, evaluate, values

from lane_core.bags.frames import BagFrame
from lane_core.errors import LanewayError
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion, Odometry
from lane_core.motion.vehicle_signals import ODOMETRY_TYPE
from lane_core.pipeline import Frame
from lane_core.vehicle import CAR
from lane_tools.recording.writers import LabelledFrame, Signal, write_bag, write_video
from lane_tools.replay import metrics
from lane_tools.scorers import LaneScorer
from lane_tools.scoring.measures import Series
from lane_tools.scoring.motion import driven_path
from lane_tools.truth import FREE_SPACE_TOPIC, OBJECTS_TOPIC, ODOMETRY_TOPIC, STATE_TOPIC, RoadUser, Truth
from lane_tools.truth_file import FileTruth

FRAMES = 40
CLEAR, HIDDEN, CUT_OFF, FAR = [60, 30, 90, 60], [80, 35, 100, 50], [0, 30, 20, 60], [110, 38, 116, 43]


def twist(speed, yaw_rate):
    return {"twist": {"twist": {"linear": {"x": speed}, "angular": {"z": yaw_rate}}}}


def car(number, box, x, y=0.0):
    return {"id": number, "kind": "car", "box": box, "located": True, "ground_point": np.array([x, y])}


def scan(*ranges):
    return {"angle_min": -0.5, "angle_increment": 0.01, "range_max": 30, "ranges": np.repeat(ranges, 50)}


def true_offset(index):
    """The wheels touch the left line at frame 30."""
    return 0.03 * index + 0.001


def labelled_frames(with_motion=True):
    cars = [car(1, CLEAR, 20), car(2, HIDDEN, 30, -2), car(3, CUT_OFF, 9, 5), car(4, FAR, 60, -9)]
    for index in range(FRAMES):
        truth = {
            STATE_TOPIC: asdict(LaneState(True, true_offset(index), width=3.6)),
            OBJECTS_TOPIC: {"looking": True, "objects": [*cars, car(5, [0] * 4, 3, 20)]},
            FREE_SPACE_TOPIC: scan(20.0, 20.0),
        }
        motion = {ODOMETRY_TOPIC: twist(10, 0.1)} if with_motion else {}
        yield LabelledFrame(Frame(IMAGE, index / 10, "drive.mp4", CAMERA), truth | motion)


class Scripted:
    def __init__(self, warns_from=22):
        self.index, self.warns_from = -1, warns_from
        self.topics = {
            "lanes": "lane_msgs/msg/LaneArray",
            "lane_state": "lane_msgs/msg/LaneState",
            "motion": "lane_msgs/msg/Motion",
            "visual_odometry": ODOMETRY_TYPE,
            "objects": "lane_msgs/msg/ObjectArray",
            "free_space": "sensor_msgs/msg/LaserScan",
        }

    def process(self, frame):
        index = self.index = self.index + 1
        warning = 1 if index >= self.warns_from else -1 if index in (3, 4) else 0
        stddev = 0.01 if index < 10 else 0.06
        state = LaneState(
            True, true_offset(index) + 0.1, departure_warning=warning, lateral_offset_stddev=stddev
        )
        seen = (10.2 if index < 32 else 11, 0.104)
        cars = [car(7 if index < 20 else 8, CLEAR, 21 if index < 32 else 23)] if index >= 4 else []
        messages = {
            "lanes": {"lanes": []},
            "lane_state": asdict(state),
            "motion": asdict(Motion(index > 1, *(frame.odometry or seen))),
            "objects": {"looking": True, "objects": cars, "collision_warning": index in (8, 9, 15)},
            "free_space": scan(10.0, 20.0) if index % 2 else scan(math.nan, math.inf),
        }
        if index > 1:
            messages["visual_odometry"] = twist(*seen)
        return SimpleNamespace(messages=lambda: messages, markers=list, draw=lambda image: None)


MOTION_FIGURES = {
    "motion_availability": 0.95,
    "speed_relative_error_median": 2,
    "speed_relative_error_p90": 10,
    "yaw_rate_error_p95": 0.004,
}


def some(figures, names):
    return {name: figures.get(name) for name in names}


@pytest.mark.parametrize("form", ["bag", "video"])
def test_the_figures_are_the_known_errors_from_a_bag_or_a_videos_truth_file(tmp_path, form):
    (write_bag if form == "bag" else write_video)(labelled_frames(), "test", tmp_path / "drive")
    drive = tmp_path / ("drive" if form == "bag" else "drive/drive.mp4")
    camera = {} if form == "bag" else {"file": str(tmp_path / "drive/camera.yaml")}
    run = evaluate(drive, tmp_path / "run", Scripted(), **camera)
    expected = MOTION_FIGURES | {
        "lateral_offset_within_2_stddev": 0.75,
        "departure_warnings": 2,
        "line_crossings": 1,
        "line_crossings_warned": 1,
        "departure_warning_lead_median": 0.8,
        "false_departure_warnings": 1,
        "cars_found": 0.9,
        "car_distance_error_median": 5,
        "car_distance_error_p90": 15,
        "car_distance_error_max": 3,
        "object_id_changes": 1,
        "collision_warnings": 2,
        "false_collision_warnings": 2,
        "free_space_iou": (100 + 400 + 400) / (400 + 400 + 900),
        "free_space_ends_at_cars": 0.5,
    }
    assert some(values(run), expected) == pytest.approx(expected, rel=0.02)
    assert "heading_within_2_stddev" not in run.metrics  # The state gave none.
    assert not run.notes and "Path driven" in (tmp_path / "run/report.html").read_text()


def test_without_true_motion_the_odometry_judges_the_camera(tmp_path):
    fields = twist(10, 0.1) | {"header": {"frame_id": "odom"}}
    odometry = [Signal("/odom", ODOMETRY_TYPE, fields, k * 10**8, k * 10**8) for k in range(FRAMES)]
    write_bag(labelled_frames(with_motion=False), "test", tmp_path / "drive", signals=odometry)
    run = evaluate(tmp_path / "drive", tmp_path / "run", Scripted())
    assert some(values(run), MOTION_FIGURES) == pytest.approx(MOTION_FIGURES, rel=1e-4)
    assert run.truth[-1] == "the vehicle's odometry"


def run_of(frames, pipeline):
    """The figures of (frame, truth) pairs, with nothing read or written."""
    scorer, series = LaneScorer(CAR), Series()
    for frame, truth in frames:
        series.append(
            scorer.measure(frame, pipeline.process(frame).messages(), truth) | {"time": frame.stamp}
        )
    return SimpleNamespace(pipeline="lanes", frames=series.frames, metrics=metrics.summarise(series))


def drive(truth_at, **signals):
    return [(Frame(IMAGE, k / 10, camera=CAMERA, **signals), truth_at(k)) for k in range(FRAMES)]


def drifting(index):
    return Truth(LaneState(True, math.remainder(2 * true_offset(index), 3.6), width=3.6))


def test_a_later_warning_is_a_regression_and_an_earlier_one_is_not():
    early, late = (run_of(drive(drifting), Scripted(start)) for start in (6, 10))
    for before, after, worse in [(early, late, ["departure_warning_lead_median"]), (late, early, [])]:
        assert [
            change.name for change in metrics.compare(before, after, 0.1, False) if change.regressed
        ] == worse


def test_a_lane_change_is_one_crossing_and_none_if_it_is_indicated():
    counts = [
        values(run_of(drive(drifting, indicator=side), Scripted()))["line_crossings"] for side in (0, 1)
    ]
    assert counts == [1, 0]


def test_a_slow_speeds_error_is_a_share_of_three_metres_a_second():
    run = run_of(drive(lambda _: Truth(motion=Odometry(0, 0))), Scripted())
    assert values(run)["speed_relative_error_median"] == pytest.approx(100 * 10.2 / 3)


def test_a_car_with_no_box_is_found_by_its_place_and_a_warning_for_it_is_not_false():
    closing = drive(lambda k: Truth(objects=[RoadUser(0, "car", None, (24 - 0.5 * min(k, 10), 0.3))]))
    expected = {"cars_found": 0.9, "collision_warnings": 2, "false_collision_warnings": 1}
    assert some(values(run_of(closing, Scripted())), expected) == pytest.approx(expected)


def test_an_outline_that_starts_ahead_of_the_vehicle_is_free_up_to_its_far_side():
    angles = np.linspace(-0.6, 0.6, 200)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    run = run_of(drive(lambda _: Truth(free_space=np.vstack([20 * arc, 4 * arc[::-1]]))), Scripted())
    assert values(run)["free_space_iou"] == pytest.approx(900 / 1700, abs=1e-3)


def test_the_path_of_a_steady_turn_is_a_circle_though_frames_lack_a_motion():
    times = np.linspace(0, math.tau, 200)
    path = driven_path(times, np.where(np.arange(200) % 7, 5.0, math.nan), np.ones(200))
    assert np.hypot(path[:, 0], path[:, 1] - 5) == pytest.approx(5, abs=0.01)


def speeds_in(folder, text, stamps, in_order=False):
    (folder / "truth.jsonl").write_bytes(text.encode())
    truth = FileTruth(folder / "drive.mp4", in_order)
    motions = [truth.at(BagFrame.of(Frame(IMAGE, stamp))).motion for stamp in stamps]
    return [motion and motion.speed for motion in motions], truth.notes


def test_a_truth_files_lines_go_by_their_stamps_or_in_order(tmp_path):
    lines = [json.dumps({"stamp": k / 100, "speed": k, "yaw_rate": 0}) for k in (0, 1, 2, 3, 20)]
    text = "\ufeff" + "\r\n\r\n".join(lines)
    assert speeds_in(tmp_path, text, [0, 0.02, 0.1, 0.2, 0.3]) == ([0, 2, None, 20, None], [])
    assert speeds_in(tmp_path, text, [0, 5, 10], in_order=True) == ([0, 1, 2], [])
    assert speeds_in(tmp_path, '{"speed": 4}\n{"speed": 5}', [0, 1]) == ([4, 5], [])
    speeds, (note,) = speeds_in(tmp_path, '{"source": "other.mp4", "speed": 4}', [0])
    assert speeds == [None] and "not used" in note


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"speed": "fast"}', "speed"),
        ('{"speed": NaN}', "finite"),
        ('{"speed": 1', "JSON"),
        ('{"stamp": 0}', "before"),
        ('{"objects": [{"id": 1, "kind": "Car", "box": [1, 2]}]}', "objects 0 box"),
        ('{"objects": [{"id": 1, "kind": "van"}]}', "kind.*'car', 'truck'"),
    ],
)
def test_a_bad_line_of_truth_is_named_before_the_run(tmp_path, line, cause):
    with pytest.raises(LanewayError, match=f"truth.jsonl, line 2: .*{cause}"):
        speeds_in(tmp_path, '{"stamp": 1}\n' + line, [])

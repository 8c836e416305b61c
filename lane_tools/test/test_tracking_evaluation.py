import math
from dataclasses import replace

import pytest
from in_process import laneway

from lane_core.errors import LanewayError
from lane_core.lane_state import LaneState
from lane_core.motion.calibration import Calibration
from lane_core.motion.estimate import Motion, Movement
from lane_perception.pipeline import LaneSettings
from lane_perception.result import Lane, LaneResult
from lane_tools.experiments.tracking import trials
from lane_tools.experiments.tracking.experiment import run_experiment
from lane_tools.experiments.tracking.figures import summarise
from lane_tools.experiments.tracking.scores import score_drive
from lane_tools.experiments.tracking.trials import TrackingTrial, plan

DRIFT = TrackingTrial("drift", seed=0, fps=5)


def truthful(frame, **state):
    boundaries = frame.drive.road.boundaries
    lanes = [
        Lane(boundaries.index(b) + 1, 1.0, frame.position(b), False, b.marking, b.color, pixels, ground)
        for b, pixels, ground in frame.boundaries
    ]
    mount = frame.drive.camera.mount
    return LaneResult(
        lanes, replace(frame.state, **state), Calibration("calibrated", 1, mount.pitch, mount.yaw), None
    )


def score(answer):
    return score_drive("drift", ((frame, answer(frame)) for frame in DRIFT.drive().frames()))


def test_the_truth_scores_perfectly():
    result = score(truthful)
    assert result.right_positions == result.right_markings == result.ego_boundaries == 2 * result.frames
    assert not any(
        [*result.offset_errors, *result.heading_errors_deg, result.id_changes, result.pitch_error_deg]
    )


def test_missing_lanes_and_new_ids_are_counted():
    def renamed(frame):
        result = truthful(frame)
        return replace(
            result, lanes=[replace(lane, id=lane.id + 10 * (frame.index > 5)) for lane in result.lanes]
        )

    assert score(renamed).id_changes == 2
    blind = score(lambda frame: replace(truthful(frame), lanes=[], state=LaneState()))
    assert (blind.right_positions, blind.ego_boundaries, blind.offset_errors) == (0, 2 * blind.frames, [])


@pytest.mark.parametrize(("from_gap", "sign", "counts"), [(0.4, 1, True), (0.0, 1, False), (0.4, -1, False)])
def test_only_an_early_warning_to_the_right_side_counts(from_gap, sign, counts):
    def warning(frame):
        offset = frame.state.lateral_offset
        near = frame.state.width / 2 - 0.9 - abs(offset) < from_gap
        return truthful(frame, departure_warning=near * sign * int(math.copysign(1, offset)))

    assert (score(warning).warning_lead > 0) == counts


def test_a_small_experiment_runs_and_resumes(tmp_path, monkeypatch):
    for kind in trials.KINDS:
        monkeypatch.setitem(trials.SECONDS, kind, 2 if kind in trials.PLAIN_KINDS else 1)
    drives = plan(minutes=1, drives=1, fps=2, first_seed=0)
    figures = run_experiment(drives, LaneSettings(), tmp_path)
    assert figures["offset error, 95th percentile, m"] < 0.3
    monkeypatch.delattr(TrackingTrial, "drive")
    assert run_experiment(drives, LaneSettings(), tmp_path) == pytest.approx(figures, 0, 0, nan_ok=True)


def figures_of(kind, answer, seed=1000):
    frames = TrackingTrial(kind, seed, fps=5).drive().frames()
    return summarise([score_drive(kind, ((frame, answer(frame)) for frame in frames))])


@pytest.mark.parametrize(("kind", "scale"), [("hairpin", 1), ("scale", 0.1)])
def test_a_bend_is_scored_by_its_radius_and_at_full_size(kind, scale):
    def too_wide(frame):
        offset, curvature = frame.state.lateral_offset + 0.3 * scale, frame.state.curvature / 1.2
        stddevs = {"lateral_offset_stddev": 0.14 * scale, "curvature_stddev": 0.1 / scale}
        return truthful(frame, lateral_offset=offset, curvature=curvature, **stddevs)

    figures = figures_of(kind, too_wide)
    assert figures[f"{kind}: offset error, worst, m"] == pytest.approx(0.3)
    assert figures[f"{kind}: radius error, 95th percentile, %"] == pytest.approx(20)
    assert figures[f"{kind}: valid in the full bend, %"] == 100
    assert figures["all: offsets within two standard deviations, %"] == 0
    assert figures["all: curvatures within two standard deviations, %"] == 100


def test_ignoring_the_bounce_shows_in_the_far_ground_points():
    def level(frame):
        result, camera = truthful(frame), frame.drive.camera
        lanes = [replace(lane, ground_points=camera.to_ground(lane.image_points)) for lane in result.lanes]
        return replace(result, lanes=lanes)

    name = "bounce: sideways error at 30 m, 95th percentile, m"
    assert figures_of("bounce", truthful)[name] < 0.02
    assert figures_of("bounce", level)[name] > 0.3


@pytest.mark.parametrize(("lost_at", "delay", "share"), [(7.4, 0.4, 100), (8, 1, 0), (6, math.inf, 0)])
def test_a_knock_counts_as_noticed_only_soon_after_it(lost_at, delay, share):
    def deaf_until(frame):
        result = truthful(frame)
        status = "calibrated" if frame.stamp < lost_at else "calibrating"
        return replace(result, calibration=replace(result.calibration, status=status))

    figures = figures_of("knock", deaf_until)
    assert figures["knock: time until noticed, worst, s"] == pytest.approx(delay)
    assert figures["knock: noticed within 0.5 s, %"] == share
    assert figures["knock: pitch error at the end, worst, deg"] == pytest.approx(4)


def test_motion_is_scored_where_it_is_valid():
    def fast(frame):
        speed, yaw_rate = frame.odometry
        return replace(
            truthful(frame), movement=Movement(Motion(frame.index % 2, 1.1 * speed, yaw_rate - 0.01))
        )

    figures = figures_of("exit", fast)
    assert figures["all: frames with a valid motion, %"] == 50
    assert figures["all: speed error, median, %"] == pytest.approx(10)
    assert figures["all: yaw rate error, 95th percentile, rad/s"] == pytest.approx(0.01)


def test_a_trial_gives_odometry_only_when_asked_and_settings_of_its_own_size():
    (truth, sensed), (_, unaided) = (
        next(TrackingTrial("scale", 1000, 5, on).frames()) for on in (True, False)
    )
    assert sensed.odometry.speed == pytest.approx(truth.odometry.speed, rel=0.04) and unaided.odometry is None
    settings = TrackingTrial("scale", 1000, 5).settings(LaneSettings())
    assert settings.min_lane_width < truth.state.width < settings.max_lane_width


def test_an_unknown_kind_is_refused(tmp_path):
    with pytest.raises(LanewayError, match="no kind of drive called bend: choose from centred"):
        laneway("eval", "tracking", "--out", tmp_path, "--kind", "bend")

import math
from dataclasses import replace

import pytest

from lane_core.lane_state import LaneState
from lane_core.motion.calibration import Calibration
from lane_perception.pipeline import LaneSettings
from lane_perception.result import Lane, LaneResult
from lane_tools.experiments.tracking import trials
from lane_tools.experiments.tracking.experiment import run_experiment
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
    monkeypatch.setitem(trials.SECONDS, "centred", 2)
    drives = plan(minutes=1, drives=1, fps=2, first_seed=0)
    figures = run_experiment(drives, LaneSettings(), tmp_path)
    assert figures["offset error, 95th percentile, m"] < 0.3
    monkeypatch.delattr(TrackingTrial, "drive")
    assert run_experiment(drives, LaneSettings(), tmp_path) == figures

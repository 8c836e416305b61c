"""Every scenario of `laneway eval driving`, with scripted perception in place of the detector."""

from dataclasses import replace

import pytest
from in_process import laneway
from scripted_perception import ScriptedPerception, Unreliable

from lane_core.errors import LanewayError
from lane_tools.experiments.driving.loop import drive
from lane_tools.experiments.driving.scenarios import SCENARIOS

TUNING_SEED = 1000
CONFLICTS = ["standing-car", "braking-car", "cut-in", "person"]


def failure(name, stage, **perception):
    return SCENARIOS[name].failure(stage, drive(stage, ScriptedPerception(stage, **perception)))


@pytest.mark.parametrize("has_odometry", [True, False])
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_holds(name, has_odometry):
    stage = SCENARIOS[name].stage(TUNING_SEED + has_odometry, has_odometry)
    assert failure(name, replace(stage, seconds=min(stage.seconds, 23))) == ""


@pytest.mark.parametrize("name", [*CONFLICTS, "knock"])
def test_the_network_is_held_to_the_same(name):
    assert failure(name, SCENARIOS[name].stage(TUNING_SEED, True, driver="sim")) == ""


@pytest.mark.parametrize("name", CONFLICTS)
def test_a_sluggish_vehicle_touches_nobody(name):
    stage = SCENARIOS[name].stage(TUNING_SEED + 2, False)
    assert failure(name, replace(stage, chassis=stage.chassis.model_copy(update={"speed_lag": 0.8}))) == ""


@pytest.mark.parametrize("name", CONFLICTS[1:])
def test_late_dropped_and_missed_frames_do_no_harm(name):
    stage = SCENARIOS[name].stage(TUNING_SEED + 3, False)
    record = drive(stage, Unreliable(ScriptedPerception(stage), stage.seed))
    assert SCENARIOS[name].failure(stage, record) == ""


def test_free_space_alone_prevents_a_contact():
    stage = SCENARIOS["standing-car"].stage(TUNING_SEED, True)
    assert failure("standing-car", stage, sees_objects=False) == ""


def test_a_blind_vehicle_fails_the_scenario():
    stage = SCENARIOS["standing-car"].stage(TUNING_SEED, True)
    record = drive(stage, ScriptedPerception(replace(stage, users=())))
    assert "contact at" in SCENARIOS["standing-car"].failure(stage, record)


def test_the_command_drives_through_the_real_detector_and_resumes(tmp_path):
    command = ["eval", "driving", "--scenario", "frozen-noise", "--runs", 1, "--out", tmp_path / "runs.json"]
    printed = laneway(*command)
    assert "| frozen-noise | 1 of 1 | 1 of 1 |" in printed
    saved = (tmp_path / "runs.json").stat().st_mtime_ns
    assert laneway(*command) == printed
    assert (tmp_path / "runs.json").stat().st_mtime_ns == saved
    with pytest.raises(LanewayError, match="did you mean 'cut-in'"):
        laneway(*command, "--scenario", "cutin")

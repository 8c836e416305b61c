import math
from dataclasses import replace

import numpy as np
import pytest
from scripted_lanes import BLANK, CAMERA, LINES, ScriptedPipeline, at_offsets, detections, play

from lane_core.camera_file import load_camera
from lane_core.errors import LanewayError
from lane_core.motion.calibration import Calibration, MountCalibrator
from lane_core.motion.estimate import Motion, MountSample, Odometry
from lane_core.pipeline import Frame


def askew(pitch_deg, yaw_deg):
    pitch, yaw = CAMERA.mount.pitch + math.radians(pitch_deg), math.radians(yaw_deg)
    return replace(CAMERA, mount=replace(CAMERA.mount, pitch=pitch, yaw=yaw))


@pytest.mark.parametrize(("pitch", "yaw"), [(3, 2), (-3, -2), (9, -6), (-8, 5)])
def test_pitch_and_yaw_are_found_and_used_within_ten_seconds(pitch, yaw):
    results = play(at_offsets([0.4] * 100), askew(pitch, yaw), fps=10, speed=10)
    assert results[0].calibration.status == "calibrating"
    found, state = results[-1].calibration, results[-1].state
    assert (found.status, found.progress) == ("calibrated", 1)
    assert (found.pitch, found.yaw) == pytest.approx((CAMERA.mount.pitch, 0), abs=math.radians(0.1))
    assert (state.lateral_offset, state.heading_error) == pytest.approx((0.4, 0), abs=0.005)


def test_a_vehicle_that_stands_askew_teaches_nothing():
    result = play([detections(LINES, heading=0.05)] * 100, fps=10, speed=0)[-1]
    assert result.calibration.progress == 0
    assert result.state.heading_error == pytest.approx(0.05, abs=0.002)


def test_the_heading_of_a_drift_is_not_taken_for_yaw():
    script = [detections(np.subtract(LINES, offset), heading=0.03) for offset in np.linspace(-1.5, 1.5, 100)]
    assert play(script, fps=10, speed=10)[-1].calibration.yaw == pytest.approx(0, abs=math.radians(0.1))


def test_nothing_is_learnt_while_the_motion_is_unknown():
    assert play(at_offsets([0] * 50), askew(3, 2), fps=10)[-1].calibration.progress == 0


@pytest.mark.parametrize(("pitch", "yaw"), [(4, 0), (-4, 0), (0, 4), (0, -7)])
def test_a_knock_is_noticed_and_calibration_starts_afresh(pitch, yaw):
    results = play([detections(LINES)] * 50 + [detections(LINES, askew(pitch, yaw))] * 50, fps=10, speed=20)
    statuses = [result.calibration.status for result in results[49:]]
    assert statuses[0] == "calibrated" and statuses[5] == "calibrating"
    found, mount = results[-1].calibration, askew(pitch, yaw).mount
    assert found.status == "calibrated"
    assert (found.pitch, found.yaw) == pytest.approx((mount.pitch, mount.yaw), abs=math.radians(0.2))


def test_the_direction_of_travel_alone_calibrates_and_shows_a_knock_within_half_a_second():
    calibrator, driving = MountCalibrator(CAMERA.mount), Motion(True, 10.0)
    for _ in range(30):
        calibrator.update(MountSample(), MountSample(0.1, 0.02), driving, 0.1)
    assert calibrator.calibration == Calibration("calibrated", 1.0, 0.1, 0.02)
    for yaw in (0.09, 0.02, 0.09, -0.05, 0.02):  # Single wild samples are no knock.
        calibrator.update(MountSample(), MountSample(0.1, yaw), driving, 0.1)
    assert calibrator.knocks == 0
    for _ in range(4):
        calibrator.update(MountSample(), MountSample(0.1, 0.09), driving, 0.1)
    assert (calibrator.knocks, calibrator.calibration.status, calibrator.mount.yaw) == (
        1,
        "calibrating",
        0.09,
    )


def test_a_break_in_the_stream_keeps_the_calibration_and_a_still_does_not():
    pipeline, camera = ScriptedPipeline(), askew(3, 0)
    for stamp in [*np.arange(40) / 10, 0.0]:
        result = pipeline.update(
            Frame(BLANK, stamp, camera=camera, odometry=Odometry(10, 0)), detections(LINES)
        )
    assert pipeline.interruption and result.calibration.status == "calibrated"
    assert (
        pipeline.update(Frame(BLANK, camera=camera, still=True), detections(LINES)).calibration.progress == 0
    )


def test_calibration_can_be_switched_off():
    result = play(at_offsets([0] * 40), askew(3, 0), fps=10, speed=10, calibrate=False)[-1]
    assert result.calibration.status == "off" and result.camera == askew(3, 0)


def test_only_a_finished_calibration_is_saved_and_never_over_a_file(tmp_path):
    results, path = play(at_offsets([0] * 100), askew(3, 2), fps=10, speed=10), tmp_path / "camera.yaml"
    with pytest.raises(LanewayError, match="% done"):
        results[10].save_camera(path)
    results[-1].save_camera(path)
    lens, mount = load_camera(path)
    assert lens.fx == pytest.approx(CAMERA.intrinsics.fx)
    assert (mount.height, mount.pitch, mount.yaw) == pytest.approx((1.4, CAMERA.mount.pitch, 0), abs=0.002)
    with pytest.raises(LanewayError, match="already exists"):
        results[-1].save_camera(path)

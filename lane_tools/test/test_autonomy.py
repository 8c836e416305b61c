import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from in_process import laneway

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_core.vehicle import CAR
from lane_tools.experiments.steering.autonomy import score_autonomy, seen_from

CAMERA = Camera.from_fov((320, 180), 80, 1.4, pitch_deg=4)


def blank_drive(seconds, speed=10.0, yaw_rate=0.0, start=0.0):
    image, odometry = np.zeros((9, 16, 3), np.uint8), Odometry(speed, yaw_rate)
    stamps = start + np.arange(round(5 * seconds) + 1) / 5
    return [Frame(image, stamp, camera=CAMERA.resized(16, 9), odometry=odometry) for stamp in stamps]


def steady(angle):
    return lambda: lambda frame: angle


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.03, 0.0, 0.0)])
@pytest.mark.parametrize("pose", [Pose(), Pose(0, 0.8, 0), Pose(0, -0.5, 0.08)])
def test_a_spot_on_the_ground_is_redrawn_where_the_moved_camera_sees_it(pose, distortion):
    camera = Camera(replace(CAMERA.intrinsics, distortion=distortion), replace(CAMERA.mount, x=1.5, yaw=0.03))
    image = np.zeros((180, 320, 3), np.uint8)
    column, row = camera.to_image(np.array([(7.0, 2.0)]))[0].round().astype(int)
    image[row - 1 : row + 2, column - 1 : column + 2] = 255
    seen = seen_from(Frame(image, camera=camera), pose)
    expected = seen.camera.to_image(pose.to_vehicle(camera.to_ground(np.array([(column, row)]))))[0]
    assert np.argwhere(seen.image[..., 0] > 100).mean(axis=0)[::-1] == pytest.approx(expected, abs=1)


def test_steering_as_the_recorded_driver_did_needs_no_intervention():
    figures = score_autonomy(blank_drive(8, yaw_rate=0.3), steady(CAR.steering_angle(0.03)), CAR).figures()
    assert (figures["autonomy"], figures["seconds"]) == pytest.approx((1, 8))
    assert figures["largest_offset"] < 0.05


def test_each_departure_costs_six_seconds():
    # At 0.02 m/s² across the path, a metre takes ten seconds.
    score = score_autonomy(blank_drive(24, yaw_rate=0.002), steady(0.0), CAR)
    assert [entry.time for entry in score.interventions] == pytest.approx([10.2, 20.4], abs=0.3)
    assert min(score.offsets) < -1 and score.figures()["autonomy"] == pytest.approx(0.5)


def test_a_driver_that_refuses_has_no_autonomy():
    figures = score_autonomy(blank_drive(13, yaw_rate=0.2), steady(None), CAR).figures()
    assert figures["autonomy"] == 0
    assert [entry["cause"] for entry in figures["interventions"]] == ["the driver refused"] * 3


def test_standing_and_pauses_earn_nothing():
    frames = blank_drive(2) + blank_drive(3, speed=0, start=2.2) + blank_drive(1, start=60)
    score = score_autonomy(frames, steady(0.0), CAR, offset=0.5)
    assert (score.seconds, score.unscored_seconds) == pytest.approx((3, 58))
    assert score.offsets == pytest.approx([0.5] * 16)
    with pytest.raises(LanewayError, match="never known to drive forward"):
        score_autonomy(blank_drive(1, speed=0), steady(0.0), CAR)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    short = ["--seconds", 2, "--fps", 10, "--size", "480x270", "--format", "video"]
    laneway("sim", "record", "road", "--out", folder, *short)
    return folder / "drive.mp4"


def autonomy(video, *options):
    return json.loads(
        laneway("eval", "autonomy", video, "--camera", video.with_name("camera.yaml"), *options)
    )


@pytest.mark.parametrize("driver", ["auto", "follower"])
def test_a_driver_steers_back_toward_the_recorded_path(video, driver):
    figures = autonomy(video, "--driver", driver, "--offset", 0.8)
    assert (figures["autonomy"], figures["motion"]) == (1, ["truth.jsonl"])
    assert figures["rms_offset"] < 0.75


def test_a_video_without_truth_gets_its_motion_from_the_camera(video, tmp_path):
    for name in (video.name, "camera.yaml"):
        shutil.copy(video.with_name(name), tmp_path)
    figures = autonomy(tmp_path / video.name, "--driver", "straight")
    assert figures["motion"] == ["camera"] and figures["seconds"] > 1


def test_what_cannot_be_scored_is_refused_with_its_cause(video):
    with pytest.raises(LanewayError, match="without its camera"):
        laneway("eval", "autonomy", video, "--driver", "straight")
    with pytest.raises(LanewayError, match="--offset must be less than 1 m"):
        autonomy(video, "--driver", "straight", "--offset", -1.5)
    with pytest.raises(LanewayError, match="no model 'folower'"):
        autonomy(video, "--driver", "folower")

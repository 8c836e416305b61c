import json
import math

import numpy as np
import pytest
from in_process import laneway
from tub_samples import write_tub

from lane_core.errors import LanewayError
from steering_control.logs.reader import read_log
from steering_control.training.settings import TUB_PROFILE
from steering_control.training.training_set import DriveReader

NOT_THE_DRIVERS = {3: {"user/mode": "local_angle"}, 4: {"user/throttle": -0.5}}


def test_steering_is_a_share_of_full_lock_and_only_an_encoder_gives_a_speed(tmp_path):
    log = read_log(write_tub(tmp_path, changes={1: {"enc/speed": 1.5}}), full_lock=0.4)
    assert log.angles == pytest.approx(-0.02 * np.arange(12))
    assert log.speeds == pytest.approx([math.nan, 1.5] + [math.nan] * 10, nan_ok=True)
    assert log.wheelbase is None
    (drive,) = DriveReader(speed=0.8).gather([tmp_path]).recordings
    assert drive.speeds.tolist() == [0.8, 1.5] + [0.8] * 10


def test_steering_in_other_units_is_refused(tmp_path):
    with pytest.raises(LanewayError, match="is 30, but a tub's is -1 to 1"):
        read_log(write_tub(tmp_path, changes={2: {"user/angle": 30}}))


def test_training_takes_only_what_the_driver_steered_forward(tmp_path, caplog):
    write_tub(tmp_path, deleted=[0], changes=NOT_THE_DRIVERS)
    (tmp_path / "images/5_cam_image_array_.jpg").write_bytes(b"")
    (drive,) = DriveReader(full_lock=0.4).gather([tmp_path], {"smoothing": 0}).recordings
    kept = np.array([1, 2, 6, 7, 8, 9, 10, 11])
    assert drive.images[:, 0, 0, 0] == pytest.approx(10 * kept, abs=1)
    assert drive.angles == pytest.approx(-0.02 * kept)
    assert "2 records on autopilot or in reverse" in caplog.text and "5_cam_image" in caplog.text
    (smoothed,), _, profile = DriveReader().gather([tmp_path])
    assert profile == TUB_PROFILE and np.isfinite(smoothed.angles).all()


def test_every_frame_is_steered_but_only_the_drivers_are_scored(tmp_path):
    tub = write_tub(tmp_path / "tub", changes=NOT_THE_DRIVERS)
    laneway("steer", tub, "--out", tmp_path, "--no-overlay")
    assert len((tmp_path / "steering.jsonl").read_text().splitlines()) == 12
    (tub / "images/5_cam_image_array_.jpg").unlink()
    scores = json.loads(laneway("eval", "steering", tub, "--full-lock", 20))
    driven = np.radians([0, 1, 2, 6, 7, 8, 9, 10, 11])
    assert (scores["frames"], scores["straight_rmse"]) == (9, pytest.approx(np.sqrt(np.mean(driven**2))))

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.bags.writer import header_fields, new_bag
from lane_core.camera import Camera
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_core.images import compress
from steering_control.logs.reader import udacity_line
from steering_control.training.augmentation import MIDDLE, Warp, augment, move
from steering_control.training.recordings import draw_chances, smooth
from steering_control.training.settings import UDACITY_PROFILE, Profile
from steering_control.training.training_set import DriveReader
from steering_control.view import HEIGHT, WIDTH

# The horizon is input row -0.5 and the aim row is 32.5.
PROFILE = Profile(top=0.5, bottom=1.0, horizon=0.5, aim_row=0.75, gain=0.5)
BLANK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def write_log(folder, rows=10, size=(320, 160)):
    (folder / "IMG").mkdir(parents=True)
    with (folder / "driving_log.csv").open("w") as log:
        for row in range(rows):
            names = [f"IMG/{camera}{row}.jpg" for camera in ("center", "left", "right")]
            for name, grey in zip(names, (100, 50, 150), strict=True):
                (folder / name).write_bytes(compress(np.full((*size[::-1], 3), grey, np.uint8)))
            log.write(udacity_line(names, 0.1, 5.0))
    return folder


@given(st.integers(0, 10_000), st.floats(-0.1, 0.1))
def test_the_label_follows_the_point_steered_for(seed, angle):
    columns, rows = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    spot = 255 * np.exp(-((columns - (MIDDLE - angle / PROFILE.gain * WIDTH)) ** 2 + (rows - 32.5) ** 2) / 18)
    moved, label = move(spot.astype(np.uint8), angle, Warp.random(np.random.default_rng(seed)), PROFILE)
    assert label == pytest.approx(
        (MIDDLE - np.average(columns, weights=moved)) / WIDTH * PROFILE.gain, abs=5e-4
    )


def test_a_flip_mirrors_the_angle_and_a_turn_to_the_left_is_steered_back():
    assert move(BLANK, 0.1, Warp(flip=True), PROFILE)[1] == pytest.approx(-0.1)
    assert move(BLANK, 0.0, Warp(right=20), PROFILE)[1] == pytest.approx(-0.05)


def test_negatives_invert_about_half_the_images_only_when_asked():
    rng = np.random.default_rng(0)
    for negatives, share in ((False, 0), (True, 0.5)):
        whites = [augment(BLANK, 0.0, rng, PROFILE, negatives)[0].all() for _ in range(100)]
        assert np.mean(whites) == pytest.approx(share, abs=0.15)


def test_the_left_camera_learns_to_steer_right(tmp_path):
    (drive,), _, profile = DriveReader().gather([write_log(tmp_path)])
    assert profile == UDACITY_PROFILE
    for grey, correction in ((100, 0), (50, -profile.side_correction), (150, profile.side_correction)):
        assert drive.angles[drive.images[:, 0, 0, 0] == grey] == pytest.approx(
            [0.1 + correction] * 10, abs=1e-5
        )


def test_validation_is_the_centre_camera_at_the_end_of_the_drive(tmp_path):
    (drive,) = DriveReader().gather([write_log(tmp_path)]).recordings
    learnt, kept_back = drive.split(0.2)
    assert (learnt.tolist(), kept_back.tolist()) == (list(range(24)), [24, 27])


def test_missing_and_damaged_images_are_reported_and_left_out(tmp_path, caplog):
    write_log(tmp_path)
    (tmp_path / "IMG" / "left1.jpg").unlink()
    (tmp_path / "IMG" / "right2.jpg").unlink()
    (tmp_path / "IMG" / "center3.jpg").write_bytes(b"not a JPEG")
    (drive,) = DriveReader().gather([tmp_path]).recordings
    assert len(drive.images) == len(drive.angles) == 27
    assert "2 side images are missing" in caplog.text
    assert "center3.jpg" in caplog.text


def test_drives_from_unlike_cameras_are_not_mixed(tmp_path):
    with pytest.raises(LanewayError, match="another kind of camera"):
        DriveReader().gather([write_log(tmp_path / "a"), write_log(tmp_path / "b", size=(64, 48))])


def test_a_bag_labels_each_moving_frame_with_the_command_of_its_moment(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for second in range(1, 6):
            time, speed = second * 10**9, 0.0 if second == 1 else 5.0
            image = image_fields(np.full((48, 64, 3), second, np.uint8))
            bag.write(
                "/camera/image_raw", IMAGE_TYPE, {"header": header_fields(time, "camera"), **image}, time
            )
            if second < 5:
                twist = {"linear": {"x": speed}, "angular": {"z": speed * math.tan(second / 100) / 2.0}}
                bag.write("/cmd_vel", "geometry_msgs/msg/Twist", twist, time)
    (drive,) = DriveReader(wheelbase=2.0).gather([tmp_path / "bag"]).recordings
    assert drive.images[:, 0, 0, 0].tolist() == [2, 3, 4]
    assert drive.angles == pytest.approx([0.02, 0.03, 0.04])
    assert drive.speeds == pytest.approx([5, 5, 5])
    assert drive.wheelbase == 2.0


def write_bag(path, kind, command):
    with new_bag(path) as bag:
        for time in (10**9, 2 * 10**9):
            image = {"header": header_fields(time, "camera"), **image_fields(np.zeros((48, 64, 3), np.uint8))}
            bag.write("/camera/image_raw", IMAGE_TYPE, image, time)
            bag.write("/command", kind, command, time)
    return path


def test_a_wheelbase_is_recorded_only_where_it_is_known(tmp_path):
    angles = write_bag(
        tmp_path / "a", "ackermann_msgs/msg/AckermannDrive", {"steering_angle": 0.2, "speed": 1.0}
    )
    twists = write_bag(
        tmp_path / "t", "geometry_msgs/msg/Twist", {"linear": {"x": 1.0}, "angular": {"z": 0.5}}
    )
    for drive in (angles, write_log(tmp_path / "log")):
        assert DriveReader().gather([drive]).recordings[0].wheelbase is None
        assert DriveReader(wheelbase=0.33).gather([drive]).recordings[0].wheelbase == 0.33
    for camera in (CameraSettings(), CameraSettings(fov=100, height=0.15, pitch=15)):
        (drive,) = DriveReader(camera).gather([twists]).recordings
        assert np.tan(drive.angles) / drive.wheelbase == pytest.approx([0.5, 0.5])
    with pytest.raises(LanewayError, match="give --wheelbase"):
        DriveReader().gather([angles, twists])


@pytest.mark.parametrize("wheelbase", [0.27, None])
def test_a_scale_model_has_the_profile_of_the_car_that_it_is_a_model_of(tmp_path, wheelbase):
    log = write_log(tmp_path, rows=1)
    car = DriveReader(CameraSettings(fov=90, height=1.4, pitch=10)).gather([log]).profile
    model = DriveReader(CameraSettings(fov=90, height=0.14, pitch=10), wheelbase=wheelbase).gather([log])
    assert model.profile.model_dump() == pytest.approx(car.model_dump(), abs=1e-3)


@pytest.mark.parametrize(("wheelbase", "height"), [(0.33, 0.15), (0.33, 1.0), (2.7, 1.2), (6.0, 2.5)])
def test_a_shifted_image_is_steered_back_by_pure_pursuit_with_that_wheelbase(wheelbase, height):
    camera = Camera.from_fov((640, 480), 90, height, pitch_deg=10)
    profile = Profile.of_camera(camera, wheelbase)
    ((ahead, left),) = camera.to_ground(np.array([(319.5 - 32, profile.aim_row * 480 - 0.5)]))
    assert profile.gain * 32 / 640 == pytest.approx(2 * wheelbase * left / ahead**2, rel=0.01)


def test_a_camera_that_cannot_see_the_road_ahead_is_refused():
    with pytest.raises(LanewayError, match="does not see the road"):
        Profile.of_camera(Camera.from_fov((640, 360), 60, 1.4, pitch_deg=50))


def test_balancing_evens_out_straight_driving():
    angles = np.array([0.0] * 90 + [0.3] * 10)
    assert draw_chances([angles], 0.0)[:90].sum() == pytest.approx(0.9)
    assert draw_chances([angles], 1.0)[:90].sum() == pytest.approx(0.5)


def test_smoothing_averages_key_presses_but_not_across_a_pause():
    stamps = np.concatenate([np.arange(40), 1000 + np.arange(3)]) / 10
    smoothed = smooth(stamps, np.array([0.0, 0.2] * 20 + [-0.3] * 3), 0.3)
    assert smoothed[10:30] == pytest.approx(0.1, abs=0.01)
    assert smoothed[40:] == pytest.approx(-0.3)

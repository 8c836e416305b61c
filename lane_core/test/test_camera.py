import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.errors import LanewayError

angles = st.floats(-0.4, 0.4)
mounts = st.builds(Mount, st.floats(0.2, 20), st.floats(0.05, 1.2), angles, angles, angles, angles)
LENSES = [
    Intrinsics.from_fov(640, 480, 1.2),
    Intrinsics(640, 480, 440, 437, 305, 243, (-0.36, 0.11, 0.001, 0.0005, 0.0)),
    Intrinsics(
        640, 480, 500, 500, 320, 240, (0.3, 0.1, 0.0, 0.001, 0.01, 0.5, 0.1, 0.02), "rational_polynomial"
    ),
    Intrinsics(640, 480, 330, 330, 320, 240, (0.02, -0.01, 0.002, 0.0), "equidistant"),
]


@given(st.sampled_from(LENSES), mounts, st.floats(60, 580), st.floats(400, 440))
def test_a_pixel_returns_from_the_ground(lens, mount, x, y):
    camera = Camera(lens, mount)
    assert camera.to_image(camera.to_ground(np.array([[x, y]])))[0] == pytest.approx((x, y), abs=0.01)


@pytest.mark.parametrize("lens", LENSES)
def test_projection_matches_opencv(lens):
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (50, 2))
    project = cv2.fisheye.projectPoints if lens.distortion_model == "equidistant" else cv2.projectPoints
    rays, zero = np.column_stack([points, np.ones(50)])[:, None], np.zeros(3)
    expected = project(rays, zero, zero, lens.matrix, np.array(lens.distortion or [0.0] * 4))[0]
    assert lens.project(points) == pytest.approx(expected[:, 0], abs=1e-6)


@given(mounts)
def test_a_mount_survives_the_trip_through_tf(mount):
    again = Mount.from_optical_pose(mount.rotation, mount.position)
    assert (again.pitch, again.roll, again.yaw) == pytest.approx(
        (mount.pitch, mount.roll, mount.yaw), abs=1e-9
    )


def test_axes_follow_rep_103():
    centre, left = A380_FIN_CAMERA.to_ground(np.array([[639.5, 479.5], [0.0, 479.5]]))
    assert centre == pytest.approx((19.5 / math.tan(math.radians(20)), 0))
    assert left[1] > 0


def test_sky_and_what_is_behind_have_no_place():
    assert np.isnan(A380_FIN_CAMERA.to_ground(np.array([[640.0, 0.0]]))).all()
    assert np.isnan(A380_FIN_CAMERA.to_image(np.array([[-50.0, 0.0]]))).all()


def test_barrel_distortion_does_not_fold_far_points_into_the_image():
    lens = Intrinsics(640, 480, 400, 400, 320, 240, (-0.3, 0.0, 0.0, 0.0))
    assert np.isnan(lens.project(np.array([[1.8, 0.0]]))).all()


def test_resizing_keeps_the_view():
    ground = np.array([[60.0, 7.0]])
    half = A380_FIN_CAMERA.resized(640, 480).to_image(ground)
    assert half == pytest.approx((A380_FIN_CAMERA.to_image(ground) + 0.5) / 2 - 0.5)


@pytest.mark.parametrize("focal", [0.0, -400.0, 1e9, math.nan])
def test_absurd_calibrations_are_refused(focal):
    with pytest.raises(LanewayError):
        Intrinsics(640, 480, focal, focal, 320, 240)

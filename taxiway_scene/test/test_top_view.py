import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from painted_ground import COCKPIT

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.errors import LanewayError
from taxiway_scene.maps.top_view import TopView


def test_the_papers_camera_gets_the_papers_view():
    view = TopView(A380_FIN_CAMERA)
    assert (view.range, view.cell) == (350, 0.25)
    assert view.render(view.strip(np.zeros((960, 1280, 3), np.uint8))).shape == (1400, 1400, 3)


def test_a_low_camera_gets_a_shorter_finer_view_unless_the_range_is_set():
    assert 50 < TopView(COCKPIT).range < 120
    assert TopView(COCKPIT, max_range=28).cell == pytest.approx(0.02)


@settings(max_examples=25)
@given(
    height=st.floats(1, 25),
    pitch=st.floats(0.1, 1.3),
    roll=st.sampled_from([0.0, 0.2, -0.4, math.pi]),
    yaw=st.floats(-3, 3),
    barrel=st.sampled_from([0.0, -0.2]),
)
def test_each_strip_pixel_shows_the_ground_that_it_is_said_to(height, pitch, roll, yaw, barrel):
    lens = replace(Intrinsics.from_fov(160, 120, 1.2), distortion=(barrel, 0.0, 0.0, 0.0))
    camera = Camera(lens, Mount(height, pitch, roll, yaw, x=1.0, y=-0.5))
    view = TopView(camera, max_range=20 * height)
    coordinates = np.dstack(np.meshgrid(np.arange(160), np.arange(120))).astype(np.float32)
    row, column = view.shape[0] // 2, view.shape[1] // 2
    ground = view.ground(np.array([[column, row]], float))
    assert view.strip(coordinates)[row, column] == pytest.approx(camera.to_image(ground)[0], abs=0.1)
    assert view.pixels(ground)[0] == pytest.approx((column, row))


def test_a_camera_that_sees_no_ground_says_what_to_set():
    with pytest.raises(LanewayError, match=r"sees no ground.*set its pitch"):
        TopView(Camera.from_fov((640, 480), fov_deg=60, height=2, pitch_deg=-40))

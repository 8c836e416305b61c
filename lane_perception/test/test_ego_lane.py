import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_lanes import CAMERA, at_offsets, detections, play

from lane_core.camera import Camera, Mount
from lane_core.errors import LanewayError
from lane_perception.decoding import Detection
from lane_perception.lanes.first_guess import fit_circles
from lane_perception.pipeline import LaneSettings
from lane_sim.roads.layout import CentreLine, Road


@given(
    offset=st.floats(-1.2, 1.2),
    heading=st.floats(-0.12, 0.12),
    curvature=st.floats(-1 / 35, 1 / 35),
    ahead=st.floats(0, 2),
    aside=st.floats(-0.4, 0.4),
)
def test_exact_boundaries_give_the_true_state(offset, heading, curvature, ahead, aside):
    camera = replace(CAMERA, mount=replace(CAMERA.mount, x=ahead, y=aside))
    road = Road.along(CentreLine.from_curvature(np.full(40, curvature)), lanes=1, own_lane=0)
    pose = road.centre.pose_at(10, offset, heading)
    found = [Detection(pixels, 0.9) for _, pixels, _ in road.visible_boundaries(camera, pose)]
    state = play([found], camera)[0].state
    if not state.valid:  # One frame cannot tell whether a tight bend reaches back to the vehicle.
        assert abs(curvature) > 1 / 100
        return
    assert state.lateral_offset == pytest.approx(offset, abs=0.04)
    assert state.heading_error == pytest.approx(heading, abs=0.007)
    assert state.curvature == pytest.approx(curvature, abs=0.001)
    assert state.width == pytest.approx(3.6, abs=0.06)


@given(st.floats(-5, 5), st.floats(-1, 1))
def test_a_wrong_pitch_is_measured_and_leaves_the_direction_right(error_deg, offset):
    told = replace(CAMERA, mount=replace(CAMERA.mount, pitch=CAMERA.mount.pitch + math.radians(error_deg)))
    found = detections([1.8 - offset, -1.8 - offset])
    fit = fit_circles([told.to_ground(line.points[:25]) @ (1, 1j) for line in found], told.mount)
    assert math.degrees(fit.tilt) == pytest.approx(-error_deg, abs=0.02)
    assert fit.direction == pytest.approx(0, abs=0.001)


def test_one_boundary_is_enough_only_once_the_width_is_known():
    assert not play([detections([1.5])] * 5)[-1].state.valid
    state = play([*at_offsets([0.3] * 5), *[detections([1.5])] * 30], speed=10)[-1].state
    assert state.valid and state.lateral_offset == pytest.approx(0.3, abs=0.01)


def test_the_next_lanes_line_is_not_taken_for_a_missing_boundary():
    state = play([*at_offsets([0.3] * 5), *[detections([5.1, -2.1])] * 30], speed=10)[-1].state
    assert (state.lateral_offset, state.width) == pytest.approx((0.3, 3.6), abs=0.01)
    assert not play([*at_offsets([0] * 5), *[detections([5.4, -5.4])] * 30], speed=10)[-1].state.valid


def test_a_small_robot_needs_only_its_widths():
    camera = replace(CAMERA, mount=Mount(0.14, CAMERA.mount.pitch))
    script = [detections([1.5, -2.1])]
    assert "set min_lane_width" in play(script, camera)[0].state.problem
    state = play(script, camera, min_lane_width=0.2, max_lane_width=0.5)[0].state
    assert (state.lateral_offset, state.width) == pytest.approx((0.03, 0.36), abs=0.001)


def test_a_camera_that_sees_no_ground_gives_no_metres():
    (result,) = play(at_offsets([0]), Camera.from_fov((640, 360), 80, 1.4, pitch_deg=-50))
    assert not result.state.valid and not any(len(lane.ground_points) for lane in result.lanes)


def test_widths_out_of_order_are_refused():
    with pytest.raises(LanewayError, match="min_lane_width must be less"):
        LaneSettings.checked({"min_lane_width": 6})

import math

import numpy as np
import pytest

from lane_core.lane_state import LaneState
from steering_control.control.follower import Follower, FollowerSettings


def test_steers_back_to_the_line_and_into_a_bend():
    follower = Follower()
    assert follower.steer(LaneState(True, lateral_offset=0.5), 10).steering_angle < 0
    assert follower.steer(LaneState(True, heading_error=0.1), 10).steering_angle < 0
    assert follower.steer(LaneState(True, curvature=0.01), 10).steering_angle == pytest.approx(
        math.atan(0.027)
    )


def test_slows_down_for_a_tight_bend():
    follower = Follower(FollowerSettings(speed=20, cornering=2))
    assert follower.steer(LaneState(True), 20).speed == 20
    assert follower.steer(LaneState(True, curvature=-1 / 50), 20).speed == pytest.approx(10)


@pytest.mark.parametrize("speed", [1, 10, 30])
@pytest.mark.parametrize("start", [1.0, 8.0])
def test_settles_without_weaving_despite_lag(speed, start):
    follower, step = Follower(), 0.01
    offset, heading, angles, offsets = start, 0.0, [0.0] * 25, []
    for _ in range(6000):
        angles.append(follower.steer(LaneState(True, offset, heading), speed).steering_angle)
        heading += speed * math.tan(angles.pop(0)) / follower.wheelbase * step
        offset += speed * math.sin(heading) * step
        offsets.append(offset)
    assert min(offsets) > -0.05
    assert abs(offset) < 0.01


@pytest.mark.parametrize("field", ["lateral_offset", "heading_error", "curvature"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_does_not_hide_a_number_that_is_not_finite(field, value):
    assert math.isnan(Follower().steer(LaneState(True, **{field: value}), 10).steering_angle)


def test_slows_down_before_a_bend_that_the_path_shows():
    turns = np.linspace(0, 1, 30)
    bend = np.column_stack([20 + 25 * np.sin(turns), 25 * (1 - np.cos(turns))])
    demand = Follower(FollowerSettings(speed=15)).steer(LaneState(True), 15, np.vstack([[0, 0], bend]))
    assert demand == (0, pytest.approx(math.sqrt(2 * 25 + 2 * 1.2 * 25), abs=0.5))

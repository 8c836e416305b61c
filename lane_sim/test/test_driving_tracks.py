import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lane_core.errors import LanewayError
from lane_sim.closed_loop import keep_lane
from lane_sim.expert import Expert, demonstrate
from lane_sim.roads.tracks import FAMILIES, START_STATION_M, make_track
from lane_sim.vehicle import CAR_CAMERA, SimulatedVehicle


@given(st.floats(0.02, 0.5), st.floats(0.01, 5))
def test_a_held_angle_drives_the_bicycles_circle_to_the_left(angle, seconds):
    vehicle, radius = SimulatedVehicle(speed=5.0, steering_angle=angle), 2.7 / math.tan(angle)
    vehicle.step(angle, 5.0, seconds)
    assert math.dist(vehicle.pose[:2], (0, radius)) == pytest.approx(radius, abs=1e-2)
    assert vehicle.pose.yaw == pytest.approx(5.0 * seconds / radius)


def test_steering_lags_up_to_its_lock_and_speed_changes_at_a_limited_rate():
    vehicle = SimulatedVehicle()
    vehicle.step(2.0, 30.0, 0.15)
    assert vehicle.steering_angle == pytest.approx(0.5 * (1 - 1 / math.e))
    assert vehicle.speed == pytest.approx(2.5 * 0.15)


@settings(max_examples=10)
@given(st.sampled_from(list(FAMILIES)), st.integers(0, 999))
def test_tracks_keep_to_their_family_and_never_turn_back(family, seed):
    centre = make_track(family, seed).road.centre
    assert np.abs(centre.curvatures).max() <= 1.01 / FAMILIES[family].radii[0]
    assert np.all(np.diff(centre.points[:, 0]) > 0)


def test_a_seed_gives_one_track():
    first, again, other = (make_track("winding", seed, 300) for seed in (1, 1, 2))
    assert np.array_equal(first.road.centre.points, again.road.centre.points) and first.look == again.look
    assert first.look != other.look


def test_the_expert_keeps_close_to_the_middle_of_a_winding_track():
    centre = make_track("winding", 0, 1000).road.centre
    expert, vehicle = Expert(centre, 12.0), SimulatedVehicle(centre.pose_at(START_STATION_M), 10.0)
    for _ in range(600):
        vehicle.step(*expert.command(vehicle), 0.1)
        station, offset = centre.locate(vehicle.pose)
        assert abs(offset) < 0.35
    assert station > 500


def test_demonstrations_include_recoveries_and_a_left_camera_on_the_left():
    track, camera = make_track("gentle", 0, 400), CAR_CAMERA.resized(96, 54)
    samples = list(demonstrate(track, camera, 12, np.random.default_rng(0), 12.0, 0.5))
    assert abs(samples[0].steering_angle) < 1e-3 < abs(samples[5].steering_angle - samples[4].steering_angle)
    # From further left, the near ground lies further right.
    centre, left, _ = (image[36].astype(float) for image in samples[0].images)
    errors = [np.abs(np.roll(centre, shift, axis=0) - left)[10:-10].mean() for shift in range(-8, 9)]
    assert np.argmin(errors) - 8 >= 4


def test_a_run_ends_on_a_departure_or_a_stop_and_not_before():
    track = make_track("gentle", 0, 600)
    straight = keep_lane(track, lambda frame, speed: (0.0, 10.0), None, 50)
    assert straight.ending == "departed" and straight.seconds > 2
    assert straight.largest_offset == pytest.approx((track.road.lane_width - 1.8) / 2, abs=0.15)
    assert keep_lane(track, lambda frame, speed: (0.0, 0.0), None, 50).ending == "stopped"
    held = keep_lane(track, lambda frame, speed: (0.0, 10.0), None, 2)
    assert (held.ending, held.seconds, held.distance) == ("held", 2, pytest.approx(20))


def test_a_command_that_is_not_a_number_cannot_pass_for_lane_keeping():
    with pytest.raises(LanewayError, match="nan"):
        keep_lane(make_track("gentle", 0, 300), lambda frame, speed: (math.nan, 10.0), None, 2)

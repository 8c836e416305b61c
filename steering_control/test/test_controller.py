"""The controller on a straight lane, on a simulated clock with the default timeouts.

Whole scenarios, with bends and noise, are in lane_tools/test/test_driving_scenarios.py.
"""

import math
from dataclasses import replace

import numpy as np
import pytest

from lane_core.camera_health import CameraHealth
from lane_core.lane_state import LaneState
from lane_core.motion.estimate import Motion
from lane_core.objects import TrackedObject
from steering_control.control.controller import Controller, ControllerSettings
from steering_control.control.free_space import Scan
from steering_control.control.outputs import twist
from steering_control.control.publishers import SolePublisher

PERIOD = 0.05
LANE = LaneState(True, width=3.6)
BEARINGS = np.radians(np.arange(-40, 40.5, 0.5))


class Rig:
    """A vehicle that obeys. Tests change the attributes, and `also` sends a frame's other messages."""

    def __init__(self, **settings):
        self.controller = Controller(ControllerSettings(source="follower", **settings))
        self.now, self.distance, self.speed = 100.0, 0.0, 0.0
        self.lane, self.source, self.obey = LANE, "odometry", lambda told: told
        self.also = lambda: None
        self.run(0.3)
        assert self.controller.engage(self.now) == ""

    def run(self, seconds):
        """Returns the commands."""
        commands = []
        for _ in range(round(seconds / PERIOD)):
            self.now += PERIOD
            self.distance += self.speed * PERIOD
            self.controller.hear_motion(
                Motion(bool(self.source), self.speed, 0, self.source), self.now, self.now
            )
            self.controller.hear_lane(self.lane, self.now, self.now)
            self.also()
            commands.append(self.controller.command(self.now))
            self.speed = self.obey(commands[-1].speed)
        return commands

    def gap_to(self, place):
        return place - self.distance - self.controller.settings.vehicle_front

    def see_car(self, place, speed=0.0, in_path=True):
        point = (place - self.distance, 0.0)
        car = TrackedObject(1, "car", 0.9, (0, 0, 1, 1), False, point, 1.8, (speed, 0.0), in_path)
        self.controller.hear_objects([car], self.now, self.now)

    def see_wall(self, place, left=9.0, right=-9.0, range_max=43.0):
        ahead = place - self.distance
        is_hit = (ahead * np.tan(BEARINGS) < left) & (ahead * np.tan(BEARINGS) > right) & (ahead > 0)
        ranges = np.where(is_hit, ahead / np.cos(BEARINGS), np.inf)
        self.controller.hear_free_space(
            Scan(BEARINGS[0], math.radians(0.5), range_max, ranges), self.now, self.now
        )


def cruising(**settings):
    rig = Rig(**settings)
    rig.run(9)
    return rig


def hardest_braking(commands):
    return -min(np.diff([twist(command)["linear"]["x"] for command in commands])) / PERIOD


def test_a_source_that_gives_nothing_but_a_state_is_followed():
    rig = Rig()
    rig.source, rig.lane = "", LaneState(True, lateral_offset=1.2, heading_error=0.05, width=3.6)
    last = rig.run(20)[-1]
    assert last.engaged and last.speed == 10 and last.steering_angle < 0


@pytest.mark.parametrize(("wheelbase", "speed"), [(2.7, 3.0), (6.0, 3.0), (0.3, 1.0)])
def test_it_goes_slowly_until_the_mount_is_confirmed_and_stops_at_a_knock(wheelbase, speed):
    rig = Rig(wheelbase=wheelbase)
    rig.controller.hear_calibration("calibrating", rig.now)
    assert rig.run(30)[-1].speed == pytest.approx(speed)
    assert rig.controller.held_back_by == "the camera's mount is not confirmed"
    rig.controller.hear_calibration("calibrated", rig.now)
    assert rig.run(6)[-1].speed == 10
    rig.controller.hear_calibration("calibrating", rig.now)
    assert rig.run(0.15)[-1].reason == "the camera was knocked"
    assert rig.controller.engage(rig.now) == ""


def test_it_slows_gently_as_the_lane_gets_less_sure():
    rig, speeds = cruising(), []
    for degrees in (0.3, 2.5, 4, 30):
        rig.lane = replace(LANE, heading_error_stddev=math.radians(degrees), lateral_offset_stddev=0.05)
        commands = rig.run(4)
        speeds.append(commands[-1].speed)
        assert hardest_braking(commands) < 2
    assert speeds[0] == 10 > speeds[1] > speeds[2] > speeds[3] == 3


def test_a_twist_carries_gentle_and_emergency_braking_as_a_falling_speed():
    for distance, least, most in ((90, 1, 2), (17, 6, 8.01)):
        rig = cruising()
        rig.also = lambda rig=rig, place=rig.distance + distance: rig.see_car(place)
        place = rig.distance + distance
        commands = rig.run(20)
        assert least < hardest_braking(commands) < most
        assert commands[-1].engaged and rig.speed == 0 and 2 < rig.gap_to(place) < 8


@pytest.mark.parametrize("source", ["odometry", "camera", ""])
@pytest.mark.parametrize("time_gap", [1.0, 1.8, 3.0])
def test_it_keeps_the_time_gap(source, time_gap):
    rig = cruising(gap={"time": time_gap})
    rig.source, start = source, rig.distance + 40 - 7 * rig.now
    rig.also = lambda: rig.see_car(start + 7 * rig.now, 7.0)
    rig.run(40)
    assert rig.gap_to(start + 7 * rig.now) == pytest.approx(4.5 + 7 * time_gap, abs=0.3)


def test_an_obstacle_whose_speed_is_never_measured_is_drawn_up_to_gently():
    rig = cruising(follower={"speed": 8})
    place = rig.distance + 50

    def see_obstacle():
        found = TrackedObject(1, "other", 0.9, (0, 0, 1, 1), False, (place - rig.distance, 0.0), in_path=True)
        rig.controller.hear_objects([found], rig.now, rig.now)

    rig.also = see_obstacle
    assert hardest_braking(rig.run(20)) < 2
    assert rig.speed == 0 and 2 < rig.gap_to(place) < 8


def test_a_short_sight_is_slowed_for_gently_and_a_wide_lens_allows_full_speed():
    rig = cruising(follower={"speed": 15})
    rig.also = lambda: rig.see_wall(1e6, range_max=32.5)
    assert {command.speed for command in rig.run(2)} == {15}
    rig.also = lambda: rig.see_wall(1e6, range_max=25.0)
    assert 1 < hardest_braking(rig.run(5)) < 2


def test_a_leader_whose_speed_is_misjudged_for_a_moment_is_braked_for_only_gently():
    rig = cruising(follower={"speed": 12})
    start = rig.distance + 29.7 - 12 * rig.now
    rig.also = lambda: rig.see_car(start + 12 * rig.now, 9.5)
    assert 1 < hardest_braking(rig.run(1)) < 2


@pytest.mark.parametrize(("speed", "goes_on"), [(2, True), (10, False)])
def test_a_remembered_lane_serves_for_a_short_way(speed, goes_on):
    rig = cruising(follower={"speed": speed})
    rig.lane = replace(LANE, age=0.5)
    assert rig.run(1)[-1].engaged == goes_on


@pytest.mark.parametrize(("ahead", "is_gentle"), [(30, True), (16, False)])
def test_what_is_in_the_path_only_for_a_moment_is_braked_for_gently_unless_it_is_near(ahead, is_gentle):
    rig = cruising()
    place = rig.distance + ahead
    rig.also = lambda: rig.see_car(place)
    assert (hardest_braking(rig.run(0.4)) < 2) == is_gentle


def test_a_small_vehicle_draws_up_close():
    rig = Rig(wheelbase=0.27, vehicle_width=0.18, follower={"speed": 1.5})
    rig.also = lambda: rig.see_car(8)
    rig.run(20)
    assert rig.speed == 0 and 0.2 < rig.gap_to(8) < 0.8


def test_what_is_beside_the_path_is_not_braked_for():
    rig = cruising()
    place = rig.distance + 30
    rig.also = lambda: (rig.see_car(place, in_path=False), rig.see_wall(place, right=1.3))
    assert {command.speed for command in rig.run(5)} == {10}


def test_a_leader_that_is_missed_for_a_moment_is_still_braked_for():
    rig = cruising()
    place = rig.distance + 25
    rig.also = lambda: rig.see_car(place)
    rig.run(1)
    rig.also = lambda: rig.controller.hear_objects([], rig.now, rig.now)
    assert np.diff([command.speed for command in rig.run(0.8)]).max() < 0


def test_a_lane_that_the_car_ahead_hides_is_no_fault_while_standing_behind_it():
    rig = Rig()
    rig.also = lambda: rig.see_car(8)
    rig.run(1)
    rig.lane = LaneState(age=1.0)
    assert {(command.engaged, command.speed) for command in rig.run(5)} == {(True, 0)}
    rig.also = lambda: rig.see_car(30)
    assert rig.run(1)[-1].reason == "the lane is lost"


@pytest.mark.parametrize("sides", [(9, -9), (0.2, -0.2), (0.9, 0.5)])
def test_it_stops_before_a_thing_without_a_class(sides):
    rig = cruising(follower={"speed": 15})
    place = rig.distance + 60
    rig.also = lambda: rig.see_wall(place, *sides)
    assert rig.run(15)[-1].engaged
    assert rig.speed == 0 and 1 < rig.gap_to(place) < 5


@pytest.mark.parametrize("sight", [12.0, 25.0, 43.0])
def test_it_goes_no_faster_than_it_can_stop_within_its_sight(sight):
    rig = Rig(follower={"speed": 15})
    rig.also = lambda: rig.see_wall(1e6, range_max=sight)
    assert hardest_braking(rig.run(20)) < 0.5
    assert 0.3 * sight < rig.speed**2 / (2 * 5) + 0.3 * rig.speed < sight - 3.6


def test_one_frame_of_blocked_road_is_not_braked_for():
    rig = cruising()
    rig.also = lambda: rig.see_wall(rig.distance + (8 if round(rig.now / PERIOD) % 10 == 5 else 1e6))
    rig.see_wall(1e6)
    assert {command.speed for command in rig.run(3)} == {10}


@pytest.mark.parametrize(
    ("then", "reason"),
    [
        (lambda rig: None, "the road user detector has stopped"),
        (lambda rig: rig.controller.hear_objects(None, rig.now, rig.now), "nothing is looking"),
        (lambda rig: rig.see_car(math.nan), "not a finite number"),
    ],
)
def test_a_detector_that_was_looking_must_go_on(then, reason):
    rig = Rig()
    rig.also = lambda: rig.controller.hear_objects(None, rig.now, rig.now)
    assert rig.run(1)[-1].engaged
    rig.see_car(500)
    rig.also = lambda: then(rig)
    assert reason in rig.run(0.25)[-1].reason


def test_the_network_needs_the_detector_that_its_launch_starts():
    controller = Controller(ControllerSettings(needs_detector=True))
    controller.hear_prediction(0.0, 5.0, "", 1.0, 1.0)
    assert controller.engage(1.0) == "no lane detector has arrived"
    controller.hear_lane(LaneState(), 1.0, 1.0)
    assert controller.engage(1.0) == ""


@pytest.mark.parametrize("source", ["odometry", "camera"])
@pytest.mark.parametrize(
    ("obey", "reason"), [(lambda told: 0.0, "does not move"), (lambda told: 17.0, "faster than it was told")]
)
def test_a_vehicle_that_does_not_follow_its_speed_is_stopped(source, obey, reason):
    rig = cruising()
    rig.source, rig.obey = source, obey
    assert reason in rig.run(1.3)[-1].reason


@pytest.mark.parametrize("source", ["odometry", "camera", ""])
@pytest.mark.parametrize(("gain", "lag"), [(0.6, 0.5), (1.3, 0.5), (1.0, 2.5)])
def test_a_vehicle_that_follows_late_and_loosely_is_not_stopped(source, gain, lag):
    rig, told_earlier = Rig(), [0.0] * 24

    def obey(told):
        told_earlier.append(told)
        return rig.speed + (gain * told_earlier.pop(0) - rig.speed) * PERIOD / lag

    rig.source, rig.obey = source, obey
    rig.also = lambda: rig.controller.hear_camera(CameraHealth(repeated=rig.speed == 0), rig.now, rig.now)
    assert rig.run(15)[-1].engaged
    rig.controller.hear_calibration("calibrating", rig.now)
    assert rig.run(15)[-1].engaged


def test_pictures_that_stand_while_the_wheels_turn_stop_it():
    rig = cruising()
    rig.also = lambda: rig.controller.hear_motion(Motion(True, rig.speed), rig.now, rig.now)
    rig.run(1)
    rig.also = lambda: rig.controller.hear_motion(Motion(True, 0.0), rig.now, rig.now)
    assert rig.run(0.75)[-1].reason == "by the camera, the vehicle does not move forward"


@pytest.mark.parametrize("indicator", [0, 1])
def test_it_stops_before_a_line_is_crossed_unless_the_indicator_is_on(indicator):
    rig = cruising()
    rig.source, rig.controller.indicator, offsets = "", indicator, []
    for offset in np.arange(0, 1.5, 0.5 * PERIOD):
        rig.lane = replace(LANE, lateral_offset=offset)
        offsets += [offset for command in rig.run(PERIOD) if command.engaged]
    if indicator:
        rig.controller.indicator = 0
        assert rig.run(2)[-1].engaged
    else:
        assert max(offsets) < 0.9
        assert rig.controller.envelope.reason == "the left line is about to be crossed"


def test_a_killed_publisher_bars_another_node_but_not_its_own_restart():
    source = SolePublisher("/lane_state")
    source.heard_at = 10.0
    assert source.problem({1: "lanes"}, 10.1) == ""
    assert source.problem({1: "lanes", 2: "lanes"}, 10.2).endswith("more than one publisher: lanes, lanes")
    assert source.problem({1: "lanes"}, 12) == source.problem({1: "lanes", 3: "lanes"}, 13) == ""
    assert source.problem({1: "lanes", 4: "taxiways"}, 13).endswith("lanes, taxiways")


def taxiing(places, sight=(6.0, 60.0), speed=8.0, **settings):
    """It sees these holding positions while they are within `sight` of its nose."""
    rig = Rig(follower={"speed": speed}, **settings)

    def see():
        seen = [place - rig.distance for place in places if sight[0] < rig.gap_to(place) < sight[1]]
        rig.controller.hear_holding_positions(seen, rig.now, rig.now)

    rig.also = see
    return rig


def holds_at(rig, place):
    """The marking's nearest bar is a metre before its middle."""
    return rig.run(25)[-1].engaged and rig.speed == 0 and 1 < rig.gap_to(place - 1) < 10


@pytest.mark.parametrize("source", ["odometry", "camera", ""])
@pytest.mark.parametrize(("wheelbase", "sight"), [(2.7, (3, 16)), (30.0, (25, 100))])
def test_it_stops_short_of_a_holding_position_that_has_left_the_view(source, wheelbase, sight):
    rig = taxiing([120], sight, wheelbase=wheelbase, gap={"standing": 30})
    rig.source = source
    assert holds_at(rig, 120)
    assert rig.controller.held_back_by == "a holding position"


def test_a_clearance_is_for_one_holding_position_that_has_been_seen():
    rig = taxiing([80, 110])
    assert rig.controller.clear() == "no holding position has been seen ahead"
    assert holds_at(rig, 80)
    for _ in range(3):
        assert rig.controller.clear() == ""
        rig.run(0.7)
    assert holds_at(rig, 110)


def test_a_clearance_on_the_approach_saves_the_stop():
    rig = taxiing([80])
    rig.run(6)
    assert rig.controller.clear() == ""
    assert {command.speed for command in rig.run(12)} == {8}


@pytest.mark.parametrize(("seconds_driven", "goes_on"), [(0.5, False), (2.8, True)])
def test_disengaging_withdraws_a_clearance_unless_the_nose_is_across(seconds_driven, goes_on):
    rig = taxiing([40])
    assert holds_at(rig, 40)
    rig.controller.clear()
    rig.run(seconds_driven)
    rig.controller.envelope.disengage("a fault")
    rig.run(1)
    assert rig.controller.clear() == "it is not engaged"
    assert rig.controller.engage(rig.now) == ""
    rig.run(10)
    assert (rig.gap_to(40) < 0) == goes_on


def test_a_holding_position_that_was_overrun_still_holds():
    rig = taxiing([80], sight=(0, 4), speed=12)
    rig.run(20)
    assert rig.speed == 0 and rig.gap_to(80) < -4


@pytest.mark.parametrize("sight", [(19.3, 20), (45, 60)])
def test_a_glimpse_or_a_far_position_that_vanishes_is_not_stopped_for(sight):
    assert min(command.speed for command in taxiing([100], sight).run(20)[100:]) > 7


def test_a_simulator_clears_itself_after_each_wait():
    rig = taxiing([40, 80], holding={"clear_after": 2.0})
    standing = [command.speed == 0 for command in rig.run(35)]
    assert sum(standing) * PERIOD == pytest.approx(4, abs=0.3)
    assert rig.gap_to(80) < 0

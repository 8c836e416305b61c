"""The map on scripted detections: exact lines, cut to what the A380's fin camera sees."""

import math

import numpy as np
import pytest
from painted_ground import bend, line, seen_from

from lane_core.camera import A380_FIN_CAMERA
from lane_core.motion.calibration import MountDoubt
from lane_core.motion.estimate import Motion
from lane_core.pose import Pose
from lane_sim.roads.layout import STATION_SPACING_M, CentreLine
from taxiway_scene.local_map.local_map import LocalMap

CALIBRATED = MountDoubt(math.radians(0.15), math.radians(0.15))
SPEED, PERIOD = 8.0, 0.1
STRAIGHT = line((-20, 0), (300, 0))


def route_of(*stretches):
    """Each stretch is a length and a curvature."""
    pieces = [np.full(round(length / STATION_SPACING_M), curvature) for length, curvature in stretches]
    return CentreLine.from_curvature(np.concatenate(pieces))


class Taxi:
    def __init__(self, knows_motion=True):
        self.map, self.pose, self.knows_motion = LocalMap(max_offset=6), None, knows_motion

    def see(self, pose, lines, bars=(), beacons=(), camera_yaw=0.0, confidence=0.9, branch="straight"):
        last, self.pose = self.pose or pose, pose
        speed, yaw_rate = math.dist(pose[:2], last[:2]) / PERIOD, (pose.yaw - last.yaw) / PERIOD
        looking = pose._replace(yaw=pose.yaw + camera_yaw)
        found = seen_from(looking, lines, bars, beacons, confidence)
        motion = Motion(self.knows_motion, speed, yaw_rate)
        return self.map.update(found, A380_FIN_CAMERA, CALIBRATED, motion, PERIOD, branch)


def poses_along(route, metres, offset=0.0):
    return [route.pose_at(station, offset) for station in np.arange(5, metres, SPEED * PERIOD)]


@pytest.mark.parametrize("radius", [35, -60])
def test_a_bend_that_was_seen_earlier_is_carried_back_to_the_vehicle(radius):
    route, taxi, ids = route_of((45, 0), (30, 1 / radius), (150, 0)), Taxi(), set()
    for pose in poses_along(route, 100, offset=0.4):
        scene, truth = taxi.see(pose, [route.points]), route.state_at(pose)
        assert scene.state.valid and scene.state.age == 0
        assert scene.state.lateral_offset == pytest.approx(truth.lateral_offset, abs=0.08)
        assert scene.state.heading_error == pytest.approx(truth.heading_error, abs=math.radians(1))
        assert scene.path[0] == pytest.approx((0, -0.4), abs=0.1)
        ids.add(scene.followed_line)
    assert len(ids) == 1 and scene.state.lateral_offset_stddev < 0.1


def test_a_trace_that_once_runs_back_beside_itself_leaves_no_fold_in_the_path():
    folded, taxi = line((-20, 0), (50, 0), (49, 0.4), (20, 0.4)), Taxi()
    for index, x in enumerate(np.arange(0, 8, 0.8)):
        scene = taxi.see(Pose(x, 0, 0), [folded if index < 2 else STRAIGHT])
    assert np.all(np.diff(scene.path[:, 0]) > 0)


def test_without_motion_a_hidden_bend_is_a_guess_that_says_so():
    route, taxi, shares = route_of((45, 0), (30, 1 / 50), (150, 0)), Taxi(knows_motion=False), []
    for pose in poses_along(route, 100):
        state = taxi.see(pose, [route.points]).state
        assert state.valid
        shares.append(abs(state.lateral_offset) / state.lateral_offset_stddev)
    assert np.percentile(shares, 90) < 2.5


def test_the_heading_before_a_hidden_bend_is_not_passed_off_as_measured():
    route = route_of((15, 0), (60, 1 / 35))
    state = Taxi().see(route.pose_at(5, heading=math.radians(2)), [route.points]).state
    assert state.valid and state.heading_error != 0 and state.heading_error_stddev > math.radians(2)
    assert abs(state.lateral_offset) < state.lateral_offset_stddev


@pytest.mark.parametrize("turns_off", [False, True])
def test_at_a_fork_the_state_is_of_the_line_that_the_vehicle_takes(turns_off):
    route = route_of((50, 0), (60, turns_off / 40), (60, 0))
    taxi, ids = Taxi(), []
    for pose in poses_along(route, 75):
        scene = taxi.see(pose, [STRAIGHT, bend(50, 40, 1.5)])
        assert scene.state.valid and abs(scene.state.lateral_offset) < 0.3
        ids.append(scene.followed_line)
    assert len(set(ids)) == 1 + turns_off


def steered(taxi, lines, branch, metres, start=20.0):
    """The scenes of a vehicle that pursues the path, and lags. `branch` gives the request at each x."""
    pose, curvature, scenes = Pose(start, 0.3, 0), 0.0, []
    for _ in range(round(metres / (SPEED * PERIOD))):
        scenes.append(taxi.see(pose, lines, branch=branch(pose.x)))
        assert scenes[-1].state.valid
        target = scenes[-1].path[10]
        curvature += 0.3 * (2 * target[1] / (target @ target) - curvature)
        step = Motion(True, SPEED, SPEED * curvature).travel(PERIOD)
        pose = pose.after(step)
    return scenes


LEFT, RIGHT = (bend(50, radius, math.pi / 2)[9:] for radius in (30, -30))
"""As they are traced: from where their paint has parted from the trunk's."""
LEFT_TURN = np.vstack([line((-20, 0), (49, 0)), bend(50, 30, math.pi / 2)])


@pytest.mark.parametrize(
    ("lines", "branch", "side"),
    [
        ([STRAIGHT, LEFT, RIGHT], "left", 1),
        ([STRAIGHT, LEFT, RIGHT], "right", -1),
        ([STRAIGHT, LEFT, RIGHT], "straight", 0),
        ([STRAIGHT, LEFT], "right", 0),
        ([LEFT_TURN, STRAIGHT[75:]], "straight", 0),
        ([LEFT_TURN, RIGHT], "right", -1),
    ],
)
def test_the_branch_that_was_asked_for_is_taken_and_held_under_the_nose(lines, branch, side):
    taxi = Taxi()
    scenes = steered(taxi, lines, lambda x: branch, metres=50)
    assert taxi.pose.y == pytest.approx(6 * side, abs=1)
    assert len({scene.followed_line for scene in scenes[4:]}) == 1


@pytest.mark.parametrize(("asked_at", "side"), [(44, 1), (58, 0)])
def test_a_request_counts_until_the_vehicle_is_at_the_fork(asked_at, side):
    taxi = Taxi()
    steered(taxi, [STRAIGHT, LEFT], lambda x: "left" if x > asked_at else "straight", metres=50)
    assert taxi.pose.y == pytest.approx(6 * side, abs=1)


def test_a_branch_that_is_missed_for_a_moment_is_no_older_than_its_stem():
    taxi = Taxi()
    for step in range(10):
        scene = taxi.see(Pose(0.8 * step, 0, 0), [STRAIGHT, LEFT] if step < 6 else [STRAIGHT], branch="left")
    assert scene.state.valid and scene.state.age == 0


def test_a_branch_leads_on_along_the_line_into_which_it_merges():
    taxi, across = Taxi(), line((80, -60), (80, 150))
    steered(taxi, [STRAIGHT, LEFT[:-9], across], lambda x: "left", metres=80, start=28)
    assert taxi.pose.x == pytest.approx(80, abs=0.3) and taxi.pose.y > 35


def test_a_holding_position_that_is_seen_to_jitter_has_a_steady_distance():
    taxi, errors = Taxi(), []
    for step, pose in enumerate(poses_along(route_of((200, 0)), 30)):
        x = 50 + 0.5 * (-1) ** step
        (found,) = taxi.see(pose, [STRAIGHT], [line((x, -11), (x, 11))]).holding_positions
        errors.append(found.distance - (50 - pose.x))
    assert np.abs(errors[3:]).max() < 0.15


def test_a_lost_line_ages_and_is_not_swapped_for_its_neighbour():
    route, taxi, neighbour = route_of((200, 0)), Taxi(), STRAIGHT + np.array([0, 5.5])
    poses = poses_along(route, 55)
    for pose in poses[:40]:
        taxi.see(pose, [STRAIGHT, neighbour])
    states = [taxi.see(pose, [neighbour]).state for pose in poses[40:55]]
    assert [state.age for state in states] == pytest.approx(PERIOD * np.arange(1, 16))
    assert states[5].valid and states[5].lateral_offset_stddev > states[0].lateral_offset_stddev
    assert all(abs(state.lateral_offset) < 0.05 for state in states)
    assert not states[-1].valid and "hidden" in states[-1].problem


def test_a_holding_position_is_counted_down_after_it_has_left_the_view():
    taxi, bar = Taxi(), line((50, -11), (50, 11))
    for pose in [*poses_along(route_of((200, 0)), 47), *[Pose(47, 0, 0)] * 30]:
        (found,) = taxi.see(pose, [STRAIGHT], [bar]).holding_positions
        assert found.id == 2 and found.on_route and found.distance == pytest.approx(50 - pose.x, abs=0.1)
    assert not len(found.image_points) and found.confidence < 0.5
    assert not taxi.see(Pose(53, 0, 0), [STRAIGHT], [bar]).holding_positions


def test_a_beacon_outlasts_a_missed_frame_but_a_single_glint_does_not():
    taxi, beacon, glint = Taxi(), (80, 12), (60, -9)
    sightings = [[beacon], [beacon], [beacon, glint], *[[]] * 8]
    scenes = [taxi.see(Pose(step, 0, 0), [STRAIGHT], beacons=feet) for step, feet in enumerate(sightings)]
    (kept,) = scenes[3].beacons
    assert kept.id == scenes[0].beacons[0].id and kept.ground_point == pytest.approx((77, 12))
    assert kept.confidence < scenes[0].beacons[0].confidence and not scenes[-1].beacons


def test_a_faint_beacon_must_stay_in_its_place_to_be_reported():
    taxi, sightings = Taxi(), [[], [(80, 12), (60, -9)], [(80, 12), (40, 9)], [(80, 12), (99, -20)]]
    scenes = [
        taxi.see(Pose(x, 0, 0), [STRAIGHT], beacons=feet, confidence=0.6) for x, feet in enumerate(sightings)
    ]
    assert [len(scene.beacons) for scene in scenes] == [0, 0, 0, 1]


def test_a_straight_line_shows_the_cameras_yaw():
    taxi = Taxi()
    for pose in poses_along(route_of((200, 0)), 20):
        taxi.see(pose, [STRAIGHT], camera_yaw=math.radians(3))
    assert math.degrees(taxi.map.mount_sample.yaw) == pytest.approx(3, abs=0.1)

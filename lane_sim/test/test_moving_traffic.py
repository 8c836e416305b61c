import math
from itertools import combinations

import cv2
import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.vehicle import CAR
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Look, Material, World
from lane_sim.roads.layout import CentreLine, Road
from lane_sim.roads.moving_traffic import RoadUser, Traffic
from lane_sim.roads.ordinary_traffic import ordinary_traffic
from lane_sim.roads.traffic_truth import least_gap, true_objects

STRAIGHT, BEND = (CentreLine.from_curvature(np.full(600, bend)) for bend in (0.0, 1 / 400))
CAMERA = Camera.from_fov((320, 180), 80, 1.4, 4)


def test_a_car_brakes_stands_and_moves_off_as_scripted():
    car = RoadUser("car", 50, speed=12).braking(at=2, rate=6).moving_off(at=10, speed=4, rate=2)
    assert [car.speed_at(time) for time in (1, 3, 7, 11, 20)] == [12, 6, 0, 2, 4]
    assert [car.station_at(time) for time in (2, 3, 7, 12, 13)] == pytest.approx([74, 83, 86, 90, 94])


def test_a_later_order_interrupts_an_earlier_one():
    car = RoadUser("car", 0, speed=12).braking(at=0, rate=2).moving_off(at=3, speed=8, rate=1)
    assert [car.speed_at(time) for time in (3, 4, 9)] == [6, 7, 8]


@pytest.mark.parametrize(
    "user",
    [
        RoadUser("car", 50, 3.5, 10).cutting_in(at=1),
        RoadUser("bus", 200, 3.5, -10),
        RoadUser("person", 50, -4).crossing(at=1, offset=4),
    ],
)
def test_everybody_faces_the_way_they_move(user):
    east, north = user.velocity(BEND, 2.0)
    turn = math.atan2(north, east) - user.actor(BEND, 2.0).pose.yaw
    assert math.remainder(turn, math.tau) == pytest.approx(0, abs=0.01)


def test_the_truth_about_a_car_that_cuts_in():
    traffic = Traffic(STRAIGHT, [RoadUser("car", 40, 3.5, 5).cutting_in(at=1, duration=2)])
    beside, ahead = (true_objects(traffic, time, STRAIGHT.pose_at(20), 10)[0] for time in (0, 4))
    assert (beside.in_path, beside.time_to_collision) == (False, math.inf)
    assert [*beside.ground_point, *beside.velocity] == pytest.approx([17.8, 3.5, 5, 0])
    gap = 37.8 - CAR.vehicle_front
    assert ahead.in_path and ahead.time_to_collision == pytest.approx(gap / 5)
    assert least_gap(traffic, 4, STRAIGHT.pose_at(20)) == pytest.approx(gap)
    assert least_gap(traffic, 0, STRAIGHT.pose_at(39)) == pytest.approx(1.7)
    assert least_gap(traffic, 4, STRAIGHT.pose_at(55)) == 0


@pytest.mark.parametrize(
    ("kind", "ahead", "offset"), [("car", 15, 0), ("truck", 4, 3.5), ("person", 8, -2), ("bus", 30, -3)]
)
def test_a_true_box_is_around_what_is_drawn(kind, ahead, offset):
    traffic, pose = Traffic(BEND, [RoadUser(kind, 20 + ahead, offset)]), BEND.pose_at(20)
    darkness = Look(sky=(0, 0, 0), haze=(0, 0, 0), visibility=1e9)
    world = traffic.world_at(World(Material((0, 0, 0)), []), 0, pose)
    rows, columns = np.nonzero(Renderer(CAMERA, darkness).render(world, pose).max(axis=2) > 5)
    drawn = columns.min(), rows.min(), columns.max(), rows.max()
    assert true_objects(traffic, 0, pose, 0, CAMERA)[0].box == pytest.approx(drawn, abs=2)


@pytest.mark.parametrize("seed", range(4))
def test_in_ordinary_traffic_nobody_touches_anybody_on_the_road(seed):
    road = Road.along(BEND, lanes=3, own_lane=1, lane_width=3.4)
    traffic, speeds = ordinary_traffic(road, np.random.default_rng(seed), 20, 15, 60), set()
    for time in range(60):
        pose = BEND.pose_at(20 + 15 * time)
        assert least_gap(traffic, time, pose) > 0.5
        actors = traffic.actors(time, pose)
        speeds |= {traffic.users[number - 1].speed for number in actors}
        footprints = [actor.footprint().astype(np.float32) for actor in actors.values()]
        assert not any(cv2.intersectConvexConvex(*pair)[0] for pair in combinations(footprints, 2))
    assert len(speeds) >= 4

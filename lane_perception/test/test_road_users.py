import math
from dataclasses import replace

import numpy as np
import pytest
from scripted_traffic import BACKGROUND, CAMERA, NO_PATH, SIZE, Actor, Drive, road_map

from lane_core.camera import Camera, Intrinsics, Mount
from lane_core.motion.estimate import Motion, Movement
from lane_core.vehicle import CAR, VehicleSettings
from lane_perception.box_decoding import ObjectBox
from lane_perception.detector import Sight
from lane_perception.objects.box_model import LOG_DISTANCE, LOG_HEIGHT, LOG_WIDTH
from lane_perception.objects.warning import needed_braking
from lane_perception.surroundings import SurroundingsTracker


def only(result):
    (found,) = result.objects
    return found


@pytest.mark.parametrize(("along", "aside"), [(10, 0), (25, 0), (12, 3.5), (20, -3.5), (35, 7)])
def test_a_still_is_placed_at_once_with_its_flank_allowed_for(along, aside):
    found = only(Drive([Actor(along, aside)], noise=0).step())
    assert found.ground_point[0] == pytest.approx(along, rel=0.06)
    assert found.ground_point[1] == pytest.approx(aside, rel=0.07, abs=0.1)
    assert found.width == pytest.approx(1.75, abs=0.2)
    assert found.in_path == (aside == 0)
    assert math.isnan(found.velocity[0])
    assert found.time_to_collision == math.inf


def test_a_place_that_both_size_and_contact_refute_is_started_afresh():
    drive = Drive([Actor(30, speed=8, kind="truck")], speed=8)
    drive.run(1)
    (located,) = drive.tracker._road_users._located.values()
    for index in (LOG_DISTANCE, LOG_HEIGHT, LOG_WIDTH):  # Half as large and as far, on a road that dips.
        located.place._state[index] -= math.log(2)
    located.place.tilt -= CAMERA.mount.height / 28
    assert only(drive.run(0.4)[-1]).ground_point[0] == pytest.approx(30, rel=0.15)


def test_a_person_whose_box_does_not_grow_is_not_taken_to_keep_pace():
    person = Actor(22, 3, speed=9, kind="person")
    assert only(Drive([person], speed=9).run(1)[-1]).velocity[0] < 6


def test_a_weak_person_within_a_cars_box_is_not_in_the_path():
    tracker = SurroundingsTracker(CAR)
    boxes = [ObjectBox("car", 0.8, (590, 320, 690, 400)), ObjectBox("person", 0.4, (600, 325, 625, 398))]
    for _ in range(10):
        result = tracker.update(Sight([], boxes, None), SIZE, CAMERA, Movement(), NO_PATH, 0.1)
    assert {found.kind: found.in_path for found in result.objects} == {"car": True, "person": False}


def test_without_a_camera_they_are_boxes_with_ids():
    tracker = SurroundingsTracker(CAR)
    for shift in range(0, 100, 10):
        boxes = [
            ObjectBox("car", 0.7, (shift + 100, 300, shift + 200, 380)),
            ObjectBox("person", 0.4, (900, 280, 930, 400)),
        ]
        result = tracker.update(Sight([], boxes, None), SIZE, None, Movement(), NO_PATH, 0.1)
        assert [(found.id, found.ground_point, found.in_path) for found in result.objects] == [
            (2, None, False),
            (1, None, False),
        ]


def test_a_weak_box_in_one_frame_is_not_reported_and_a_sure_one_is_not_in_the_path():
    tracker, box = SurroundingsTracker(CAR), (560, 320, 720, 450)

    def step(*confidences):
        sight = Sight([], [ObjectBox("car", confidence, box) for confidence in confidences], None)
        return tracker.update(sight, SIZE, CAMERA, Movement(), NO_PATH, 0.1).objects

    assert step() == step(0.4) == step() == []
    assert not step(0.9)[0].in_path
    assert step() == []


@pytest.mark.parametrize("has_motion", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_standing_car_is_timed_and_warned_of(has_motion, seed):
    car = Actor(52)
    drive = Drive([car], speed=15, seed=seed)
    drive.has_motion = has_motion
    early = drive.run(0.5)
    found = only(drive.run(1.0)[-1])
    assert found.time_to_collision == pytest.approx((drive.distance(car) - CAR.vehicle_front) / 15, rel=0.15)
    assert abs(found.velocity[0]) < 1.5 if has_motion else math.isnan(found.velocity[0])
    assert not any(result.collision_warning for result in early)
    assert drive.run(0.2)[-1].collision_warning


@pytest.mark.parametrize("rate", [10, 30])
def test_a_followed_car_is_steady_until_it_brakes(rate):
    car = Actor(22, speed=15)
    drive = Drive([car], speed=15, rate=rate)
    cruising = drive.run(6)[2 * rate :]
    assert max(abs(only(result).velocity[0] - 15) for result in cruising) < 1.3
    assert not any(result.collision_warning for result in cruising)
    car.braking = 6
    result = drive.run(1.6)[-1]
    assert only(result).velocity[0] == pytest.approx(car.speed, abs=1.5)
    assert result.collision_warning


def test_its_pixels_give_a_closing_speed_that_rough_boxes_do_not():
    car = Actor(30, speed=15)
    drive = Drive([car], speed=15, rate=10, noise=2)
    drive.has_pictures = True
    assert max(abs(only(result).velocity[0] - 15) for result in drive.run(3)[4:]) < 0.5
    car.braking = 6
    for _ in range(12):
        result = drive.step()
        assert only(result).velocity[0] == pytest.approx(car.speed, abs=1.6)
    assert result.collision_warning


def test_a_weak_box_is_braked_for_only_once_it_is_steady_and_stands_on_the_road():
    def ever_in_path(road, pattern):
        tracker, box = SurroundingsTracker(CAR), ObjectBox("car", 0.4, (580, 320, 700, 420))
        sights = [Sight([], [box] * count, road) for count in (0, *pattern)]
        results = [tracker.update(sight, SIZE, CAMERA, Movement(), NO_PATH, 0.1) for sight in sights]
        return any(found.in_path for result in results for found in result.objects)

    with_car = road_map(blocks=[(15.5, 0, 1.8, 1.5)])
    assert ever_in_path(with_car, [1] * 8)
    assert not ever_in_path(with_car, [1, 1, 1, 0] * 4)
    assert not ever_in_path(np.ones_like(with_car), [1] * 8)


def test_a_wrong_pitch_is_learnt_from_the_road_users_for_the_next_one():
    newcomer = Actor(75, speed=0, hidden=True)
    errors = []
    for others in ([], [Actor(14 + 7 * index, 3.5 * (-1) ** index, 10) for index in range(4)]):
        drive = Drive([replace(newcomer), *others], speed=10, noise=0)
        drive.pitch_error = math.radians(-1.5)
        drive.run(5)
        drive.actors[0].hidden = False
        found = min(drive.step().objects, key=lambda one: abs(one.ground_point[1]))
        errors.append(abs(found.ground_point[0] - drive.distance(drive.actors[0])))
    assert errors[1] < 0.7 * errors[0]


def test_drawing_up_gently_behind_a_car_is_not_warned_of():
    drive = Drive([Actor(12**2 / (2 * 2.5) + CAR.vehicle_front + 2)], speed=12)
    drive.braking = 2.5
    assert not any(result.collision_warning for result in drive.run(6))


@pytest.mark.parametrize("bonnet_row", [SIZE[1], 560])
def test_a_car_too_near_to_show_its_wheels_keeps_its_distance(bonnet_row):
    car = Actor(14)
    drive = Drive([car], speed=2)
    drive.bonnet_row, drive.road = bonnet_row, road_map(bonnet_row=bonnet_row)
    for _ in range(99):
        found = only(drive.step())
    assert found.box[3] == bonnet_row
    assert found.ground_point[0] == pytest.approx(drive.distance(car), abs=0.3)
    assert (found.id, found.in_path) == (1, True)


@pytest.mark.parametrize("bonnet_row", [SIZE[1], 560])
@pytest.mark.parametrize("kind", ["car", "truck"])
def test_a_vehicle_first_seen_without_its_wheels_has_a_distance(kind, bonnet_row):
    drive = Drive([Actor(4.8, kind=kind)], noise=0)
    drive.bonnet_row, drive.road = bonnet_row, road_map(bonnet_row=bonnet_row)
    assert only(drive.step()).ground_point[0] == pytest.approx(4.8, abs=0.3 if kind == "car" else 0.7)


def test_a_car_that_overtakes_is_beside_the_path_from_its_first_sight():
    car = Actor(2.5, 3.2, speed=14)
    drive = Drive([car], speed=10)
    for _ in range(60):
        found = only(drive.step())
        assert found.ground_point[1] == pytest.approx(3.2, abs=0.7)
        assert not found.in_path
    assert found.velocity[0] == pytest.approx(14, abs=1.2)


@pytest.mark.parametrize("has_lane", [True, False])
@pytest.mark.parametrize("curvature", [0, 1 / 60, -1 / 60, 1 / 150])
def test_parked_and_oncoming_cars_are_not_in_the_path(curvature, has_lane):
    parked = [Actor(20 + 9 * index, -2.6) for index in range(4)]
    drive = Drive([*parked, Actor(60, 3.4, -12), Actor(90, 3.4, -12)], speed=11, curvature=curvature, rate=10)
    drive.has_lane = has_lane
    results = drive.run(4.5)
    assert not any(found.in_path for result in results for found in result.objects)
    ahead = {found.id for result in results for found in result.objects if 8 < found.ground_point[0] < 45}
    assert len(ahead) == 6


@pytest.mark.parametrize("aside", [0.0, 3.4])
def test_in_a_tight_bend_a_van_that_is_taken_for_a_car_is_judged_by_its_wheels(aside):
    results = Drive([Actor(24, aside, speed=8, scale=1.4)], speed=8, curvature=-1 / 35, rate=10).run(3)
    assert {only(result).in_path for result in results} == {aside == 0}


@pytest.mark.parametrize("curvature", [1 / 60, -1 / 100])
def test_the_car_ahead_in_a_bend_is_in_the_path_and_not_closing(curvature):
    results = Drive([Actor(25, speed=12)], speed=12, curvature=curvature).run(3)
    assert all(only(result).in_path and only(result).time_to_collision > 10 for result in results)


@pytest.mark.parametrize(
    ("actor", "speed"),
    [(Actor(45, -5, 0, 1.4, "person"), 10), (Actor(22, 3.5, 10, -1), 13)],
    ids=["crossing", "cut-in"],
)
def test_what_is_about_to_enter_the_path_counts_as_in_it(actor, speed):
    actor = replace(actor)
    results = Drive([actor], speed).run(1.45)
    assert abs(actor.aside) > 2
    assert only(results[-1]).in_path
    assert results[-1].clear_distance == math.inf


def test_a_person_who_walks_along_the_kerb_is_not_in_the_path():
    results = Drive([Actor(40, -2.2, 1.4, kind="person")], speed=10).run(3.5)
    assert not any(found.in_path for result in results for found in result.objects)


def test_a_missed_car_is_predicted_and_for_longer_in_the_path():
    ahead, beside = Actor(40, speed=5), Actor(30, 3.5, speed=10)
    drive = Drive([ahead, beside], speed=10)
    drive.run(2)
    ahead.hidden = beside.hidden = True
    assert [found.predicted for found in drive.run(0.2)[-1].objects] == [True, True]
    found = only(drive.run(0.8)[-1])
    assert found.ground_point[0] == pytest.approx(drive.distance(ahead), rel=0.08)
    ahead.hidden = False
    assert (only(drive.step()).id, found.in_path) == (found.id, True)
    ahead.hidden = True
    assert drive.run(1.6)[-1].objects == []


def test_a_missed_car_is_given_up_where_the_road_shows_in_its_place():
    car = Actor(12, speed=10)
    drive = Drive([car], speed=10)
    drive.run(2)
    car.hidden, drive.road = True, road_map(left=30, right=-30)
    assert drive.run(0.5)[-1].objects == []


def test_the_ground_contact_overrules_the_size_of_a_scale_model():
    camera = Camera(Intrinsics.from_fov(*SIZE, math.radians(90)), Mount(0.15, math.radians(10), x=0.15))
    car = Actor(2.0, scale=0.1)
    drive = Drive([car], 0.8, camera=camera, vehicle=VehicleSettings(wheelbase=0.26, vehicle_width=0.19))
    for _ in range(40):
        found = only(drive.step())
        assert found.ground_point[0] == pytest.approx(drive.distance(car), rel=0.12)
    assert found.in_path
    assert abs(found.velocity[0]) < 0.15


def test_any_boxes_give_finite_places():
    random = np.random.default_rng(0)
    fisheye = Intrinsics(*SIZE, 400, 400, 640, 360, (0.0,) * 4, "equidistant")
    for camera in (
        CAMERA,
        Camera(fisheye, Mount(0.2, 0.5)),
        Camera(CAMERA.intrinsics, Mount(3.0, 0.6, 0.1, 1.2)),
    ):
        tracker, corners = SurroundingsTracker(CAR), random.uniform(0, SIZE, (8, 2, 2))
        for _ in range(120):
            corners = (corners + random.normal(0, 25, corners.shape)).clip(0, SIZE)
            boxes = np.sort(corners, axis=1).reshape(-1, 4)[random.random(8) < 0.8].tolist()
            kinds = ["car", "car", "truck", "person"] * 2
            found = [
                ObjectBox(k, 0.7, tuple(b))
                for k, b in zip(kinds, boxes, strict=False)
                if b[2] > b[0] and b[3] > b[1]
            ]
            motion = Motion(random.random() < 0.8, random.uniform(-3, 30), random.normal(0, 0.3))
            sight = Sight([], found, random.random((72, 144), np.float32))
            result = tracker.update(
                sight, SIZE, camera, Movement(motion), NO_PATH, random.choice([0.001, 0.05, 1.9]), BACKGROUND
            )
            assert all(np.isfinite(one.ground_point or 0).all() for one in result.objects)
            assert all(one.time_to_collision >= 0 for one in result.objects)


def test_the_needed_braking_just_avoids_the_contact():
    random, time = np.random.default_rng(0), np.arange(0, 60, 0.005)
    for gap, closing, speed, braking in random.uniform((25, 2, 0, 0), (60, 12, 20, 7), (50, 4)):
        needed = needed_braking(gap, closing, speed, braking, reaction=1.0)
        own = np.maximum(speed + closing - needed * np.maximum(time - 1.0, 0), 0)
        other = np.maximum(speed - braking * time, 0)
        assert (gap + np.cumsum(other - own) * 0.005).min() == pytest.approx(0, abs=0.2)

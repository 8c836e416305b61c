"""Obstacles on rendered drives with known motion, and on real footage."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from painted_ground import AHEAD, LOOK, line, world_of
from test_cockpit_footage import PITCHES

from lane_core.camera import Camera
from lane_core.camera_file import load_camera
from lane_core.motion.estimate import Motion, Movement
from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_core.sources import open_source
from lane_core.vehicle import CAR
from lane_sim.airfields.decoys import Puddles, Sun
from lane_sim.airfields.layout import Marking
from lane_sim.airfields.obstacles import obstacle
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Box, World
from lane_sim.roads.layout import CentreLine
from lane_sim.roads.moving_traffic import Traffic
from lane_sim.scenarios import TAXI_CAMERA as CAMERA
from taxiway_scene.obstacles.finder import ObstacleFinder

ROUTE, PATH = CentreLine(line((0, 0), (200, 0))), line((0, 0), (30, 0))
WORLD = world_of(AHEAD, Marking("holding", line((22, -11), (22, 11))), beacons=[(20, 4), (26, -4), (32, 4)])


def standing(kind, station, offset=0.0):
    return obstacle(np.random.default_rng(1), kind, station, offset)


def taxi(speeds, *users, touch_up=None, world=WORLD):
    """The distance gone and the objects, ten times a second."""
    finder, renderer, traffic = ObstacleFinder(CAR), Renderer(CAMERA, LOOK), Traffic(ROUTE, users)
    for index, (speed, gone) in enumerate(zip(speeds, np.cumsum(speeds) / 10, strict=True)):
        pose = Pose(gone, 0.0, 0.0)
        scene = traffic.world_at(world, index / 10, pose)
        image = touch_up(renderer, scene, pose) if touch_up else renderer.render(scene, pose, index)
        yield gone, finder.update(image, CAMERA, Movement(Motion(True, speed)), PATH, 0.1)


@pytest.mark.parametrize("kind", ["person", "barrier", "aircraft"])
def test_what_stands_in_the_path_is_placed_in_time_to_stop_and_what_stands_beside_it_is_not_in_it(kind):
    blocker = standing(kind, 29.0 + standing(kind, 0).size.length / 2, 0.4)
    *_, (gone, objects) = taxi([8.0] * 15, blocker, standing("car", 30, -8.0))
    first = next(found for found in objects if found.in_path)
    assert (first.kind, first.velocity) == ("other", (0, 0))
    assert first.ground_point == pytest.approx((29 - gone, 0.4), abs=1.0)
    assert first.time_to_collision == pytest.approx((29 - gone - CAR.vehicle_front) / 8, abs=0.15)
    left, _, right, bottom = first.box
    column, row = CAMERA.to_image(np.array([(29 - gone, 0.4)]))[0]
    assert left < column < right and bottom == pytest.approx(row, abs=4)
    parked = [found for found in objects if found.ground_point[1] < -6.5]
    assert parked and not any(found.in_path for found in parked)


def test_an_obstacle_stays_known_while_the_vehicle_waits_and_is_dropped_when_it_leaves():
    speeds = [5.0] * 6 + np.linspace(5, 0, 12).tolist() + [0.0] * 45
    person = replace(standing("person", 14.5, 0.1).crossing(at=3.6, offset=9.0), facing=0.0)
    in_path = [[found.id for found in objects or [] if found.in_path] for _, objects in taxi(speeds, person)]
    assert all(ids == in_path[8] for ids in in_path[8:40]) and len(in_path[8]) == 1
    assert in_path[-1] == []


def test_a_person_who_is_about_to_cross_is_in_the_path_and_has_a_velocity():
    *_, (gone, objects) = taxi([5.0] * 14, standing("person", 21, 4.6).crossing(at=0, offset=-5.0))
    (person,) = (found for found in objects if found.in_path)
    assert person.ground_point == pytest.approx((21 - gone, 2.8), abs=1.0)
    assert person.velocity == pytest.approx((0, -1.4), abs=0.6)


def test_a_slower_vehicle_ahead_is_not_taken_for_a_standing_one_further_off():
    *_, (gone, objects) = taxi([8.0] * 14, replace(standing("car", 24), speed=4.0))
    car = next(found for found in objects if found.in_path)
    assert car.ground_point[0] == pytest.approx(24 - 2.2 + 4 * 1.3 - gone, rel=0.15)
    assert car.velocity[0] == pytest.approx(4, abs=1.2)


def test_paint_lights_shadows_and_puddles_with_their_reflections_are_not_obstacles():
    sun, puddles = Sun(np.array([4.0, 1.0]), 0.6), Puddles(np.random.default_rng(3), ROUTE, CAMERA, LOOK)
    hangar = Box(110, 3, 0.3, 20, 12, 0, 16, (60, 60, 160))

    def with_decoys(renderer, world, pose):
        world = world.plus(World(world.ground, [sun.own_shadow(pose)], [hangar]))
        return puddles.mirror(renderer.render(world, pose), world, pose)

    seen = [objects for _, objects in taxi([8.0] * 35, touch_up=with_decoys)]
    assert seen[4:] == [[]] * 31


def test_it_is_not_looking_until_it_has_moved_nor_once_the_motion_is_lost():
    assert [objects for _, objects in taxi([0.0] * 5, standing("car", 12))] == [None] * 5
    seen = on_bare_ground(CAMERA, [Motion(True, 3.0)] * 5 + [Motion()] * 12)
    assert (seen[0], seen[4], seen[-1]) == (None, [], None)


@pytest.mark.parametrize(
    ("camera", "mask"), [(CAMERA.pitched(1.0), None), (CAMERA, np.zeros((9, 16, 3), np.uint8))]
)
def test_it_is_not_looking_if_it_cannot_see_ahead(camera, mask):
    assert on_bare_ground(camera, [Motion(True, 3.0)] * 5, mask) == [None] * 5


def on_bare_ground(camera, motions, mask=None):
    finder, image = ObstacleFinder(CAR, mask), np.full((*camera.size[::-1], 3), 90, np.uint8)
    return [finder.update(image, camera, Movement(motion), PATH, 0.1) for motion in motions]


@pytest.mark.parametrize("burst", PITCHES)
def test_the_cowling_and_the_propeller_are_not_obstacles(shared_data, burst):
    """The camera sees no motion in these bursts, so a speed is supplied, and frames count as 0.1 s apart."""
    finder, camera = ObstacleFinder(CAR), Camera.from_fov((960, 540), 90, 1.7, PITCHES[burst])
    paths = sorted((shared_data / "taxiway" / "cockpit" / burst).iterdir())
    images = (cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2) for path in paths)
    seen = [finder.update(image, camera, Movement(Motion(True, 2.0)), PATH, 0.1) for image in images]
    assert seen[-1] == [] and not any(seen)


def test_most_parked_cars_within_20_m_are_found_on_a_real_drive(shared_data):
    folder, moving_van = shared_data / "drives" / "town", 0
    truths = [json.loads(text) for text in (folder / "truth.jsonl").read_text().splitlines()]
    finder, estimator, camera = (
        ObstacleFinder(CAR),
        MotionEstimator(),
        Camera(*load_camera(folder / "camera.yaml")),
    )
    found, found_in_full_view = {}, []
    for frame, truth in zip(open_source(folder / "drive.mp4"), truths, strict=True):
        movement = estimator.update(Frame(frame.image), camera, 1 / 9.66)
        objects = finder.update(frame.image, camera, movement, np.empty((0, 2)), 1 / 9.66) or []
        for car in truth["objects"]:
            x, y = car["ground_point"]
            if car["kind"] == "car" and car["id"] != moving_van and x < 20:
                is_found = any(is_at(each, x, y) for each in objects)
                found.setdefault(car["id"], []).append(is_found)
                found_in_full_view += [is_found] * car["clear"]
    shares = {
        "cars": [any(frames) for frames in found.values()],
        "frames": np.concatenate(list(found.values())),
        "frames in full view": found_in_full_view,
    }
    print({name: f"{np.sum(results)} of {len(results)}" for name, results in shares.items()})
    assert np.mean(shares["cars"]) > 0.5 and np.mean(found_in_full_view) > 0.5


def is_at(found, x, y):
    """On the body of a car whose rear is at x and whose middle is at y."""
    ahead, aside = found.ground_point
    return -1.5 < ahead - x < 4.5 and abs(aside - y) < 1.5

import json
import math

import cv2
import numpy as np
import pytest
from scripted_traffic import CAMERA, MAP_SIZE, NO_PATH, SIZE, Actor, Drive, road_map

from lane_core.bags.message_types import serialize
from lane_core.camera import Camera, Mount
from lane_core.markers import marker_array_fields
from lane_core.motion.estimate import Movement
from lane_core.vehicle import CAR
from lane_perception.detector import Sight
from lane_perception.free_space.scan import ANGLES
from lane_perception.surroundings import SurroundingsTracker

OPEN_ROAD = road_map()


def seen(*roads, actors=(), camera=CAMERA):
    drive = Drive(list(actors), speed=1, camera=camera, noise=0)
    for drive.road in roads:
        result = drive.step()
    return result


def beam(result, degrees=0):
    return result.free_space.scan.ranges[np.abs(ANGLES - math.radians(degrees)).argmin()]


def test_an_open_road_is_clear_ahead_ends_at_its_edges_and_is_unseen_beside():
    result = seen(OPEN_ROAD)
    assert beam(result) == result.clear_distance == math.inf
    assert result.free_space.scan.range_max > 30
    assert beam(result, 20) == pytest.approx(5.5 / math.sin(math.radians(20)), rel=0.05)
    assert beam(result, -15) == pytest.approx(2.5 / math.sin(math.radians(15)), rel=0.05)
    assert math.isnan(beam(result, 60))


def test_the_outline_goes_round_the_road_in_pixels_and_in_metres():
    road = road_map(bonnet_row=600, blocks=[(15, 0, 1.0, 3.0)])
    free = seen(road).free_space
    filled = (
        cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [np.round(free.image_points).astype(np.int32)], 1) > 0
    )
    truth = cv2.resize(road, SIZE) > 0.5
    assert (filled & truth).sum() / (filled | truth).sum() > 0.96
    near = free.ground_points[:, 0] < 30
    assert CAMERA.to_image(free.ground_points[near]) == pytest.approx(free.image_points[near], abs=0.01)


@pytest.mark.parametrize("distance", [8, 15, 25])
def test_it_ends_at_a_thing_without_a_class(distance):
    result = seen(road_map(blocks=[(distance, 0.3, 0.8, 0.7)]))
    assert result.clear_distance == pytest.approx(distance, rel=0.08)


def test_a_bonnet_a_stain_and_a_shadow_are_no_obstacles():
    road = road_map(bonnet_row=560)
    road[48:52] *= 0.35
    road[44, 60:80] = road[54, 72] = 0.0
    road[66:68, 70:74] = 0.9
    assert beam(seen(road)) == math.inf


def test_an_obstacle_must_show_in_two_frames_running():
    blocked = road_map(blocks=[(12, 0, 1.0, 1.0)])
    assert (
        seen(OPEN_ROAD, blocked).clear_distance
        == seen(OPEN_ROAD, blocked, OPEN_ROAD).clear_distance
        == math.inf
    )
    assert seen(OPEN_ROAD, blocked, blocked).clear_distance < 13


def test_a_thing_that_has_reached_the_bonnet_still_ends_it():
    blocked = road_map(bonnet_row=600, blocks=[(5.5, 0, 0.8, 0.5)])
    assert seen(road_map(bonnet_row=600), blocked, blocked).clear_distance < 7


def test_a_camera_that_looks_down_is_clear_as_far_as_it_sees():
    camera = Camera(CAMERA.intrinsics, Mount(1.4, math.radians(30), x=1.8))
    result = seen(road_map(camera), camera=camera)
    assert beam(result) == math.inf
    assert 7 < result.free_space.scan.range_max < camera.to_ground([(640, 0)])[0, 0]


def test_a_map_without_road_is_not_seen_rather_than_clear():
    result = seen(OPEN_ROAD, np.zeros(MAP_SIZE[::-1], np.float32))
    assert np.isnan(result.free_space.scan.ranges).all()
    assert len(result.free_space.image_points) == len(result.free_space.ground_points) == 0


def test_a_road_user_ends_it_even_where_the_map_misses_it_but_not_from_beside_the_path():
    assert beam(seen(OPEN_ROAD, actors=[Actor(15)])) == pytest.approx(15, rel=0.06)
    assert seen(OPEN_ROAD, actors=[Actor(7, -2.2)]).clear_distance == math.inf


def test_a_road_edge_is_told_from_a_line_with_road_or_a_car_beyond_it():
    def line(y):
        return np.column_stack([np.linspace(0, 35, 10), np.full(10, y)])

    result = seen(road_map(bonnet_row=600))
    assert [result.is_road_edge(line(y)) for y in (5.5, 1.8, -2.5, -6)] == [True, False, True, False]
    assert not seen(OPEN_ROAD, actors=[Actor(7, 2.9, kind="truck")]).is_road_edge(line(1.8))


def test_a_model_without_the_heads_is_not_looking():
    result = SurroundingsTracker(CAR).update(Sight([], None, None), SIZE, CAMERA, Movement(), NO_PATH, 0.1)
    assert result.messages() == {"objects": {"looking": False, "objects": [], "collision_warning": False}}
    assert result.record()["looking"] == {"objects": False, "free_space": False}
    assert set(result.diagnostics().values()) == {"not looking"}
    assert not result.is_road_edge(np.array([(0, 2.0), (30, 2.0)]))


def test_without_a_camera_there_is_an_outline_and_no_scan():
    result = SurroundingsTracker(CAR).update(Sight([], [], OPEN_ROAD), SIZE, None, Movement(), NO_PATH, 0.1)
    assert len(result.free_space.image_points) >= 3
    assert len(result.free_space.ground_points) == 0
    assert set(result.messages()) == {"objects", "detections"}


def test_it_leaves_as_messages_a_record_markers_and_an_overlay():
    result = seen(OPEN_ROAD, actors=[Actor(15), Actor(20, 3.5)])
    messages = result.messages()
    assert messages.keys() == SurroundingsTracker.TOPICS.keys()
    assert all(serialize(SurroundingsTracker.TOPICS[topic], fields) for topic, fields in messages.items())
    record = json.loads(json.dumps(result.record(), allow_nan=False, default=np.ndarray.tolist))
    assert [found["in_path"] for found in record["objects"]] == [True, False]
    markers = marker_array_fields(result.markers(), {})["markers"]
    assert {marker["ns"] for marker in markers[1:]} == {"free_space", "objects", "labels"}
    image = np.zeros((*SIZE[::-1], 3), np.uint8)
    result.draw(image)
    left, top, _, bottom = map(round, result.objects[0].box)
    assert image[(top + bottom) // 2, left].any()

from dataclasses import replace

import cv2
import numpy as np
import pytest

from lane_core.lane_state import LaneState
from lane_core.pose import Pose
from steering_control.training.other_pictures import other_picture
from steering_control.training.road_stills import (
    ROAD_VIEW,
    STILL_CAMERA,
    RoadStill,
    demand,
    random_place,
    redraw,
)
from steering_control.view import HEIGHT, WIDTH


def lines_on_ground(lane, along):
    bend, vehicle = lane.curvature or 1e-9, Pose(0, lane.lateral_offset, lane.heading_error)
    for side in (lane.width / 2, -lane.width / 2):
        radius, turn = 1 / bend - side, bend * along
        yield vehicle.to_vehicle(np.column_stack([radius * np.sin(turn), 1 / bend - radius * np.cos(turn)]))


def still_of(lane):
    image = np.zeros((*STILL_CAMERA.size[::-1], 3), np.uint8)
    for line in lines_on_ground(lane, np.arange(4, 30, 0.2)):
        points = np.round(STILL_CAMERA.to_image(line) * 16).astype(np.int32)
        cv2.polylines(image, [points], False, (255, 255, 255), 3, cv2.LINE_AA, 4)
    return RoadStill(image, lane)


@pytest.mark.parametrize("seed", range(20))
def test_a_redrawn_still_shows_the_lines_where_its_label_has_them(seed):
    rng = np.random.default_rng(seed)
    still = still_of(LaneState(True, *rng.uniform(-1, 1, 3) * (0.6, 0.08, 0.015), 3.5))
    lane = random_place(still.lane, rng)
    image, camera = redraw(still, lane), ROAD_VIEW.input_camera
    pixels = camera.to_image(np.vstack(list(lines_on_ground(lane, np.arange(9.0, 20)))))
    columns, rows = pixels[camera.sees(pixels)].round().astype(int).T
    assert len(rows) > 5 and np.median(image[rows, columns]) > 200
    assert image.mean() < 40


def test_the_label_steers_back_and_slows_for_a_bend():
    straight = LaneState(True, width=3.5)
    assert demand(replace(straight, lateral_offset=0.5)).steering_angle < 0
    assert demand(replace(straight, heading_error=-0.05)).steering_angle > 0
    bend = demand(replace(straight, curvature=0.04))
    assert bend.steering_angle == pytest.approx(np.arctan(2.7 * 0.04))
    assert bend.speed < 8 < demand(straight).speed


def test_other_pictures_are_inputs_of_the_network():
    rng = np.random.default_rng(0)
    street = rng.integers(0, 256, (225, 400, 3), np.uint8)
    pictures = [other_picture(street, rng) for _ in range(60)]
    assert {(picture.shape, picture.dtype.name) for picture in pictures} == {((HEIGHT, WIDTH, 3), "uint8")}

import numpy as np
import pytest

from lane_perception.box_decoding import decode_boxes
from lane_perception.datasets.scene_sample import NOT_ROAD, ROAD, UNKNOWN
from lane_perception.scene_evaluation import average_precision, match_boxes, road_overlap

LEFT, RIGHT, SMALL = [0.0, 0.0, 0.2, 0.2], [0.5, 0.5, 0.8, 0.8], [0.3, 0.3, 0.39, 0.39]
CAR, TRUCK, PERSON = np.eye(5)[[0, 1, 3]]


def precision(found, truth):
    return average_precision([match_boxes(np.reshape(found, (-1, 5)), np.array(truth), least_height=0.1)])


def test_a_second_box_on_one_object_is_false():
    assert precision([[*LEFT, 0.9], [*LEFT, 0.8], [*RIGHT, 0.7]], [LEFT, RIGHT]) == pytest.approx(
        (1 + 2 / 3) / 2
    )


def test_a_miss_costs_its_share():
    assert (precision([[*LEFT, 0.9]], [LEFT, RIGHT]), precision([], [LEFT])) == (0.5, 0)


def test_small_objects_and_small_detections_count_neither_way():
    found = [[0.3, 0.3, 0.39, 0.41, 0.9], [0.9, 0.9, 0.95, 0.95, 0.8], [*LEFT, 0.7]]
    assert precision(found, [LEFT, SMALL]) == 1


def test_unlabelled_pixels_are_not_scored():
    mask = np.array([[ROAD, ROAD, UNKNOWN, NOT_ROAD, NOT_ROAD]], np.uint8)
    assert road_overlap(np.array([[1, 0, 1, 1, 0]], np.float32), mask) == (1, 3)


def decoded(*cells):
    columns = (np.array(column, np.float32) for column in zip(*cells, strict=True))
    outputs = dict(zip(("object_scores", "object_kinds", "object_boxes"), columns, strict=True))
    return decode_boxes(outputs, (1000, 500), min_confidence=0.4)


def test_the_cells_of_one_vehicle_give_one_box_whatever_kind_they_say():
    (found,) = decoded(
        (0.8, CAR, RIGHT), (0.8, TRUCK, [0.5, 0.5, 0.8, 0.82]), (0.3, CAR, RIGHT), (0.3, CAR, LEFT)
    )
    assert (found.kind, found.confidence) == ("car", pytest.approx(0.8))
    assert found.box == pytest.approx((500, 250, 800, 405), abs=0.5)


def test_a_vehicle_does_not_suppress_the_person_before_it():
    assert [found.kind for found in decoded((0.9, CAR, RIGHT), (0.5, PERSON, RIGHT))] == ["car", "person"]


def test_boxes_are_cut_to_the_frame_and_empty_ones_dropped():
    (found,) = decoded((0.9, CAR, [-0.1, 0.5, 0.5, 1.2]), (0.9, CAR, [0.8, 0.8, 0.7, 0.7]))
    assert found.box == (0, 250, 500, 500)
    assert decoded((0.1, CAR, LEFT)) == []

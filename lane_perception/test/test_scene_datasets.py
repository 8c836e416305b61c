import json

import cv2
import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_perception.datasets.scene_sample import CYCLE, NOT_ROAD, ROAD, UNKNOWN, read_road_mask
from lane_perception.datasets.scenes import find_scenes, open_scenes

CAR, PERSON = [0, 0.25, 0.5, 0.75, 1.0], [3, 0.0, 0.0, 0.1, 0.5]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    else:
        cv2.imwrite(str(path), np.array(content, np.uint8))


def yolo(root, labels, images="train/images", names="names: [light, Pedestrian, car, bicycle]"):
    write(root / "data.yaml", names)
    write(root / images / "a.jpg", np.zeros((20, 40, 3)))
    write(root / images.replace("images", "labels") / "a.txt", labels)
    return root


def coco(root, annotations, names=("car", "person", "traffic light")):
    write(root / "train/a.jpg", np.zeros((20, 40, 3)))
    data = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 40, "height": 20}],
        "categories": [{"id": index, "name": name} for index, name in enumerate(names)],
        "annotations": [{"image_id": 7, **annotation} for annotation in annotations],
    }
    write(root / "train/_annotations.coco.json", json.dumps(data))
    return root


@pytest.mark.parametrize("images", ["train/images", "images/train", "images"])
def test_yolo_boxes_and_polygons_are_read_in_each_layout(tmp_path, images):
    labels = "\ufeff2 0.5 0.75 0.5 0.5\r\n\r\n0 0.5 0.5 0.1 0.1\r\n1 0 0 0.1 0 0.1 0.5 0 0.5\r\n3 1 1 0.2 0.2"
    (sample,) = open_scenes(yolo(tmp_path, labels, images), "train")
    assert sample.boxes == pytest.approx(np.array([CAR, PERSON, [CYCLE, 0.9, 0.9, 1, 1]]))


def test_no_label_file_means_an_empty_frame_and_no_mask_means_unknown(tmp_path):
    write(yolo(tmp_path, "2 0.5 0.5 0.1 0.1") / "train/images/b.jpg", np.zeros((20, 40, 3)))
    write(tmp_path / "train/road_masks/a.png", [[0, 255]])
    first, second = open_scenes(tmp_path, "train")
    assert (first.road_mask.name, second.road_mask, second.boxes.shape) == ("a.png", None, (0, 5))


def test_training_frames_are_never_scored(tmp_path):
    with pytest.raises(LanewayError, match="no boxes or road masks to score"):
        open_scenes(yolo(tmp_path, "2 0.5 0.5 0.1 0.1"), "test")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("9 0.5 0.5 0.1 0.1", "class 9 has no name"),
        ("2 320 200 50 40", "fractions"),
        ("2 nan 0.5 0.1 0.1", "fractions"),
        ("2 0.5 0.5 0.1", "expected a class"),
        ("2 0.5 0.5 -0.1 0.1", "negative size"),
        ("2 0,5 0,5 0,1 0,1", "line 1"),
    ],
)
def test_a_bad_yolo_line_is_named(tmp_path, line, cause):
    with pytest.raises(LanewayError, match=cause):
        open_scenes(yolo(tmp_path, line), "train")


@pytest.mark.parametrize(
    ("names", "cause"), [("names: [cat]", "no road user"), ("names: [", "not valid YAML")]
)
def test_unusable_class_names_are_refused(tmp_path, names, cause):
    with pytest.raises(LanewayError, match=cause):
        open_scenes(yolo(tmp_path, "0 0.5 0.5 0.1 0.1", names=names), "train")


def test_coco_boxes_are_read_and_other_classes_named(tmp_path, capsys):
    boxes = [[10, 10, 20, 10], [0, 0, 4, 10], [1, 1, 2, 2]]
    root = coco(tmp_path, [{"category_id": index, "bbox": box} for index, box in enumerate(boxes)])
    (sample,) = open_scenes(root, "train")
    assert sample.boxes == pytest.approx(np.array([CAR, PERSON]))
    assert "background: traffic light" in capsys.readouterr().err


def test_coco_lanes_are_no_scene_dataset(tmp_path):
    assert find_scenes(coco(tmp_path, [{"category_id": 0, "bbox": [0, 0, 4, 4]}], ["lane"]), "train") == []


@pytest.mark.parametrize(
    ("pixels", "meant"), [([0, 128, 255], [NOT_ROAD, UNKNOWN, ROAD]), ([0, 1, 1], [NOT_ROAD, ROAD, ROAD])]
)
def test_masks_alone_say_nothing_about_boxes(tmp_path, pixels, meant):
    write(tmp_path / "images/a.jpg", np.zeros((1, 3, 3)))
    write(tmp_path / "road_masks/a.png", [pixels])
    (sample,) = open_scenes(tmp_path, "train")
    assert (sample.boxes, read_road_mask(sample).tolist()) == (None, [meant])


def test_class_numbers_are_read_only_in_camvids_layout(tmp_path):
    for name in ("camvid/test/a.png", "camvid/testannot/a.png", "own/images/a.png", "own/road_masks/a.png"):
        write(tmp_path / name, [[3, 4, 11]])
    assert read_road_mask(open_scenes(tmp_path / "camvid", "test")[0]).tolist() == [[ROAD, NOT_ROAD, UNKNOWN]]
    with pytest.raises(LanewayError, match="paint road white"):
        read_road_mask(open_scenes(tmp_path / "own", "test")[0])

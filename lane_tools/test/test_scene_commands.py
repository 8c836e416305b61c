import json
import shutil

import cv2
import numpy as np
import pytest
from in_process import laneway

torch = pytest.importorskip("torch")

import timm  # noqa: E402

from lane_core.errors import LanewayError  # noqa: E402
from lane_core.images import read_image  # noqa: E402
from lane_perception.datasets.duplicates import without_copies  # noqa: E402
from lane_perception.datasets.native import read_unlabelled  # noqa: E402
from lane_perception.detector import DetectorSettings, LaneDetector  # noqa: E402
from lane_perception.network import backbones  # noqa: E402
from lane_perception.network.weights import describe, load_weights, save_weights  # noqa: E402
from lane_perception.training import export, road_labels, scene_loop, self_labels  # noqa: E402
from lane_tools.experiments import hard_lanes_recipe, lane_recipe, scene_recipe  # noqa: E402

BRIEFLY = ("--steps", 2, "--batch-size", 2, "--workers", 0)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    laneway("sim", "stills", "--out", folder / "lanes", "--count", 2)
    laneway("sim", "stills", "--out", folder / "traffic", "--count", 6, "--scene", "traffic")
    return folder


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    monkeypatch.setattr(export, "CALIBRATION_IMAGES", 2)
    monkeypatch.setattr(scene_loop, "ADAPTER_EXAMPLES", 2)
    monkeypatch.setattr(backbones, "create_model", lambda name, _, **rest: timm.create_model(name, **rest))


def sight(model, data):
    return LaneDetector(DetectorSettings(model=str(model))).look(
        read_image(data / "traffic/images/0000001.jpg")
    )


def same_lanes(first, second):
    return (
        [lane.points.tolist() for lane in first.lanes]
        == [lane.points.tolist() for lane in second.lanes]
        != []
    )


def test_fine_tuning_on_lanes_leaves_road_users_and_road_as_they_were(data, tmp_path):
    laneway("train", "lanes", data / "lanes", "--from", "default", "--out", tmp_path, *BRIEFLY)
    before, after = sight("default", data), sight(tmp_path / "lanes.onnx", data)
    assert after.boxes == before.boxes != []
    assert np.array_equal(after.road, before.road)
    assert not same_lanes(before, after)


def test_fine_tuning_on_boxes_and_masks_leaves_the_lanes_as_they_were(data, tmp_path):
    laneway("train", "lanes", data / "traffic", "--from", "default", "--out", tmp_path, *BRIEFLY)
    before, after = sight("default", data), sight(tmp_path / "lanes.onnx", data)
    assert same_lanes(before, after)
    assert not np.array_equal(after.road, before.road)


def test_weights_without_a_branch_gain_only_the_head_that_is_taught(data, tmp_path):
    network, _ = load_weights("default")
    network.scene = None
    old = tmp_path / "old.safetensors"
    save_weights(network, describe(network, "", ""), old)
    assert (sight(old, data).boxes, sight(old, data).road) == (None, None)
    boxes = shutil.copytree(data / "traffic", tmp_path / "boxes", ignore=shutil.ignore_patterns("road_masks"))
    laneway("train", "lanes", boxes, data / "lanes", "--from", old, "--out", tmp_path / "run", *BRIEFLY)
    after = sight(tmp_path / "run/lanes.onnx", data)
    assert (after.boxes is None, after.road is None) == (False, True)


def test_boxes_alone_make_no_lane_model(data, tmp_path):
    with pytest.raises(LanewayError, match="--from default"):
        laneway("train", "lanes", data / "traffic", "--out", tmp_path)


def test_scenes_are_scored_only_for_a_model_that_looks(data, tmp_path):
    laneway("eval", "scene", data / "traffic", "--out", tmp_path / "figures.json")
    (figures,) = json.loads((tmp_path / "figures.json").read_text())["datasets"]
    assert figures["vehicles_ap"]["value"] > 0.6
    assert figures["road_iou"]["value"] > 0.85
    with pytest.raises(LanewayError, match="does not look"):
        laneway("eval", "scene", data / "traffic", "--model", "erf", "--names", "0000001*")


def test_a_resized_copy_of_a_test_frame_is_kept_out(data, tmp_path):
    first, second = read_unlabelled(data / "lanes")
    cv2.imwrite(str(tmp_path / "copy.jpg"), cv2.resize(read_image(first.image), (640, 640)))
    assert [sample.image for sample in without_copies([first, second], [tmp_path / "copy.jpg"])] == [
        second.image
    ]


def test_the_recipe_keeps_the_lanes_and_goes_on_to_joint_training(data, tmp_path, monkeypatch):
    for name in ("tusimple", "culane", "curvelanes", "ego-coco", "pool"):
        (tmp_path / name).symlink_to(data / "lanes")
    for name in ("CamVid", "carla"):
        (tmp_path / name).symlink_to(data / "traffic")
    shutil.copytree(data / "traffic", tmp_path / "bdd100k", ignore=shutil.ignore_patterns("road_masks"))
    (tmp_path / "twinlitenet.onnx").touch()
    monkeypatch.setattr(road_labels, "_twinlitenet", lambda _: lambda image: image[..., 0] > 128)
    monkeypatch.setattr(
        road_labels, "_dinov2", lambda: lambda _: torch.rand(4, *road_labels.PATCH_GRID[::-1])
    )
    monkeypatch.setattr(road_labels, "STEPS", 10)
    monkeypatch.setattr(self_labels, "VIEWS", [(1.0, 0.0)])
    small = {"batch_size": 2, "workers": 0}
    monkeypatch.setattr(scene_recipe, "JOINT", scene_recipe.JOINT.model_copy(update=small))
    monkeypatch.setattr(hard_lanes_recipe, "SCHEDULE", hard_lanes_recipe.SCHEDULE.model_copy(update=small))
    for recipe in (lane_recipe, scene_recipe):
        monkeypatch.setattr(recipe, "FEWEST_SCENES", 2)
    for stage, (schedule, crop) in scene_recipe.STAGES.items():
        monkeypatch.setitem(scene_recipe.STAGES, stage, (schedule.model_copy(update=small), crop))
    run = tmp_path / "run"
    laneway(
        "train", "recipe", tmp_path, "--out", run, "--scale", 1e-5, "--lanes", "default", "--joint-steps", 1
    )
    assert same_lanes(sight(run / "hard_lanes.onnx", data), sight(run / "scene/default.onnx", data))
    assert sight(run / "scene/joint.onnx", data).road is not None

from dataclasses import astuple, replace

import numpy as np
import pytest
from in_process import laneway

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_sim.roads.layout import CentreLine, Road
from lane_tools.experiments.steering.road_sources import rendered_stills
from lane_tools.experiments.steering.still_geometry import estimate_camera, lane_between, own_lines
from steering_control.pipeline import SteeringModel
from steering_control.training.road_stills import MOUNT, ROAD_VIEW
from steering_control.training.settings import TrainingSettings

SIZE = (640, 360)


def lines_seen(height, pitch, offset=0.0, heading=0.0, curvature=0.0):
    road = Road.along(CentreLine.from_curvature(np.full(80, curvature)), 3, 1, 3.5)
    lens = Camera.from_fov(SIZE, 60, height).intrinsics
    camera = Camera(lens, replace(MOUNT, height=height, pitch=pitch))
    return [line for _, line, _ in road.visible_boundaries(camera, road.centre.pose_at(20, offset, heading))]


@pytest.mark.parametrize("seed", range(10))
def test_two_lines_give_the_camera_and_the_place_in_the_lane(seed):
    rng = np.random.default_rng(seed)
    height, pitch = rng.uniform(1.1, 2), rng.uniform(-0.02, 0.1)
    place = rng.uniform(-1, 1, 3) * (0.7, 0.05, 0.004)
    pair = own_lines(lines_seen(height, pitch, *place))
    camera = estimate_camera(pair, SIZE)
    assert camera.mount.height == pytest.approx(height, rel=0.03)
    assert camera.mount.pitch == pytest.approx(pitch, abs=0.003)
    lane = lane_between([camera.to_ground(line) for line in pair])
    assert np.all(np.abs(astuple(lane)[1:4] - place) < (0.06, 0.006, 0.0008))


def test_geometry_that_is_not_sure_gives_nothing():
    outer, left, right, _ = lines_seen(1.4, 0.05)
    assert own_lines([outer, left]) is None
    assert estimate_camera((outer, right), SIZE) is None  # Two lanes would put the camera 0.7 m high.
    crooked = right + np.column_stack([20 * np.sin(right[:, 1] / 15), np.zeros(len(right))])
    assert estimate_camera((left, crooked), SIZE) is None
    near = np.column_stack([np.arange(6.0, 14), np.ones(8)])
    assert lane_between((near, near - (0, 3))) is None


def test_training_exports_a_model_that_judges_roads_and_resumes_only_as_itself(tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    from steering_control.training.road_examples import RoadData, StillSource
    from steering_control.training.road_loop import train_on_stills

    stills = list(rendered_stills([1001]))
    data = RoadData([StillSource(stills, 1.0)], [stills[0].image])
    recipe = TrainingSettings(epochs=1, epoch_size=8, batch_size=8, terms="Ours.")
    train_on_stills(data, data, recipe, tmp_path)
    model = SteeringModel(str(tmp_path / "model.onnx"))
    assert (model.view, model.wheelbase, model.file.info.terms) == (ROAD_VIEW, 2.7, "Ours.")
    assert model.answer(np.zeros((66, 200, 3), np.uint8)).sees_road is not None
    with pytest.raises(LanewayError, match="other stills"):
        train_on_stills(RoadData([StillSource(stills[1:], 1.0)], data.streets), data, recipe, tmp_path)
    with pytest.raises(LanewayError, match="bdd100k is missing"):
        laneway("train", "road-steering", tmp_path, "--out", tmp_path / "run")

import cv2
import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_perception import metrics
from lane_perception.datasets import open_dataset
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.evaluation import evaluate, finder_of
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.layout import CentreLine, Road
from lane_sim.roads.scenery import road_world
from lane_sim.roads.stills import road_still


@pytest.fixture(scope="module")
def detector():
    return LaneDetector()


def counts(detector, image, lanes):
    found = [lane.points for lane in detector.detect(image)]
    return metrics.hit_counts(found, lanes, image.shape[1::-1], "culane")


@pytest.mark.parametrize(
    ("size", "fov", "pitch"), [((1280, 720), 80, 5), ((640, 480), 60, -3), ((2560, 1080), 105, 8)]
)
def test_every_boundary_of_a_wide_road_is_found_from_any_camera(detector, size, fov, pitch):
    camera = Camera.from_fov(size, fov, 1.5, pitch)
    road = Road.along(CentreLine.from_curvature(np.full(100, 1e-3)), lanes=5, own_lane=2)
    pose = road.centre.pose_at(20)
    image = Renderer(camera).render(road_world(road, np.random.default_rng(0), roughness=0), pose)
    truth = [pixels for _, pixels, _ in road.visible_boundaries(camera, pose)]
    assert counts(detector, image, truth).tolist() == [6, 6, 6]


def test_forks_come_out_as_two_lanes(detector):
    stills = (road_still(seed, scene="fork") for seed in range(30))
    scores = metrics.precision_recall_f1(np.array([counts(detector, s.image, s.lanes) for s in stills]))
    assert scores[2] > 0.85


def test_frames_without_a_road_give_no_lanes(detector):
    noise = np.random.default_rng(0).integers(0, 256, (360, 640, 3), dtype=np.uint8)
    page = np.full((480, 640, 3), 240, np.uint8)
    for row in range(40, 480, 40):
        cv2.putText(page, "No road is anywhere on this page", (20, row), 0, 1, (0, 0, 0), 2)
    for image in (
        noise,
        noise * 0,
        noise * 0 + 255,
        noise[:1, :1],
        cv2.resize(noise[:9, :9], (640, 360)),
        page,
    ):
        assert detector.detect(image) == []


def test_back_ends_agree(detector):
    image = road_still(2).image
    ours, theirs = detector.detect(image), LaneDetector(DetectorSettings(backend="onnxruntime")).detect(image)
    assert counts(detector, image, [lane.points for lane in theirs]).tolist() == [len(ours)] * 3


def test_an_image_of_the_wrong_kind_is_refused(detector):
    with pytest.raises(LanewayError, match="8-bit BGR"):
        detector.detect(np.zeros((10, 10, 3)))


@pytest.mark.parametrize(("model", "accuracy"), [("default", 0.94), ("erf", 0.88)])
def test_shipped_models_keep_their_accuracy_on_real_frames(shared_data, model, accuracy):
    detector = LaneDetector(DetectorSettings(model=model))
    figures = evaluate(finder_of(detector), open_dataset(shared_data / "lanes/tusimple", "test"))
    assert detector.runner.info.precision == "int8"
    assert figures["accuracy"].value >= accuracy
    assert figures["fp"].value <= 0.1

import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_perception.boxes import box_ious
from lane_perception.datasets.scene_sample import ROAD
from lane_perception.detector import DetectorSettings, LaneDetector
from lane_perception.scene_evaluation import road_overlap
from lane_sim.actors import USUAL_SIZES, Actor, with_actors
from lane_sim.rendering.renderer import Renderer
from lane_sim.roads.layout import CentreLine, Road
from lane_sim.roads.scenery import road_world
from lane_sim.roads.still_labels import scene_labels
from lane_sim.roads.stills import road_still

ROAD_AHEAD = road_world(Road.along(CentreLine.from_curvature(np.zeros(100))), np.random.default_rng(0), 0)
HERE = Pose(20.0, 0.0, 0.0)


@pytest.fixture(scope="module")
def detector():
    return LaneDetector()


@pytest.mark.parametrize("size", [(640, 480), (1242, 375)])
@pytest.mark.parametrize(
    ("kind", "gap"), [("car", 3), ("car", 10), ("car", 30), ("truck", 15), ("person", 10)]
)
def test_what_stands_ahead_gets_a_box_and_ends_the_road(detector, size, kind, gap):
    camera, shape = Camera.from_fov(size, 75, 1.4, 2), USUAL_SIZES[kind]
    actors = [Actor(kind, Pose(HERE.x + gap + shape.length / 2, 0.0, 0.0), shape, (140, 70, 40))]
    sight = detector.look(Renderer(camera).render(with_actors(ROAD_AHEAD, actors, HERE), HERE))
    ((_, box),), road = scene_labels(ROAD_AHEAD, actors, camera, HERE)
    assert box_ious(np.array([sight.boxes[0].box]), box[None]).item() > 0.6
    shared, either = road_overlap(sight.road, road * np.uint8(ROAD))
    assert shared / either > 0.8


def test_a_look_has_the_same_lanes_and_outlives_the_next(detector):
    image = road_still(2).image
    sight = detector.look(image)
    road = sight.road.copy()
    assert [lane.confidence for lane in sight.lanes] == [lane.confidence for lane in detector.detect(image)]
    assert detector.look(image * 0).boxes == []
    assert np.array_equal(sight.road, road)


def test_a_model_without_the_branch_is_not_looking():
    sight = LaneDetector(DetectorSettings(model="erf")).look(road_still(2).image)
    assert (len(sight.lanes) > 0, sight.boxes, sight.road) == (True, None, None)

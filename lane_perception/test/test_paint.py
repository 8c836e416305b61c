from collections import Counter
from typing import get_args

import cv2
import numpy as np
import pytest
from scripted_lanes import CAMERA, LINES, ScriptedPipeline, detections

from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_perception.decoding import Detection
from lane_sim.rendering.looks import Weather
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Material, Surface, World, stripe
from lane_sim.roads.drives import road_drive

YELLOW_ON_THE_LEFT_SEED = 0


def read(seed, weather="clear", change=lambda image: image):
    """Pairs of the truth and the reading of each ego boundary, after two seconds without a camera."""
    pipeline = ScriptedPipeline()
    for frame in road_drive(CAMERA, seed, seconds=2, fps=10, weather=weather).frames():
        found = [Detection(points, 0.9) for _, points, _ in frame.boundaries]
        result = pipeline.update(Frame(change(frame.image), frame.stamp), found)
    ego = [boundary for boundary, _, _ in frame.boundaries if abs(frame.position(boundary)) == 1]
    return [(boundary, result.at(frame.position(boundary))) for boundary in ego]


def test_marking_and_colour_are_read_in_every_weather():
    seen = Counter()
    for seed, weather in enumerate(get_args(Weather)):
        for truth, lane in read(seed, weather):
            assert (lane.marking, lane.color) == (truth.marking, truth.color), weather
            seen.update([truth.marking, truth.color])
    assert len(seen) == 4


def test_a_bonnet_does_not_make_a_solid_line_dashed():
    def with_bonnet(image):
        return cv2.rectangle(image, (0, 280), (640, 360), (20, 20, 30), cv2.FILLED)

    pairs = read(YELLOW_ON_THE_LEFT_SEED, change=with_bonnet)
    assert [lane.marking for _, lane in pairs] == ["solid", "dashed"]


def test_a_monochrome_camera_gives_the_marking_and_no_colour():
    pairs = read(YELLOW_ON_THE_LEFT_SEED, change=lambda image: np.repeat(image[..., 1:2], 3, axis=2))
    assert [(lane.marking, lane.color) for _, lane in pairs] == [("solid", "unknown"), ("dashed", "unknown")]


def test_white_paint_under_sodium_lamps_stays_white():
    pairs = read(YELLOW_ON_THE_LEFT_SEED, change=lambda image: cv2.transform(image, np.diag([0.5, 0.8, 1.0])))
    assert [lane.color for _, lane in pairs] == ["yellow", "white"]


@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_boundary_without_paint_is_unknown(level):
    frame = Frame(np.full((360, 640, 3), level, np.uint8))
    lanes = ScriptedPipeline().update(frame, detections(LINES)).lanes
    assert {(lane.marking, lane.color) for lane in lanes} == {("unknown", "unknown")}


@pytest.mark.parametrize("verge", [(50, 90, 60), (90, 140, 155), (150, 150, 150)])
def test_an_unpainted_road_edge_is_never_called_dashed(verge):
    line = np.array([[-10.0, 0.0], [500.0, 0.0]])
    world = World(Material(verge, 0.15, 0.15), [Surface(stripe(line, 3.6), Material((90, 90, 90)))])
    renderer, pipeline = Renderer(CAMERA), ScriptedPipeline()
    for index in range(15):
        frame = Frame(renderer.render(world, Pose(2.0 * index)), index / 10)
        assert "dashed" not in {
            lane.marking for lane in pipeline.update(frame, detections([1.8, -1.8])).lanes
        }

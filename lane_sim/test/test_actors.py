import math

import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.pose import Pose
from lane_sim.actors import OBSTACLES, TAIL_LIGHT, USUAL_SIZES, WHITE, Actor, with_actors
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Material, Surface, World
from lane_sim.roads.still_labels import scene_labels

CAMERA = Camera.from_fov((320, 180), 70, 1.4, 2)
HERE = Pose(0.0, 0.0, 0.0)
ASPHALT = Surface(np.array([[(-5, -4), (200, -4), (200, 4), (-5, 4)]], float), Material((90, 90, 90)))
EMPTY = World(Material((60, 120, 75)), [ASPHALT])


def actor(kind, x, y=0.0, yaw=0.0):
    return Actor(kind, Pose(x, y, yaw), USUAL_SIZES[kind], (200, 40, 40))


@pytest.mark.parametrize("kind", [kind for kind in USUAL_SIZES if kind not in OBSTACLES])
@pytest.mark.parametrize(("x", "y", "yaw"), [(12, 0, 0), (14, 1, 2.0), (4, -2.2, 0)])
def test_a_box_is_the_extent_of_what_is_drawn(kind, x, y, yaw):
    one, renderer = actor(kind, x, y, yaw), Renderer(CAMERA)
    drawn = renderer.render(World(EMPTY.ground, EMPTY.surfaces, one.boxes()), HERE)
    rows, columns = np.nonzero((drawn != renderer.render(EMPTY, HERE)).any(axis=2))
    ((labelled, box),), _ = scene_labels(EMPTY, [one], CAMERA, HERE)
    assert labelled == kind
    assert box == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=2)


def test_a_hidden_road_user_has_no_box():
    labels, _ = scene_labels(EMPTY, [actor("bus", 15), actor("person", 30), actor("car", -9)], CAMERA, HERE)
    assert [kind for kind, _ in labels] == ["bus"]


@pytest.mark.parametrize("kind", OBSTACLES)
def test_the_road_ends_at_an_obstacle_that_has_no_box(kind):
    labels, road = scene_labels(EMPTY, [actor(kind, 8)], CAMERA, HERE)
    columns, rows = CAMERA.to_image(np.array([(7.0, 0.0), (9.0, 0.0), (9.0, 5.0)])).round().astype(int).T
    assert (labels, road[rows, columns].tolist()) == ([], [True, False, False])


@pytest.mark.parametrize(("yaw", "color"), [(0, TAIL_LIGHT), (math.pi, WHITE)])
def test_only_the_lights_that_face_the_viewer_shine(yaw, color):
    assert [lamp.color for lamp in with_actors(EMPTY, [actor("car", 20, 0, yaw)], HERE).lamps] == [color] * 2

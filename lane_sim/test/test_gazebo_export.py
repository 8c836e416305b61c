import math
from xml.etree import ElementTree

import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_sim.gazebo.export import export_world
from lane_sim.gazebo.installation import Gazebo
from lane_sim.gazebo.meshes import coloured_quads, write_mesh
from lane_sim.rendering.world import Box, Lamp, Material, Surface, World
from lane_sim.scenarios import ScenarioSettings, make_scenario

GREY = Material((90, 90, 90))


def read_mesh(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    corners, normals = (np.array([row[1:] for row in rows if row[0] == key], float) for key in ("v", "vn"))
    faces = np.array([[pair.split("//") for pair in row[1:]] for row in rows if row[0] == "f"], int) - 1
    return corners[faces[..., 0]], normals[faces[:, 0, 1]]


@pytest.mark.parametrize("world", ["gentle", "taxiway"])
def test_a_world_is_self_contained_and_has_the_scenarios_camera(tmp_path, world):
    scenario = make_scenario(ScenarioSettings(world=world, length=300))
    root = ElementTree.parse(export_world(scenario, tmp_path)).getroot()
    meshes = [tmp_path / uri.text for uri in root.iter("uri")]
    assert meshes
    assert sorted(meshes) == sorted(tmp_path.glob("meshes/*"))
    mount, sensor = scenario.camera.mount, root.find(".//sensor")
    assert list(map(float, sensor.findtext("pose").split())) == [mount.x, 0, mount.height, 0, mount.pitch, 0]
    assert float(sensor.findtext("camera/horizontal_fov")) == pytest.approx(math.radians(80))


def test_solid_ground_lies_under_the_whole_of_a_long_route(tmp_path):
    scenario = make_scenario(ScenarioSettings(length=3000))
    ground = ElementTree.parse(export_world(scenario, tmp_path)).find(".//collision[@name='ground']")
    size = np.array(ground.findtext("geometry/box/size").split(), float)
    assert np.all(np.abs(scenario.route.points) < size[:2] / 2)
    assert float(ground.findtext("pose").split()[2]) == -size[2] / 2


def test_paint_faces_up_and_lies_above_the_pavement_whichever_way_it_was_wound(tmp_path):
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    quads = np.array([square, square[::-1], square[[0, 1, 2, 2]], square[[0, 0, 0, 0]]])
    heights = []
    for _, layer in coloured_quads(World(GREY, [Surface(quads, GREY), Surface(quads, GREY)])):
        write_mesh(tmp_path / "mesh.obj", layer)
        faces, normals = read_mesh(tmp_path / "mesh.obj")
        assert normals.tolist() == [[0, 0, 1]] * 3
        heights.append(faces[..., 2].mean())
    assert 0 < heights[0] < heights[1] < 0.01


def test_boxes_and_lamps_keep_their_place_and_face_outward(tmp_path):
    world = World(
        GREY, [], [Box(10, 5, math.pi / 2, 4, 2, 0, 1, (9, 9, 9))], [Lamp(1, 2, 3, 0.5, (255, 0, 0))]
    )
    bounds = {(9, 9, 9): [[9, 3, 0], [11, 7, 1]], (255, 0, 0): [[0.5, 1.5, 2.5], [1.5, 2.5, 3.5]]}
    for color, quads in coloured_quads(world):
        write_mesh(tmp_path / "mesh.obj", quads)
        faces, normals = read_mesh(tmp_path / "mesh.obj")
        low, high = bounds.pop(color)
        assert [faces.min(axis=(0, 1)).tolist(), faces.max(axis=(0, 1)).tolist()] == [low, high]
        assert np.all(np.sum((faces.mean(axis=1) - np.mean([low, high], axis=0)) * normals, axis=1) > 0)
    assert not bounds


def test_a_missing_gazebo_is_one_clear_line(monkeypatch, tmp_path):
    monkeypatch.setenv("LANEWAY_GAZEBO", str(tmp_path))
    with pytest.raises(LanewayError, match=r"Gazebo is not in .*LANEWAY_GAZEBO"):
        Gazebo.find()

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from painted_ground import AHEAD, COCKPIT, LOOK, bend, covered, frame_of, line, scene_of, world_of

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.pose import Pose
from lane_sim.airfields.layout import Marking, runway
from lane_sim.airfields.scenery import own_aircraft
from lane_sim.rendering.looks import random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Material, Surface, stripe
from lane_sim.scenarios import TAXI_CAMERA
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings

WIDE_AND_TILTED = Camera(
    replace(Intrinsics.from_fov(800, 600, 1.5), distortion=(-0.25, 0.06, 0.0, 0.0)),
    Mount(3.0, pitch=0.25, roll=0.15, yaw=-0.1, x=2.0, y=0.5),
)


@pytest.mark.parametrize("camera", [A380_FIN_CAMERA, COCKPIT, WIDE_AND_TILTED, COCKPIT.resized(2560, 1440)])
def test_any_camera_measures_the_place_on_a_straight_line(camera):
    scene = scene_of(world_of(AHEAD, width=16), camera, Pose(0, 0.8, math.radians(-3)))
    (found,) = scene.lines
    assert found.color == "yellow" and scene.followed_line == found.id and found.confidence > 0.8
    assert scene.state.lateral_offset == pytest.approx(0.8, abs=0.05)
    assert math.degrees(scene.state.heading_error) == pytest.approx(-3, abs=0.3)
    assert scene.state.curvature == pytest.approx(0, abs=0.001)
    assert np.all(np.diff(found.ground_points[:, 0]) > 0)
    assert found.image_points == pytest.approx(camera.to_image(found.ground_points))


@pytest.mark.parametrize("radius", [50, -80])
def test_a_bend_is_one_line_and_gives_its_curvature(radius):
    arc = bend(0, radius, 1.1)
    scene = scene_of(world_of(arc))
    (found,) = scene.lines
    assert covered(found, arc[arc[:, 0] > 17]) > 0.95
    assert scene.state.curvature == pytest.approx(1 / radius, rel=0.1)
    assert scene.state.lateral_offset == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(("camera", "start"), [(A380_FIN_CAMERA, 30), (COCKPIT, 4)])
def test_at_a_fork_the_trunk_goes_straight_on_and_the_branch_is_whole(camera, start):
    branch = bend(start, 35, 0.7)
    scene = scene_of(world_of(AHEAD, branch), camera)
    trunk, turn = sorted(scene.lines, key=lambda found: found.id != scene.followed_line)
    assert covered(trunk, line((start, 0), (start + 40, 0))) == 1
    assert covered(turn, branch[25:]) > 0.95


def test_a_crossing_gives_two_whole_lines():
    across = line((60, -35), (60, 35))
    scene = scene_of(world_of(AHEAD, across))
    assert len(scene.lines) == 2 and not scene.holding_positions
    for truth in (across, line((20, 0), (200, 0))):
        assert max(covered(found, truth) for found in scene.lines) > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_in_headlights_the_vehicles_own_line_is_no_holding_position_across_a_fainter_one(seed):
    night = random_look(np.random.default_rng(seed), "night")
    scene = scene_of(world_of(AHEAD, line((34, -40), (34, 40))), TAXI_CAMERA, look=night)
    assert scene.state.valid and not scene.holding_positions


def test_the_followed_line_outlasts_a_longer_one_that_merges_into_it():
    own, merging = line((-20, 0), (9, 0)), line((-1, 1.6), (9, 0), (60, 0))
    pipeline = TaxiwayPipeline()
    pipeline.process(frame_of(world_of(AHEAD), TAXI_CAMERA))
    for index in range(1, 4):
        state = pipeline.process(frame_of(world_of(own, merging), TAXI_CAMERA, stamp=index / 10)).state
        assert state.valid and state.age == 0 and abs(state.lateral_offset) < 0.1


def test_a_gap_in_the_paint_is_bridged():
    world = world_of(AHEAD)
    patch = Surface(stripe(line((50, 0), (59, 0)), 2.0), world.surfaces[0].material)
    (found,) = scene_of(replace(world, surfaces=[*world.surfaces, patch])).lines
    assert covered(found, line((20, 0), (190, 0))) == 1


@pytest.mark.parametrize("camera", [A380_FIN_CAMERA, COCKPIT])
def test_an_enhanced_centre_line_counts_once(camera):
    scene = scene_of(world_of(AHEAD, Marking("enhancement", line((0, 0), (45, 0)))), camera, Pose(0, 0.3, 0))
    assert len(scene.lines) == 1
    assert scene.state.lateral_offset == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize(
    ("camera", "distance"), [(A380_FIN_CAMERA, 30), (A380_FIN_CAMERA, 90), (COCKPIT, 7), (COCKPIT, 20)]
)
def test_a_holding_position_is_reported_with_its_distance_and_not_as_a_line(camera, distance):
    scene = scene_of(world_of(AHEAD, Marking("holding", line((distance, -11), (distance, 11)))), camera)
    (bar,) = scene.holding_positions
    assert bar.on_route and bar.distance == pytest.approx(distance, abs=0.6)
    assert len(scene.lines) == 1


def test_double_lines_and_the_grass_beyond_are_edges_that_give_the_width():
    sides = [Marking("edge", line((0, y), (300, y))) for y in (8, -8)]
    scene = scene_of(world_of(AHEAD, *sides, width=30))
    assert len(scene.lines) == 1
    for color, offset in (("yellow", 8), ("", 15)):
        for side in (offset, -offset):
            truth = line((35, side), (120, side))
            assert any(covered(edge, truth) > 0.9 for edge in scene.edges if edge.color == color)
    assert scene.state.width == pytest.approx(16, abs=0.5)


def test_a_runways_dashes_are_one_white_line_unless_white_is_turned_off():
    _, markings = runway(np.array([-5.0, 0.0]), np.array([600.0, 0.0]), 45)
    frame = frame_of(world_of(markings[0], width=45), pose=Pose(0, -1, 0))
    scene = TaxiwayPipeline().process(frame)
    assert {found.color for found in scene.lines} == {"white"}
    assert max(covered(found, line((20, 1), (170, 1))) for found in scene.lines) == 1
    assert scene.state.lateral_offset == pytest.approx(-1, abs=0.1)
    assert not TaxiwayPipeline(TaxiwaySettings(white_lines=False)).process(frame).lines


@pytest.mark.parametrize(
    ("style", "look"),
    [
        ({"wear": 0.35}, {}),
        ({"dry_grass": True, "line_width": 0.15}, {}),
        ({}, {"shadow_cover": 0.4, "shadow_depth": 0.65}),
        ({}, {"light": (0.3, 0.4, 0.52)}),
        ({}, {"visibility": 200, "haze": (205, 205, 205)}),
        ({}, {"light": (0.05, 0.05, 0.05), "headlights": 60, "haze": (10, 10, 10), "noise": 4}),
    ],
    ids=["worn", "dry grass", "shadows", "dusk", "fog", "night"],
)
def test_poor_conditions_still_give_the_line_and_nothing_else(style, look):
    scene = scene_of(world_of(AHEAD, **style), look=replace(LOOK, **look))
    assert max(covered(found, line((20, 0), (110, 0))) for found in scene.lines) > 0.9
    assert all(np.abs(found.ground_points[:, 1]).max() < 1 for found in scene.lines)


def test_the_aircraft_and_a_yellow_stripe_on_its_nose_give_no_lines():
    world, pose = world_of(line((-20, 9), (400, 9)), width=90), Pose()
    image = Renderer(A380_FIN_CAMERA, LOOK).render(replace(world, boxes=own_aircraft(pose, 19.5)), pose)
    image[620:, 636:644] = (40, 190, 230)
    scene = TaxiwayPipeline().process(replace(frame_of(world), image=image))
    assert all(np.abs(found.ground_points[:, 1] - 9).max() < 1 for found in scene.lines)
    assert max(covered(found, line((40, 9), (150, 9))) for found in scene.lines) == 1


def test_a_strip_of_dry_grass_is_not_a_line():
    world = world_of(AHEAD, width=60)
    grass = Surface(stripe(line((10, 12), (90, 12)), 1.8), Material((85, 155, 175)))
    assert len(scene_of(replace(world, surfaces=[*world.surfaces, grass])).lines) == 1


@pytest.mark.parametrize("camera", [A380_FIN_CAMERA, COCKPIT])
def test_a_monochrome_camera_gives_lines_of_unknown_colour(camera):
    frame = frame_of(world_of(AHEAD), camera, Pose(0, 0.8, 0))
    grey = cv2.cvtColor(cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    scene = TaxiwayPipeline().process(replace(frame, image=grey))
    assert [found.color for found in scene.lines] == ["unknown"]
    assert scene.state.valid and scene.state.lateral_offset == pytest.approx(0.8, abs=0.05)
    scene.draw(grey)

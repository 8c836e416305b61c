from dataclasses import replace

import numpy as np
import pytest
from painted_ground import AHEAD, COCKPIT, LOOK, in_jpeg, scene_of, world_of

from lane_core.camera import A380_FIN_CAMERA
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Box, Lamp
from taxiway_scene.local_map.far_beacons import FarBeacons
from taxiway_scene.local_map.travel import Travel
from taxiway_scene.pipeline import TaxiwayPipeline

NIGHT = replace(LOOK, light=(0.05, 0.05, 0.05), haze=(10, 10, 10), headlights=50, noise=3)
FEET = np.array([(x, y) for x in (40, 70, 110, 160) for y in (15, -15)], float)


@pytest.mark.parametrize("look", [LOOK, NIGHT], ids=["day", "night"])
@pytest.mark.parametrize("seed", range(3))
def test_each_light_is_found_once_near_its_foot(look, seed):
    scene = scene_of(world_of(AHEAD, beacons=FEET, seed=seed), look=look)
    found = np.array([beacon.image_point for beacon in scene.beacons])
    misses = np.linalg.norm(A380_FIN_CAMERA.to_image(FEET)[:, None] - found, axis=2).min(axis=1)
    assert len(found) == len(FEET) and misses.max() < 5


def test_far_lights_that_compression_has_blurred_are_found_on_a_drive():
    feet = np.array([(x, y) for x in (110, 135, 160, 185) for y in (14, -14)], float)
    world, renderer, pipeline = (
        world_of(AHEAD, beacons=feet),
        Renderer(A380_FIN_CAMERA, LOOK),
        TaxiwayPipeline(),
    )
    for x in range(6):
        image = in_jpeg(renderer.render(world, Pose(x, 0, 0), x))
        scene = pipeline.process(Frame(image, x / 8, camera=A380_FIN_CAMERA))
    found = np.array([beacon.image_point for beacon in scene.beacons])
    is_near = np.linalg.norm(A380_FIN_CAMERA.to_image(feet - (x, 0))[:, None] - found, axis=2) < 5
    assert is_near.any(axis=1).sum() >= 7 and is_near.any(axis=0).all()


def test_a_doubtful_spot_is_believed_only_where_it_carries_on_a_row():
    row, spots = np.array([(60, 15), (90, 15), (120, 15)], float), np.array([(150, 15), (140, -15)], float)
    far, standing = FarBeacons(), Travel(0.1, True, Pose(), np.zeros(3))
    for _ in range(10):
        believed = far.update(spots, np.full(2, -2.7), row, standing, A380_FIN_CAMERA)
    assert believed == pytest.approx(spots[:1])


def test_a_tall_light_is_placed_at_its_foot_and_not_where_its_lamp_meets_the_ground():
    stem, lamp = Box(9, 4, 0, 0.06, 0.06, 0, 0.65, (40, 190, 220)), Lamp(9, 4, 0.68, 0.08, (240, 90, 40))
    scene = scene_of(replace(world_of(AHEAD), boxes=[stem], lamps=[lamp]), COCKPIT)
    (beacon,) = scene.beacons
    assert len(scene.lines) == 1, "its yellow stem is no line"
    assert beacon.ground_point == pytest.approx((9, 4), abs=0.3)


def test_lights_of_other_colours_are_not_beacons():
    colors = [(255, 255, 255), (110, 240, 40), (40, 40, 255), (40, 190, 255), (140, 140, 140)]
    lamps = [
        Lamp(40 + 15 * index, y, 0.3, 0.15, color) for index, color in enumerate(colors) for y in (6, 16)
    ]
    assert not scene_of(replace(world_of(AHEAD), lamps=lamps)).beacons

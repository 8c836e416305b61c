import numpy as np
import pytest
from scipy.spatial import cKDTree

from lane_core.camera import A380_FIN_CAMERA
from lane_core.polylines import resample
from lane_sim.airfields.layout import random_airfield
from lane_sim.airfields.scenes import airfield_scene

CAMERA = A380_FIN_CAMERA.resized(640, 480)


@pytest.mark.parametrize("seed", range(6))
def test_lights_stand_clear_of_centre_lines_and_enhancements_lie_on_them(seed):
    airfield = random_airfield(np.random.default_rng(seed), length=2000)
    centres = cKDTree(np.vstack([resample(m.points, 0.2) for m in airfield.markings if m.kind == "centre"]))
    assert centres.query(airfield.beacons)[0].min() > 8
    assert all(centres.query(m.points)[0].max() < 0.15 for m in airfield.markings if m.kind == "enhancement")
    assert np.abs(airfield.routes[0].curvatures).max() < 1 / 33


@pytest.mark.parametrize("seed", range(3))
def test_the_truth_lies_on_yellow_paint_and_the_seed_fixes_the_scene(seed):
    scene = airfield_scene(CAMERA, seed)
    columns, rows = np.round(scene.lines.pixels[np.hypot(*scene.lines.ground.T) < 40]).astype(int).T
    blue, _, red = scene.image[rows, columns].T.astype(int)
    assert len(rows) > 50 and np.all(red > blue + 50)
    assert np.array_equal(airfield_scene(CAMERA, seed).image, scene.image)


def test_fog_hides_far_paint_and_the_aircraft_near_paint():
    for condition, hidden_is_farther in (("fog", True), ("aircraft", False)):
        lines = airfield_scene(CAMERA, 1, condition).lines
        ranges = np.hypot(*lines.ground.T)
        assert (ranges[~lines.visible].mean() > ranges[lines.visible].mean()) == hidden_is_farther

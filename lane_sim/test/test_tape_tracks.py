import math

import cv2
import numpy as np
import pytest

from lane_core.camera import Camera
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Material, Surface, World
from lane_sim.roads.tape_stills import tape_labels, tape_still
from lane_sim.roads.tape_tracks import tape_track


@pytest.mark.parametrize("seed", range(8))
def test_a_track_is_a_clear_lap_with_bends_of_a_metre_both_ways(seed):
    track = tape_track(seed)
    centre, width = track.road.centre, track.road.lane_width
    assert centre.points[0] == pytest.approx(centre.points[-1])
    assert abs(centre.headings[-1] - centre.headings[0]) == pytest.approx(math.tau)
    assert np.abs(centre.curvatures).max() == pytest.approx(1, abs=0.01)
    assert centre.curvatures.min() < -0.7 and centre.curvatures.max() > 0.7
    assert 0.4 <= width <= 1
    distances = np.linalg.norm(track.world.box_table[:, None, :2] - centre.points, axis=2)
    assert distances.min() > width / 2
    for station in -0.03, 0.03, 7.0:
        pose = centre.pose_at(station % centre.stations[-1], 0.1, 0.2)
        state = track.road.state_at(pose)
        assert (state.lateral_offset, state.heading_error) == pytest.approx((0.1, 0.2), abs=0.01)


def test_labels_lie_on_the_tape_all_round_the_lap():
    track = tape_track(1)
    road, camera = track.road, Camera.from_fov((320, 240), 110, 0.2, 20)
    tapes = [Surface(tape.quads, Material((255, 255, 255), 0, 0)) for tape in track.world.surfaces[-2:]]
    assert len(road.boundaries) == 2
    for station in np.linspace(0, road.centre.stations[-1] - 0.1, 8):
        pose = road.centre.pose_at(station)
        image = Renderer(camera).render(World(Material((0, 0, 0)), tapes), pose)
        lanes = tape_labels(road, camera, pose)
        columns, rows = np.vstack(lanes).round().astype(int).clip(0, (319, 239)).T
        assert cv2.dilate(image, None)[rows, columns].min() > 10
        assert all(np.all(np.diff(lane[:, 1]) < 0) for lane in lanes)


def test_a_still_is_fixed_by_its_seed():
    still = tape_still(2)
    assert still.image.shape[1::-1] == still.road.shape[::-1] == still.camera.size
    assert still.lanes and still.road[-1].all()
    assert np.array_equal(still.image, tape_still(2).image)

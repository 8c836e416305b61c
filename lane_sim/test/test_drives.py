from itertools import pairwise

import numpy as np
import pytest

from lane_core.camera import Camera
from lane_sim.roads.drives import road_drive

CAMERA = Camera.from_fov((160, 90), fov_deg=80, height=1.4, pitch_deg=4)


@pytest.mark.parametrize("seed", range(4))
def test_the_truth_agrees_with_the_path_through_a_lane_change(seed):
    drive = road_drive(CAMERA, seed, seconds=14, fps=10, manoeuvre="lane_change")
    numberings = set()
    for frame, following in pairwise(drive.frames()):
        ahead, aside = frame.pose.to_vehicle(np.array(following.pose[:2]))
        assert abs(aside / ahead) < 0.015  # The vehicle goes where it points.
        sides = {frame.position(boundary): boundary.offsets[0] for boundary in drive.road.boundaries}
        offset = drive.road.centre.locate(frame.pose)[1] - (sides[1] + sides[-1]) / 2
        assert frame.state.lateral_offset == pytest.approx(offset, abs=0.01)
        numberings.add(tuple(sides))
    assert len(numberings) == 2


@pytest.mark.parametrize("seed", range(4))
def test_a_drift_crosses_a_line_and_centred_driving_does_not(seed):
    for manoeuvre, crosses in ("drift", True), ("centred", False):
        states = [frame.state for frame in road_drive(CAMERA, seed, 8, 10, manoeuvre).frames()]
        assert any(abs(state.lateral_offset) + 0.9 > state.width / 2 for state in states) == crosses


def test_a_seed_gives_the_same_pictures():
    first, again, other = (next(road_drive(CAMERA, seed, 1).frames()).image for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)

import math
from itertools import pairwise

import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.errors import LanewayError
from lane_core.motion.estimate import Motion
from lane_sim.roads.conditions import Conditions, Knock
from lane_sim.roads.drives import road_drive
from lane_sim.roads.traffic_truth import least_gap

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


def frames_of(seed=0, seconds=12, camera=CAMERA, manoeuvre="centred", **conditions):
    return list(
        road_drive(camera, seed, seconds, 10, manoeuvre, conditions=Conditions(**conditions)).frames()
    )


@pytest.mark.parametrize(("radius", "scale"), [(10, 1), (-15, 1), (10, 0.1)])
def test_a_hairpin_is_smooth_and_its_motion_adds_up_to_its_path(radius, scale):
    frames = frames_of(hairpin_radius=radius, scale=scale)
    assert frames[90].state.curvature == pytest.approx(1 / radius / scale, rel=0.01)
    pose = frames[0].pose
    for frame in frames[1:]:
        step = Motion(True, *frame.odometry).travel(0.1)
        pose = pose.after(step)
        located = frame.drive.road.state_at(frame.pose)
        assert located.lateral_offset == pytest.approx(frame.state.lateral_offset, abs=0.002 * scale)
    assert pose == pytest.approx(frames[-1].pose, abs=0.05 * scale)
    assert np.abs(np.diff([frame.odometry.yaw_rate for frame in frames])).max() < 0.04


@pytest.mark.parametrize("angle", [-8, 3])
def test_at_an_exit_the_nearest_line_leaves_and_the_truth_keeps_the_through_lane(angle):
    frames, side = frames_of(exit_angle=math.radians(angle)), np.sign(angle)
    road = frames[0].drive.road
    nearest = [next(b for b in road.boundaries if frame.position(b) == side) for frame in frames]
    gaps = [abs(road.offset_of(b, frame.station)) for b, frame in zip(nearest, frames, strict=True)]
    assert gaps[0] == gaps[-1] == pytest.approx(road.lane_width / 2)
    assert (gaps[45] - gaps[43]) / (0.2 * frames[0].drive.speed) == pytest.approx(
        math.tan(math.radians(abs(angle)))
    )
    assert max(gaps) > 1.35 * road.lane_width
    assert max(abs(frame.state.lateral_offset) for frame in frames) < 0.25


@pytest.mark.parametrize(
    "conditions",
    [
        {"bounce": 0.03},
        {"knock": Knock(1, 0.07, -0.07)},
        {"hill_radius": 300},
        {"hairpin_radius": 12},
        {"exit_angle": 0.1},
    ],
)
def test_the_true_lines_stay_on_the_paint(conditions):
    frame = frames_of(1, 6, CAMERA.resized(640, 360), **conditions)[42]
    solid = [(pixels, ground) for b, pixels, ground in frame.boundaries if b.marking == "solid"]
    pixels = np.vstack([pixels[ground[:, 0] < 25] for pixels, ground in solid])
    columns, rows = pixels.round().astype(int).clip(0, (639, 359)).T
    assert np.median(frame.image[rows, columns, 2]) > 1.3 * frame.drive.world.surfaces[0].material.color[2]


def test_bounce_and_a_knock_turn_the_camera_and_nothing_else():
    plain, shaken = frames_of(), frames_of(bounce=0.02, knock=Knock(6, yaw=0.07))
    pitches = [frame.camera.mount.pitch - CAMERA.mount.pitch for frame in shaken]
    assert 0.017 < max(pitches) <= 0.02 and -0.02 <= min(pitches) < -0.017
    assert [frame.camera.mount.yaw for frame in shaken] == [0] * 60 + [0.07] * 60
    assert [frame.pose for frame in plain] == [frame.pose for frame in shaken]


def test_a_parked_vehicle_stands_askew_while_traffic_passes():
    frames = frames_of(parked_at=0.08, traffic=True)
    assert {(*frame.odometry, frame.state.heading_error) for frame in frames} == {(0, 0, 0.08)}
    assert len({frame.objects[0].id for frame in frames[::10]}) >= 3


def test_seams_are_dark_and_an_unpainted_road_has_no_boundaries():
    bare, seamed = (frames_of(seconds=1, painted=False, seams=seams)[0] for seams in (False, True))
    change = seamed.image.astype(int) - bare.image
    assert not seamed.boundaries and change.min() < -15 and change.max() <= 5


@pytest.mark.parametrize("manoeuvre", ["centred", "drift", "lane_change"])
@pytest.mark.parametrize("seed", range(3))
def test_no_manoeuvre_touches_the_traffic(seed, manoeuvre):
    frames = frames_of(seed, 25, manoeuvre=manoeuvre, traffic=True)[::5]
    assert min(least_gap(frame.drive.traffic, frame.stamp, frame.pose) for frame in frames) > 0.1
    assert frames[0].objects


def test_a_scaled_road_refuses_traffic():
    with pytest.raises(LanewayError, match="full size"):
        Conditions(traffic=True, scale=0.1)

"""The lane state over time, on roads that break a fit to one frame. Detections are the truth with noise."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scripted_lanes import BLANK, CAMERA, LINES, ScriptedPipeline, detections, play

from lane_core.camera import Camera, Mount
from lane_core.motion.estimate import Odometry
from lane_core.pipeline import Frame
from lane_perception.decoding import Detection
from lane_sim.roads.layout import CentreLine, Road

FPS = 10
WINDSCREEN = replace(CAMERA, mount=replace(CAMERA.mount, x=1.5))
HAIRPIN = np.concatenate(
    [np.zeros(15), np.linspace(0, 0.1, 5), [0.1] * 11, np.linspace(0.1, 0, 5), np.zeros(40)]
)


def smooth_road(curvatures, lanes=1):
    coarse = CentreLine.from_curvature(curvatures)
    centre = CentreLine(CubicSpline(coarse.stations, coarse.points)(np.arange(0, coarse.stations[-1], 0.25)))
    return Road.along(centre, lanes, own_lane=lanes - 1)


def drive(road, speed, seconds, bounce_deg=0.0, scale=1.0, has_odometry=True):
    """Each frame's result with the true state at full size. `scale` shrinks the road and the vehicle."""
    mount = WINDSCREEN.mount
    told = replace(WINDSCREEN, mount=replace(mount, height=mount.height * scale, x=mount.x * scale))
    pipeline = ScriptedPipeline(min_lane_width=2.2 * scale, max_lane_width=5.2 * scale)
    rng, last, steps = np.random.default_rng(0), None, []
    for time in np.arange(0, seconds, 1 / FPS):
        pose = road.centre.pose_at(10 + speed * time, 0.2 * math.sin(time), 0.2 * math.cos(time) / speed)
        camera = WINDSCREEN.pitched(math.radians(bounce_deg) * math.sin(9 * time))
        visible = road.visible_boundaries(camera, pose)
        found = [Detection(np.add(pixels, (rng.normal(), 0)), 0.9) for _, pixels, _ in visible]
        odometry = None
        if last and has_odometry:
            odometry = Odometry(math.dist(pose[:2], last[:2]) * scale * FPS, (pose.yaw - last.yaw) * FPS)
        result, last = pipeline.update(Frame(BLANK, time, camera=told, odometry=odometry), found), pose
        steps.append((result, road.state_at(pose)))
    return steps


@pytest.mark.parametrize(
    ("scale", "has_odometry", "least_valid"), [(1, True, 0.9), (0.1, True, 0.9), (1, False, 0.1)]
)
def test_a_10_m_hairpin_is_right_or_not_valid(scale, has_odometry, least_valid):
    steps = drive(smooth_road(HAIRPIN), 5, 14, scale=scale, has_odometry=has_odometry)
    valid = [(result.state, truth) for result, truth in steps if result.state.valid]
    assert len(valid) >= least_valid * len(steps)
    for state, truth in valid:
        assert state.lateral_offset / scale == pytest.approx(truth.lateral_offset, abs=0.15)
        assert state.heading_error == pytest.approx(truth.heading_error, abs=math.radians(2))
        if truth.curvature > 0.09:
            assert state.curvature * scale == pytest.approx(truth.curvature, rel=0.15)


@pytest.mark.parametrize("side", [0, -1])
@pytest.mark.parametrize(
    ("taper_deg", "curvature", "lanes"), [(1, 0, 1), (2, 0.002, 1), (3, -0.002, 2), (6, 0, 1)]
)
def test_the_through_lane_is_kept_at_an_exit(side, taper_deg, curvature, lanes):
    road = smooth_road(np.full(150, curvature), lanes if side else 1)
    peeling = np.clip((road.centre.stations - 70) * math.radians(taper_deg), 0, 8)
    road.boundaries[side].offsets[:] += -peeling if side else peeling
    for result, truth in drive(road, 20, 7):
        assert result.state.valid
        assert result.state.lateral_offset == pytest.approx(truth.lateral_offset, abs=0.2)


def test_a_lane_that_has_become_wider_is_taken_up_again():
    road = smooth_road(np.zeros(200))
    road.boundaries[-1].offsets[:] -= np.clip((road.centre.stations - 60) * 0.03, 0, 0.7)
    result, truth = drive(road, 20, 10)[-1]
    assert result.state.width == pytest.approx(4.3, abs=0.05)
    assert result.state.lateral_offset == pytest.approx(truth.lateral_offset + 0.35, abs=0.05)


@pytest.mark.parametrize("side", [0, -1])
def test_a_lane_that_narrows_is_never_put_across_its_boundary(side):
    road = smooth_road(np.zeros(200))
    extra = np.clip(1.4 - (road.centre.stations - 70) * 0.03, 0, 1.4)
    road.boundaries[side].offsets[:] += -extra if side else extra
    for index, (result, _) in enumerate(drive(road, 20, 8)):
        true_width = 3.6 + np.interp(10 + 20 * index / FPS, road.centre.stations, extra)
        assert result.state.valid and result.state.width < true_width + 0.3


def test_ground_points_hold_still_while_the_camera_bounces():
    for result, truth in drive(smooth_road(np.zeros(150)), 20, 5, bounce_deg=1):
        x, y = result.at(1).ground_points.T
        true_y = 1.8 - truth.lateral_offset - 30 * math.tan(truth.heading_error)
        assert np.interp(30, x, y) == pytest.approx(true_y, abs=0.25)


def test_a_predicted_state_says_its_age_and_grows_less_sure():
    script = [detections(LINES)] * 90 + [[]] * 13 + [detections(LINES)] + [[]] * 16
    states = [result.state for result in play(script, speed=20)][89:]
    gap = states[:14]
    assert [state.age for state in gap] == pytest.approx(np.arange(14) / 30)
    assert np.all(np.diff([state.lateral_offset_stddev for state in gap]) > 0)
    assert (states[14].valid, states[14].age) == (True, 0)
    assert (states[-1].valid, states[-1].problem) == (False, "no boundary on each side")
    assert states[-1].age > 0.5


def test_a_lane_change_is_followed_into_the_next_lane():
    offsets = 1.8 * (1 - np.cos(np.linspace(0, np.pi, 50)))
    headings = np.gradient(offsets) * FPS / 20
    pipeline, yaw_rates = ScriptedPipeline(), np.diff(headings, prepend=headings[0]) * FPS
    for index, offset in enumerate(offsets):
        frame = Frame(BLANK, index / FPS, camera=CAMERA, odometry=Odometry(20, yaw_rates[index]))
        result = pipeline.update(frame, detections(np.subtract(LINES, offset), heading=headings[index]))
        assert result.state.valid
        assert math.remainder(result.state.lateral_offset - offset, 3.6) == pytest.approx(0, abs=0.1)
    assert result.state.lateral_offset == pytest.approx(0, abs=0.05)


def test_the_path_is_the_lanes_middle_and_only_a_valid_lane_is_filled():
    seen, lost = play([detections([1.5, -2.1]), *[[]] * 20])[::20]
    poses = seen.messages()["lane_path"]["poses"]
    assert poses[-1]["pose"]["position"]["x"] > 25
    assert [pose["pose"]["position"]["y"] for pose in poses] == pytest.approx([-0.3] * len(poses), abs=0.02)
    assert lost.messages()["lane_path"]["poses"] == []
    (too_wide,) = play([detections([3.0, -3.0])])
    for result, is_filled in ((seen, True), (too_wide, False)):
        image = BLANK.copy()
        result.draw(image)
        assert (image[300, 320] != BLANK[300, 320]).any() == is_filled


def test_the_overlays_text_fits_a_160_by_120_image():
    camera = Camera(CAMERA.intrinsics.resized(160, 120), Mount(1.4, CAMERA.mount.pitch))
    frame = Frame(BLANK[:120, :160], camera=camera, odometry=Odometry(12.3, 0.1))
    result = ScriptedPipeline().update(frame, detections([1.8, -1.8], camera))
    image = frame.image.copy()
    replace(result, lanes=[], outline=None).draw(image)
    assert result.state.valid and (image != 90).any()
    assert image[:, -1].max() <= 90 and image[70:].max() <= 90

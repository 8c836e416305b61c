"""Motion from the camera alone, on rendered roads and on real drives."""

import json
import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from lane_core.camera import A380_FIN_CAMERA, Camera, Intrinsics, Mount
from lane_core.camera_file import load_camera
from lane_core.motion.estimate import Odometry
from lane_core.motion.estimator import MotionEstimator
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_sim.rendering.looks import random_look
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Box, Material, World
from lane_sim.scenarios import ScenarioSettings, make_scenario

CAMERA = Camera(Intrinsics.from_fov(480, 270, math.radians(80)), Mount(1.4, math.radians(5), x=1.5))
FISHEYE = Camera(Intrinsics(480, 270, 230, 230, 240, 135, (-0.03, 0.005, 0, 0), "equidistant"), CAMERA.mount)
SCALE_CAR = Camera.from_fov((160, 120), fov_deg=100, height=0.14, pitch_deg=20)
START_M = 95.0
"""Where the winding road enters a bend."""
KITTI_PERIOD_S = 0.1035


@cache
def scenario(world="winding"):
    return make_scenario(ScenarioSettings(world=world, seed=11, length=300))


def drive(
    speeds, fps=10, camera=CAMERA, weather="clear", world="winding", scale=1.0, turned=None, boxes=None
):
    """Images, and the true yaw rates. `turned` and `boxes` give the camera's angles and extras by frame."""
    renderer = Renderer(camera, random_look(np.random.default_rng(1), weather))
    scenery, route = scenario(world).world.scaled(scale), scenario(world).route
    poses = [route.pose_at(START_M + gone / scale) for gone in np.cumsum(speeds) / fps]
    images = []
    for index, (x, y, yaw) in enumerate(poses):
        shown = scenery.plus(World(scenery.ground, [], boxes(index))) if boxes else scenery
        angles = turned(index) if turned else ()
        images.append(renderer.render(shown, Pose(x * scale, y * scale, yaw), index, *angles))
    return images, np.diff([pose.yaw for pose in poses], prepend=poses[0].yaw) * fps


@cache
def steady_drive():
    return drive([15] * 12)


def movements(images, fps=10, camera=CAMERA):
    estimator = MotionEstimator()
    return [estimator.update(Frame(image), camera, 1 / fps) for image in images]


def motions(*arguments, **options):
    return [movement.motion for movement in movements(*arguments, **options)]


def with_bonnet(images):
    height, width = images[0].shape[:2]
    speckles = np.random.default_rng(0).integers(0, 255, (height // 12, width // 3, 3), np.uint8)
    bonnet = cv2.resize(speckles, (width, height // 4))
    return [np.vstack([image[: -len(bonnet)], bonnet]) for image in images]


def lorry(station, offset):
    """A box with enough blocks on it to be followed."""
    route = scenario().route
    boxes = [Box(*route.pose_at(station, offset), 14, 2.2, 0.3, 3.5, (150, 60, 40))]
    for block in range(42):
        place = route.pose_at(station - 7 + block / 3, offset - math.copysign(1.2, offset))
        bottom, grey = block * 0.37 % 3, 230 if block % 2 else 20
        boxes.append(Box(*place, 0.25, 0.25, bottom, bottom + 0.25, (grey, grey, grey)))
    return boxes


@pytest.mark.parametrize(
    ("speed", "fps", "options"),
    [
        (35, 10, {"world": "gentle"}),
        (15, 5, {}),
        (3, 60, {}),
        (-3, 10, {}),
        (20, 20, {"weather": "night"}),
        (20, 20, {"weather": "fog"}),
        (20, 20, {"weather": "wet"}),
        (12, 15, {"camera": FISHEYE}),
        (1.5, 20, {"camera": SCALE_CAR, "scale": 0.1}),
        (8, 10, {"camera": A380_FIN_CAMERA.resized(480, 360), "world": "taxiway"}),
    ],
)
def test_speed_and_yaw_rate_are_found_with_nothing_known(speed, fps, options):
    images, yaw_rates = drive([speed] * 6, fps, **options)
    first, *rest = motions(images, fps, options.get("camera", CAMERA))
    assert not first.valid and first.problem
    for motion, yaw_rate in zip(rest, yaw_rates[1:], strict=True):
        assert motion.valid and motion.source == "camera"
        assert abs(motion.speed - speed) < min(2 * motion.speed_stddev, 0.06 * abs(speed))
        assert abs(motion.yaw_rate - yaw_rate) < 3 * motion.yaw_rate_stddev < 0.3


@pytest.mark.parametrize("size", [(961, 541), (3840, 2160)])
def test_the_image_size_does_not_matter(size):
    images = [cv2.resize(image, size) for image in steady_drive()[0][:3]]
    assert motions(images, camera=CAMERA.resized(*size))[-1].speed == pytest.approx(15, rel=0.03)


@pytest.mark.parametrize(("pitch_deg", "yaw_deg"), [(4, -3), (-4, 3)])
def test_a_wrong_mount_is_found_out_and_does_not_spoil_the_speed(pitch_deg, yaw_deg):
    true = CAMERA.mount
    given = replace(true, pitch=true.pitch + math.radians(pitch_deg), yaw=math.radians(yaw_deg))
    for movement in movements(steady_drive()[0], camera=replace(CAMERA, mount=given))[2:]:
        assert movement.motion.speed == pytest.approx(15, rel=0.03)
        assert movement.direction_of_travel == pytest.approx((true.pitch, 0), abs=math.radians(0.5))


def test_pitching_is_measured_from_frame_to_frame():
    pitches = math.radians(1) * np.sin(0.45 * np.arange(10))
    images, _ = drive([15] * 10, 20, turned=lambda index: (pitches[index],))
    changes = [movement.pitch_change for movement in movements(images, 20)[1:]]
    assert changes == pytest.approx(np.diff(pitches), abs=math.radians(0.05))


@pytest.mark.parametrize("knock", [(math.radians(4), 0), (0, math.radians(4))])
def test_a_knock_shows_in_the_direction_of_travel_and_not_in_the_motion(knock):
    images, yaw_rates = drive([15] * 9, turned=lambda index: knock if index >= 5 else ())
    found = movements(images)
    for movement, yaw_rate in zip(found[1:], yaw_rates[1:], strict=True):
        assert movement.motion.speed == pytest.approx(15, rel=0.04)
        assert movement.motion.yaw_rate == pytest.approx(yaw_rate, abs=0.06)
    knocked = CAMERA.mount.pitch + knock[0], knock[1]
    assert found[6].direction_of_travel == pytest.approx(knocked, abs=math.radians(0.6))


def test_a_bonnet_and_a_wiper_are_not_a_standstill():
    images = with_bonnet(steady_drive()[0])
    for index, image in enumerate(images):
        cv2.line(image, (240, 320), (index * 90 % 480, 0), (15, 15, 15), 16)
    assert [motion.speed for motion in motions(images)[1:]] == pytest.approx([15] * 11, rel=0.05)


def test_it_sets_off_and_stops_behind_a_bonnet():
    speeds = [0] * 4 + [*np.arange(0, 3, 0.25), *np.arange(3, 0, -0.4)] + [0] * 5
    found = motions(with_bonnet(drive(speeds)[0]))
    assert all(motion.valid for motion in found[2:])
    assert [motion.speed for motion in found[10:]] == pytest.approx(speeds[10:], abs=0.5)
    assert {(motion.speed, motion.yaw_rate) for motion in found[2:4] + found[-3:]} == {(0, 0)}


@pytest.mark.parametrize("weather", ["fog", "dusk", "night"])
def test_a_standstill_in_poor_light_is_exactly_zero(weather):
    found = motions(drive([0] * 14, 30, weather=weather)[0], 30)
    assert {(motion.valid, motion.speed, motion.yaw_rate) for motion in found[7:]} == {(True, 0, 0)}


def test_a_standstill_between_passing_lorries_is_exactly_zero():
    def lorries(index):
        return lorry(START_M + 4 + 0.3 * index, 3) + lorry(START_M + 6 + 0.15 * index, -3)

    for movement in movements(drive([0] * 12, boxes=lorries)[0])[2:]:
        assert (movement.motion.valid, movement.motion.speed, movement.motion.yaw_rate) == (True, 0, 0)
        assert movement.direction_of_travel == (None, None)


def test_a_frozen_picture_never_gives_the_last_speed():
    images = steady_drive()[0]
    frozen = motions(images[:5] + [images[4]] * 10)[5:]
    assert "frozen" in frozen[0].problem
    assert all(not motion.valid or motion.speed == 0 for motion in frozen)


def test_a_mirrored_picture_turns_the_other_way():
    images, yaw_rates = steady_drive()
    assert abs(yaw_rates[-1]) > 0.05
    assert motions([image[:, ::-1] for image in images])[-1].yaw_rate == pytest.approx(
        -yaw_rates[-1], abs=0.01
    )


def test_a_blind_spell_is_bridged_briefly_then_reported_and_survived():
    images = steady_drive()[0]
    glare = np.random.default_rng(0).integers(200, 256, (6, *images[0].shape), np.uint8)
    found = motions([*images[:3], *glare, *images[3:]])
    assert found[4].valid and found[4].speed_stddev > found[3].speed_stddev > found[2].speed_stddev
    assert all(not motion.valid and motion.problem for motion in found[6:10])
    assert found[-3].speed == pytest.approx(15, rel=0.03)


def test_plain_lines_alone_give_no_speed():
    """They look the same at any speed."""
    lines = [
        replace(surface, material=Material(surface.material.color, 0, 0))
        for surface in scenario().world.surfaces[:1]
    ]
    world, renderer = World(Material((60, 120, 60), 0, 0), lines), Renderer(CAMERA)
    images = [renderer.render(world, scenario().route.pose_at(START_M + step)) for step in range(8)]
    assert not any(motion.valid for motion in motions(images))


@pytest.mark.parametrize("size", [(1, 1), (16, 9), (40, 300), (700, 12)])
@pytest.mark.parametrize("pitch_deg", [-60, 0, 90])
def test_any_picture_and_mount_give_an_answer(size, pitch_deg):
    images = np.random.default_rng(0).integers(0, 255, (4, size[1], size[0], 3), np.uint8)
    found = motions(images, camera=Camera.from_fov(size, 70, 1.5, pitch_deg))
    assert all(not motion.valid and motion.problem for motion in found)


def test_patches_on_road_users_are_left_out():
    estimator = MotionEstimator()
    for image in steady_drive()[0][:3]:
        assert not estimator.update(Frame(image), CAMERA, 0.1, [(0, 0, *CAMERA.size)]).motion.valid


def test_odometry_is_preferred_and_checks_the_height():
    estimator, too_high = MotionEstimator(), replace(CAMERA, mount=replace(CAMERA.mount, height=2.1))
    for image in drive([8] * 23, 20)[0]:
        movement = estimator.update(Frame(image, odometry=Odometry(8.0, 0.1)), too_high, 0.05)
    assert (movement.motion.source, movement.motion.speed, movement.motion.yaw_rate) == ("odometry", 8, 0.1)
    assert movement.pitch_change is not None and movement.direction_of_travel.pitch is not None
    seen = movement.messages()["visual_odometry"]["twist"]["twist"]["linear"]["x"]
    assert seen == pytest.approx(12, rel=0.03)
    verdict = estimator.diagnostics()["camera height"]
    assert "disagrees" in verdict and float(verdict.split()[-2]) == pytest.approx(1.4, rel=0.03)


def test_visual_odometry_adds_up_to_the_path_driven():
    first, *_, earlier, last = (movement.messages() for movement in movements(steady_drive()[0]))
    assert "visual_odometry" not in first
    start, end = (scenario().route.pose_at(START_M + gone) for gone in (1.5, 18))
    pose = last["visual_odometry"]["pose"]
    position = pose["pose"]["position"]
    assert (position["x"], position["y"]) == pytest.approx(start.to_vehicle(np.array(end[:2])), abs=0.25)
    assert 2 * math.asin(pose["pose"]["orientation"]["z"]) == pytest.approx(end.yaw - start.yaw, abs=0.01)
    assert np.linalg.eigvalsh(np.reshape(pose["covariance"], (6, 6))).min() > 0
    assert pose["covariance"][0] > earlier["visual_odometry"]["pose"]["covariance"][0]


def real_drive(folder, start=0):
    camera, video, estimator = (
        Camera(*load_camera(folder / "camera.yaml")),
        cv2.VideoCapture(str(folder / "drive.mp4")),
        MotionEstimator(),
    )
    for index, line in enumerate((folder / "truth.jsonl").read_text().splitlines()):
        image = video.read()[1]
        if index >= start:
            yield estimator.update(Frame(image), camera, KITTI_PERIOD_S).motion, json.loads(line)


@pytest.mark.parametrize(
    ("name", "yaw_rate_limit"), [("avenue", 0.008), ("town", 0.008), ("ramp", 0.008), ("unmarked", 0.025)]
)
def test_real_drives(shared_data, name, yaw_rate_limit):
    """In `unmarked`, the truth is constant over the first second, and 2% short in the sharp turn."""
    frames = list(real_drive(shared_data / "drives" / name))
    valid = [(motion, truth) for motion, truth in frames if motion.valid]
    speed_errors = [abs(motion.speed - truth["speed"]) / max(truth["speed"], 3) for motion, truth in valid]
    yaw_rate_errors = [abs(motion.yaw_rate - truth["yaw_rate"]) for motion, truth in valid]
    assert len(valid) >= 0.95 * len(frames)
    assert np.median(speed_errors) < 0.035 and np.percentile(speed_errors, 90) < 0.08
    assert np.percentile(yaw_rate_errors, 95) < yaw_rate_limit


@pytest.mark.parametrize("start", [0, 57])
def test_a_real_queue_reads_zero_once_the_car_stands(shared_data, start):
    found = [motion for motion, _ in real_drive(shared_data / "drives" / "queue", start)]
    assert all(motion.speed > 0.5 for motion in found[3:-32])
    assert {(motion.valid, motion.speed, motion.yaw_rate) for motion in found[-17:]} == {(True, 0, 0)}


@pytest.mark.parametrize(("burst", "pitch_deg"), [("junction", 0), ("two-lines", 0), ("straight", -8)])
def test_a_taxiing_cockpit_gives_no_wild_speed_and_no_standstill(shared_data, burst, pitch_deg):
    images = [
        cv2.imread(str(path)) for path in sorted((shared_data / "taxiway/cockpit" / burst).glob("*.jpg"))
    ]
    found = motions(images, 30, Camera.from_fov((1920, 1080), 90, 1.7, pitch_deg))
    assert len(found) == 9 and all(
        0 < motion.speed < 12 if motion.valid else motion.problem for motion in found
    )

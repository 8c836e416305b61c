import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from painted_ground import AHEAD, COCKPIT, LOOK, bend, frame_of, in_jpeg, line, scene_of, world_of

from lane_core.camera import A380_FIN_CAMERA, Camera
from lane_core.errors import LanewayError
from lane_core.pipeline import Frame
from lane_core.pose import Pose
from lane_sim.airfields.layout import Marking
from lane_sim.rendering.renderer import Renderer
from lane_sim.rendering.world import Material, World
from taxiway_scene.maps.channels import split_channels
from taxiway_scene.maps.paint import find_paint
from taxiway_scene.maps.top_view import TopView
from taxiway_scene.pipeline import TaxiwayPipeline, TaxiwaySettings
from taxiway_scene.scene import TaxiwayScene
from taxiway_scene.tracing import particle_filter

FEET = [(x, y) for x in (70, 100, 130) for y in (15, -15)]
BUSY = world_of(AHEAD, bend(60, 40, 1.2), Marking("holding", line((50, -11), (50, 11))), beacons=FEET)


def as_text(scene):
    return json.dumps(scene.record(), default=np.ndarray.tolist)


def test_the_same_input_gives_the_same_output():
    frame, pipeline = frame_of(BUSY), TaxiwayPipeline()
    first = as_text(pipeline.process(frame))
    pipeline.process(frame_of(BUSY, pose=Pose(5, 1, 0.1), stamp=0.5))
    pipeline.reset()
    assert as_text(pipeline.process(frame)) == first == as_text(TaxiwayPipeline().process(frame))


def test_ids_last_while_the_aircraft_taxis():
    pipeline, renderer, ids, distances = TaxiwayPipeline(), Renderer(A380_FIN_CAMERA, LOOK), [], []
    for step in range(12):
        pose = Pose(2.0 * step, 0.05 * step, 0.004 * step)
        scene = pipeline.process(Frame(renderer.render(BUSY, pose, step), step / 5, camera=A380_FIN_CAMERA))
        feet = {b.id: tuple(np.round(pose.to_world(b.ground_point) / (10, 15))) for b in scene.beacons}
        (bar,) = scene.holding_positions
        ids.append((scene.followed_line, {found.id for found in scene.lines}, bar.id, feet))
        distances.append(bar.distance)
    assert all(later == ids[0] for later in ids) and len(ids[0][1]) == 2 and len(ids[0][3]) == len(FEET)
    assert distances == pytest.approx(50 - 2.0 * np.arange(12), abs=0.6)


def test_the_state_outlasts_a_propeller_blade_but_not_a_covered_camera():
    pipeline, frame = TaxiwayPipeline(), frame_of(world_of(AHEAD, line((0, -3), (90, -3))), COCKPIT)
    propeller, dark = frame.image.copy(), np.zeros_like(frame.image)
    propeller[:, 400:560] = 35
    seen = pipeline.process(frame)
    held = pipeline.process(replace(frame, image=propeller, stamp=0.03)).state
    less_sure = {name: value for name, value in vars(held).items() if name.endswith("stddev")}
    assert held == replace(seen.state, age=0.03, **less_sure)
    assert held.lateral_offset_stddev > seen.state.lateral_offset_stddev
    assert pipeline.process(replace(frame, stamp=0.07)).followed_line == seen.followed_line
    assert not pipeline.process(replace(frame, image=dark, stamp=0.27)).state.valid


def test_paint_that_fades_is_still_found_where_the_map_expects_it():
    fresh = frame_of(world_of(AHEAD), COCKPIT).image
    faded = Frame(cv2.addWeighted(fresh, 0.045, np.full_like(fresh, 100), 0.955, 0), 0.1, camera=COCKPIT)
    assert not TaxiwayPipeline().process(faded).lines
    pipeline = TaxiwayPipeline()
    pipeline.process(Frame(fresh, camera=COCKPIT))
    assert pipeline.process(faded).lines


def test_a_taxi_gives_its_motion_and_path():
    pipeline, renderer = TaxiwayPipeline(), Renderer(COCKPIT, LOOK)
    for step in range(5):
        image = renderer.render(BUSY, Pose(0.6 * step, 0.5, 0), step)
        scene = pipeline.process(Frame(image, step / 10, camera=COCKPIT))
    motion, messages = scene.record()["motion"], scene.messages()
    assert motion["valid"] and motion["source"] == "camera" and motion["speed"] == pytest.approx(6, rel=0.05)
    assert set(messages) == set(pipeline.topics)
    nearest, *_, farthest = (pose["pose"]["position"] for pose in messages["lane_path"]["poses"])
    assert nearest["x"] < farthest["x"] and nearest["y"] == pytest.approx(-0.5, abs=0.05)
    dark = pipeline.process(Frame(np.zeros_like(image), 1.0, camera=COCKPIT))
    assert dark.state.problem and dark.motion.problem and not dark.messages()["lane_path"]["poses"]


def test_the_mount_calibrates_itself_while_taxiing():
    true = Camera.from_fov((480, 270), fov_deg=80, height=1.2, pitch_deg=10)
    given = replace(true, mount=replace(true.mount, pitch=math.radians(12), yaw=math.radians(-2)))
    pipeline, renderer, world = TaxiwayPipeline(), Renderer(true, LOOK), world_of(AHEAD)
    for step in range(55):
        image = renderer.render(world, Pose(0.5 * step, 0.3, 0), step)
        scene = pipeline.process(Frame(image, step / 10, camera=given))
    calibration = scene.messages()["lane_calibration"]
    assert calibration["status"] == "calibrated"
    assert np.degrees([calibration["pitch"], calibration["yaw"]]) == pytest.approx((10, 0), abs=0.4)
    assert scene.state.valid and abs(math.degrees(scene.state.heading_error)) < 0.5


@pytest.mark.parametrize("error_deg", [-8, 8])
def test_a_pitch_that_is_far_wrong_gives_no_state_and_says_why(error_deg):
    frame = frame_of(world_of(AHEAD, width=60), COCKPIT, Pose(0, 0.8, 0))
    state = TaxiwayPipeline().process(replace(frame, camera=COCKPIT.pitched(math.radians(error_deg)))).state
    assert not state.valid and "pitch" in state.problem


def test_a_dashed_edge_marking_is_no_guidance_line_in_jpeg():
    frame = frame_of(world_of(AHEAD, Marking("broken_edge", line((14, -9), (50, -9))), width=70))
    scene = TaxiwayPipeline().process(replace(frame, image=in_jpeg(frame.image)))
    assert len(scene.lines) == 1 and any(edge.color == "yellow" for edge in scene.edges)


def test_a_line_too_far_aside_is_reported_but_not_followed():
    scene = scene_of(world_of(AHEAD), pose=Pose(0, 9, 0))
    assert len(scene.lines) == 1 and not scene.state.valid and scene.followed_line == 0


def test_what_the_mask_covers_is_ignored(tmp_path):
    mask = np.full((54, 96), 255, np.uint8)
    mask[:, 52:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    frame = frame_of(world_of(AHEAD, line((0, -3), (25, -3))), COCKPIT)
    assert len(TaxiwayPipeline().process(frame).lines) == 2
    assert len(TaxiwayPipeline(TaxiwaySettings(mask=str(tmp_path / "mask.png"))).process(frame).lines) == 1


@pytest.mark.parametrize("camera", [A380_FIN_CAMERA, COCKPIT])
@pytest.mark.parametrize("color", [(60, 120, 75), (85, 155, 175), (100, 100, 100), (30, 200, 240), (0, 0, 0)])
def test_bare_ground_of_any_colour_gives_an_empty_scene(camera, color):
    assert scene_of(World(Material(color, 0.12, 0.12), []), camera) == TaxiwayScene()


def test_noise_gives_an_empty_scene():
    noise = np.random.default_rng(0).integers(0, 256, (960, 1280, 3), dtype=np.uint8)
    assert TaxiwayPipeline().process(Frame(noise, camera=A380_FIN_CAMERA)) == TaxiwayScene()


def test_a_frame_full_of_lines_takes_a_bounded_number_of_steps():
    image = np.full((960, 1280, 3), 90, np.uint8)
    image[:, ::14] = image[::14] = (30, 200, 240)
    view = TopView(A380_FIN_CAMERA)
    marks = find_paint(split_channels(view.strip(image), view), view, "yellow")
    walked = len(particle_filter.walk(marks, view, 32, record=True).particles) / 32
    assert 1000 < walked <= particle_filter.MOST_STEPS + 1
    assert len(TaxiwayPipeline().process(Frame(image, camera=A380_FIN_CAMERA)).lines) <= 100


@settings(max_examples=30)
@given(
    size=st.tuples(st.integers(1, 320), st.integers(1, 240)),
    fov=st.floats(5, 170),
    height=st.floats(0.05, 300),
    pitch=st.floats(-30, 90),
    seed=st.integers(0, 99),
)
def test_scribbles_before_any_camera_give_finite_results_or_a_clear_error(size, fov, height, pitch, seed):
    rng = np.random.default_rng(seed)
    image = np.full((size[1], size[0], 3), 100, np.uint8)
    for color in [(30, 200, 240), (250, 250, 250), (60, 120, 75), (240, 80, 30)] * 3:
        start, end = (rng.random((2, 2)) * size).astype(int).tolist()
        cv2.line(image, start, end, color, int(rng.integers(1, 9)))
    try:
        scene = TaxiwayPipeline().process(Frame(image, camera=Camera.from_fov(size, fov, height, pitch)))
    except LanewayError as error:
        assert "sees no ground" in str(error)
    else:
        json.dumps(scene.record(), default=np.ndarray.tolist, allow_nan=False)


def test_an_unknown_branch_is_refused():
    pipeline = TaxiwayPipeline()
    with pytest.raises(LanewayError, match="left, straight, right"):
        pipeline.branch = "port"
    assert pipeline.branch == "straight"


def test_a_missing_camera_says_what_to_set():
    with pytest.raises(LanewayError, match="--fov, --height and --pitch"):
        TaxiwayPipeline().process(Frame(np.zeros((480, 640, 3), np.uint8)))


def test_markers_and_the_overlay_show_every_kind_of_thing():
    frame = frame_of(BUSY)
    scene, drawn = TaxiwayPipeline().process(frame), frame.image.copy()
    kinds = {"lines", "edges", "beacons", "holding_positions", "holding_distances"}
    assert {marker.namespace for marker in scene.markers()} == kinds
    scene.draw(drawn)
    column, row = np.round(A380_FIN_CAMERA.to_image([[30, 0]])[0]).astype(int)
    assert drawn[row, column, 1] > 200 > drawn[row, column, 2]

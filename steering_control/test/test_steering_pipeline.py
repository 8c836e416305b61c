import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera import Camera
from lane_core.camera_settings import CameraSettings
from lane_core.errors import LanewayError
from lane_core.pipeline import Frame
from steering_control.logs.reader import read_log
from steering_control.overlay import SteeringWheel, predicted_path
from steering_control.pipeline import SteeringModel, SteeringPipeline, SteeringSettings
from steering_control.scores import agreement, score_log
from steering_control.view import HEIGHT, WIDTH, View

DASH_CAMERA = Camera.from_fov((1280, 720), 100, 1.9, pitch_deg=11)


def road(camera, offset):
    """Two lines on a plain road, seen from `offset` metres left of the middle."""
    image = np.full((*camera.size[::-1], 3), 90, np.uint8)
    for side in (1.8 - offset, -1.8 - offset):
        corners = camera.to_image(
            np.array([(3, side - 0.08), (3, side + 0.08), (200, side + 0.08), (200, side - 0.08)])
        )
        cv2.fillPoly(image, [np.round(corners * 16).astype(np.int32)], (230, 230, 230), cv2.LINE_AA, 4)
    return image


@pytest.fixture(scope="module")
def sim():
    return SteeringModel("sim")


@pytest.mark.parametrize("offset", [-0.6, 0.0, 0.6])
def test_the_sim_model_steers_back_to_the_middle_through_any_known_camera(sim, offset):
    own = sim.view.camera.resized(640, 360)
    pure_pursuit = -2 * 2.7 * offset / 12**2
    for image, camera in ((road(own, offset), None), (road(DASH_CAMERA, offset), DASH_CAMERA)):
        angle, speed = sim.predict(image, camera)
        assert angle == pytest.approx(pure_pursuit, abs=0.008)
        assert speed == pytest.approx(12, abs=1.5)


def test_the_udacity_model_follows_a_driver_it_never_saw(shared_data):
    for track in ("lake", "jungle"):
        scores = score_log(SteeringPipeline(), read_log(shared_data / "steering" / track), CameraSettings())
        assert scores.correlation > 0.5


@pytest.mark.parametrize(
    ("size", "known", "name"),
    [
        ((320, 160), False, "udacity"),
        ((320, 160), True, "udacity"),
        ((640, 320), False, "udacity"),
        ((640, 320), True, "road"),
        ((640, 360), False, "sim"),
    ],
)
def test_the_default_model_suits_the_frames_and_is_named(size, known, name, caplog):
    frame = Frame(np.zeros((*size[::-1], 3), np.uint8), camera=DASH_CAMERA.resized(*size) if known else None)
    assert SteeringPipeline().process(frame).record()["model"] == name
    assert f"'{name}'" in caplog.text


def test_the_default_model_is_kept_within_a_stream():
    pipeline, image = SteeringPipeline(), np.zeros((320, 640, 3), np.uint8)
    camera = DASH_CAMERA.resized(640, 320)
    frames = [Frame(image, 0.0, camera=camera), Frame(image, 0.1), Frame(image, 0.2, still=True)]
    assert [pipeline.process(frame).model.name for frame in frames] == ["road", "road", "udacity"]


def page(size, scale):
    image, rng = np.full((*size[::-1], 3), 245, np.uint8), np.random.default_rng(0)
    for row in range(10, size[1], round(36 * scale)):
        cv2.putText(
            image, "".join(rng.choice(list("the quick brown fox "), 150)), (5, row), 0, scale, (0, 0, 0)
        )
    return image


@pytest.mark.parametrize(("size", "scale"), [((320, 160), 0.4), ((640, 360), 0.6), ((1280, 720), 2.0)])
def test_a_page_of_text_is_refused(size, scale):
    result = SteeringPipeline().process(Frame(page(size, scale)))
    assert result.record()["valid"] is False
    assert "no road" in result.messages()["steering/prediction"]["reason"]
    assert not result.markers()
    assert SteeringPipeline(SteeringSettings(check_road=False)).process(result.frame).valid


def test_roads_are_recognised_and_most_other_pictures_are_not():
    pipeline, rng = SteeringPipeline(), np.random.default_rng(1)
    for offset in (-0.8, 0.0, 0.8):
        assert pipeline.process(Frame(road(DASH_CAMERA, offset), camera=DASH_CAMERA, still=True)).valid
    patches = [cv2.resize(rng.integers(0, 256, (9, 16, 3), np.uint8), (640, 360)) for _ in range(20)]
    assert sum(pipeline.process(Frame(image, still=True)).valid for image in patches) <= 4


@pytest.mark.parametrize("offset", [-0.7, 0.0, 0.7])
def test_the_road_model_steers_back_as_the_follower_would(offset):
    result = SteeringPipeline().process(Frame(road(DASH_CAMERA, offset), camera=DASH_CAMERA))
    assert result.model.name == "road" and "Non-commercial" in result.model.file.info.terms
    assert result.curvature == pytest.approx(-offset / 11.7**2, abs=0.0025)


def test_the_road_model_refuses_other_pictures_after_a_moments_doubt():
    lines, size = road(DASH_CAMERA, 0.0), DASH_CAMERA.size
    for other in (page(size, 1.5), np.full_like(lines, 120), lines[::-1].copy()):
        pipeline, images = SteeringPipeline(), [other, lines, other, other, lines]
        frames = [Frame(image, index / 10, camera=DASH_CAMERA) for index, image in enumerate(images)]
        assert [pipeline.process(frame).valid for frame in frames] == [False, True, True, False, True]


def test_an_unknown_model_is_refused_at_once():
    with pytest.raises(LanewayError, match="sim, udacity"):
        SteeringPipeline(SteeringSettings(model="lake"))


def test_an_image_of_the_wrong_kind_is_refused(sim):
    with pytest.raises(LanewayError, match="8-bit BGR"):
        sim.predict(np.zeros((360, 640, 3), np.float32))


@given(st.integers(1, 900), st.integers(1, 500))
def test_a_frame_of_any_size_gives_the_input_size(width, height):
    assert View(0.4, 0.8).cut(np.zeros((height, width, 3), np.uint8)).shape == (HEIGHT, WIDTH, 3)


@pytest.mark.parametrize("known", [False, True])
def test_saliency_lies_on_the_lines(sim, known):
    camera = DASH_CAMERA if known else sim.view.camera.resized(640, 360)
    image = road(camera, 0.3)
    saliency = sim.saliency(Frame(image, camera=camera if known else None))
    paint, seen = image[..., 0] > 200, saliency > 0
    assert saliency[paint & seen].mean() > 3 * saliency[~paint & seen].mean()


def test_the_overlay_bends_the_way_of_the_command():
    frame = Frame(road(DASH_CAMERA, -0.8), camera=DASH_CAMERA)
    result, image = SteeringPipeline().process(frame), frame.image.copy()
    result.draw(image)
    row = round(DASH_CAMERA.to_image(np.array([(18.0, 0.0)]))[0, 1])
    assert np.flatnonzero((image[row] != frame.image[row]).any(axis=1)).mean() < 630
    assert result.markers()[0].points[-1, 1] > 1


def test_the_path_is_the_bicycles_circle():
    radius = 2.7 / math.tan(0.1)
    assert np.linalg.norm(predicted_path(1 / radius) - (0, radius), axis=1) == pytest.approx(radius)
    assert not predicted_path(0.0)[:, 1].any()


def test_the_displayed_wheel_eases_in_without_overshoot():
    wheel = SteeringWheel()
    turns = [wheel.turn_toward(angle) for angle in [0.0] + [0.1] * 30]
    assert 0 < turns[1] < turns[-1] == max(turns) == pytest.approx(1.48)


def test_scores_forgive_key_presses_and_show_what_straight_would_cost():
    bend = np.sin(np.arange(900) / 50)
    pulses = np.where(np.arange(900) % 3 == 0, 3 * bend, 0)
    assert agreement(bend, pulses).correlation > 0.99
    straight = agreement(np.zeros(900), pulses)
    assert math.isnan(straight.correlation) and straight.rmse == straight.straight_rmse

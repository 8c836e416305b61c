from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_lanes import BLANK, CAMERA, FPS, LINES, ScriptedPipeline, at_offsets, detections, play

from lane_core.pipeline import Frame
from lane_perception.decoding import Detection


def ids(result):
    return [lane.id for lane in result.lanes]


def positions(result):
    return [lane.position for lane in result.lanes]


def test_a_still_gives_its_detections_unchanged_and_in_order_without_a_camera():
    found = detections(LINES)
    (result,) = play([found[::-1]], camera=None)
    assert positions(result) == [2, 1, -1, -2]
    for lane, detection in zip(result.lanes, found, strict=True):
        np.testing.assert_array_equal(lane.image_points, detection.points)
        assert lane.ground_points.shape == (0, 2) and not lane.predicted
    assert not result.state.valid and result.calibration.status == "off"


def test_sides_do_not_depend_on_where_the_camera_points():
    turned = replace(CAMERA, mount=replace(CAMERA.mount, yaw=0.3))
    (result,) = play([detections([0.4, -3.2], turned)], camera=None)
    assert positions(result) == [1, -1]


def test_sides_are_those_of_the_vehicle_and_not_of_an_off_centre_camera():
    aside = replace(CAMERA, mount=replace(CAMERA.mount, y=0.8))
    (result,) = play([detections([0.4, -3.2], aside)], camera=aside)
    assert positions(result) == [1, -1]


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_lane_change_keeps_ids_and_renumbers_positions_once(fps):
    offsets = 1.8 * (1 - np.cos(np.linspace(0, np.pi, 3 * fps)))
    results = play(at_offsets(offsets), fps=fps)
    assert all(ids(result) == [1, 2, 3, 4] for result in results)
    second = [positions(result)[1] for result in results]
    assert second == sorted(second, reverse=True)
    assert positions(results[-1]) == [1, -1, -2, -3]


def test_jitter_shrinks_and_a_steady_drift_is_followed_without_lag():
    rng, offsets = np.random.default_rng(0), np.linspace(-1, 1, 4 * FPS)
    exact, noise = at_offsets(offsets), rng.normal(0, 3, (len(offsets), len(LINES)))
    script = [
        [Detection(found.points + np.array([error, 0]), 0.9) for found, error in zip(*frame, strict=True)]
        for frame in zip(exact, noise, strict=True)
    ]
    results = play(script)
    errors = [r.at(1).image_points[0, 0] - e[1].points[0, 0] for r, e in zip(results, exact, strict=True)][
        FPS:
    ]
    assert np.std(errors) < 0.7 * 3
    assert abs(np.mean(errors)) < 1  # The line moves by about 2.5 pixels a frame.


def test_a_gap_is_bridged_with_the_motion_of_the_other_lines():
    offsets = np.linspace(0, 1, 2 * FPS)
    script = at_offsets(offsets)
    for found in script[40:52]:
        del found[1]
    results = play(script, calibrate=False)
    assert [result.at(1).predicted for result in results[39:53]] == [False, *[True] * 12, False]
    assert all(ids(result) == [1, 2, 3, 4] for result in results)
    assert results[51].at(1).ground_points[0, 1] == pytest.approx(1.8 - offsets[51], abs=0.04)


def test_lanes_end_after_the_longest_gap_and_return_with_new_ids():
    results = play([*at_offsets([0] * 30), *[[]] * 20, detections(LINES)], speed=10, max_gap=0.5)
    assert len(results[43].lanes) == 4 and results[43].state.valid
    assert not results[46].lanes and not results[46].state.valid
    assert ids(results[-1]) == [5, 6, 7, 8]


def test_a_false_line_in_one_frame_is_never_reported_but_a_lasting_one_is():
    extra = detections([*LINES, 0.3])
    results = play([*at_offsets([0] * 5), extra, *at_offsets([0] * 5), *[extra] * 4])
    assert [len(result.lanes) for result in results] == [4] * 13 + [5] * 2


def test_the_branches_of_a_fork_keep_their_order_and_ids():
    left, stem = detections([1.8, -1.8])
    parting = np.clip(260 - stem.points[:, 1], 0, None)
    branch = Detection(stem.points + np.column_stack([parting, 0 * parting]), 0.9)
    for result in play([[branch, left, stem], [stem, branch, left]] * 5):
        assert ids(result) == [1, 2, 3]
        assert result.at(-2).image_points[-1, 0] > result.at(-1).image_points[-1, 0] + 20


@pytest.mark.parametrize(("stamp", "size"), [(-1.0, 360), (60.0, 360), (0.1, 300)])
def test_a_break_in_the_stream_leaves_no_stale_lanes(stamp, size):
    pipeline = ScriptedPipeline()
    pipeline.update(Frame(BLANK, 0.0), detections(LINES))
    assert not pipeline.update(Frame(BLANK[:size], stamp), []).lanes


def test_frames_without_stamps_are_still_tracked_and_their_lanes_expire():
    results = play([*at_offsets([0] * 30), *[[]] * 30], fps=np.inf)
    assert ids(results[29]) == [1, 2, 3, 4] and not results[-1].lanes


@settings(max_examples=60)
@given(st.integers(0, 2**32 - 1), st.sampled_from([0.6, 10, 1000]), st.sampled_from([None, -3, 0, 30]))
def test_any_scribbles_give_finite_ordered_lanes(seed, fps, speed):
    rng = np.random.default_rng(seed)

    def scribble():
        count, (top, bottom) = rng.integers(2, 40), np.sort(rng.uniform(0, 359, 2))
        across = rng.uniform(0, 639) + np.cumsum(rng.normal(0, rng.uniform(0, 30), count))
        return Detection(np.column_stack([across.clip(0, 639), np.linspace(bottom, top, count)]), 0.5)

    stock = [scribble() for _ in range(8)]
    for result in play(
        [[line for line in stock if rng.random() < 0.6] for _ in range(10)], fps=fps, speed=speed
    ):
        assert len(set(ids(result))) == len(result.lanes)
        assert positions(result) == sorted(set(positions(result)) - {0}, reverse=True)
        assert np.isfinite(astuple(result.state)[:-1]).all()
        assert all(np.isfinite([*lane.image_points, *lane.ground_points]).all() for lane in result.lanes)
        result.draw(BLANK.copy())


def test_ids_survive_a_bumpy_road_at_a_low_frame_rate():
    pitches = CAMERA.mount.pitch + np.radians(1.0) * np.sin(np.arange(40) * 0.9)
    script = [
        detections([*LINES, -9], replace(CAMERA, mount=replace(CAMERA.mount, pitch=p))) for p in pitches
    ]
    assert all(ids(result) == [1, 2, 3, 4, 5] for result in play(script, fps=10))


def test_a_track_does_not_slide_onto_the_next_line_out():
    near, far = detections([5.4, 1.8, -1.8]), detections([9.0, 1.8, -1.8])
    results = play([*[near] * 10, *[far] * 4, *[near] * 10])
    assert results[-1].at(2).id == results[0].at(2).id

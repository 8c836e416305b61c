"""The whole pipeline with the shipped model, through the Python API."""

import numpy as np
import pytest

from lane_core.errors import LanewayError
from lane_core.images import compress
from lane_perception import Camera, Frame, LanePipeline, find_lanes
from lane_sim.roads.drives import road_drive

CAMERA = Camera.from_fov((640, 360), fov_deg=80, height=1.4, pitch_deg=4)


def test_the_ego_boundaries_of_a_real_clip_keep_their_ids_and_markings(shared_data):
    results = [result for _, result in find_lanes(shared_data / "lanes" / "highway.mp4")]
    for position, marking in (1, "dashed"), (-1, "solid"):
        lanes = [result.at(position) for result in results]
        assert {(lane.id, lane.marking, lane.color) for lane in lanes} == {(lanes[0].id, marking, "white")}


def test_a_rendered_drift_is_measured_warned_of_and_drawn():
    pipeline = LanePipeline()
    frames = list(road_drive(CAMERA, 0, seconds=7, fps=10, manoeuvre="drift").frames())
    results = [pipeline.process(Frame(frame.image, frame.stamp, camera=CAMERA)) for frame in frames]
    errors = [r.state.lateral_offset - s.state.lateral_offset for r, s in zip(results, frames, strict=True)]
    assert all(result.state.valid for result in results) and np.percentile(np.abs(errors), 95) < 0.15
    warnings = {result.state.departure_warning for result in results} - {0}
    assert warnings == {np.sign(frames[-1].state.lateral_offset)}
    assert (
        {"lanes", "lane_state", "lane_path", "motion", "objects"}
        <= set(results[-1].messages())
        <= set(pipeline.topics)
    )
    boundaries = [marker for marker in results[-1].markers() if marker.namespace == "boundaries"]
    assert len(boundaries) == len(results[-1].lanes)
    overlay = frames[-1].image.copy()
    results[-1].draw(overlay)
    assert (overlay != frames[-1].image).mean() > 0.05
    assert pipeline.diagnostics()["lane state"] == "valid"


def test_the_indicator_silences_the_warning_to_its_side():
    pipeline = LanePipeline()
    frames = list(road_drive(CAMERA, 0, seconds=6, fps=10, manoeuvre="drift").frames())
    side = int(np.sign(frames[-1].state.lateral_offset))
    for frame in frames[:-1]:
        result = pipeline.process(Frame(frame.image, frame.stamp, camera=CAMERA, indicator=side))
        assert not result.state.departure_warning
    last = Frame(frames[-1].image, frames[-1].stamp, camera=CAMERA, indicator=-side)
    assert pipeline.process(last).state.departure_warning == side


def test_a_tar_seam_and_a_tight_bend_on_real_roads_are_not_warned_of(shared_data):
    for name in ("unmarked", "ramp"):
        drive = shared_data / "drives" / name
        results = [result for _, result in find_lanes(drive / "drive.mp4", file=drive / "camera.yaml")]
        assert any(result.state.valid for result in results)
        assert not any(result.state.departure_warning for result in results)


def test_a_folder_holds_unrelated_stills_and_a_damaged_one_is_reported_last(tmp_path):
    (tmp_path / "1.png").write_bytes(compress(next(road_drive(CAMERA, 0, 1).frames()).image, ".png"))
    (tmp_path / "2.png").write_bytes(b"damaged")
    (tmp_path / "3.png").write_bytes(compress(np.zeros((360, 640, 3), np.uint8), ".png"))
    frames = find_lanes(tmp_path, fov=80, height=1.4, pitch=4)
    (_, road), (_, black) = next(frames), next(frames)
    assert road.state.valid and not black.lanes
    with pytest.raises(LanewayError, match=r"2\.png"):
        next(frames)


def test_working_ahead_changes_no_result_and_loses_none_when_the_input_fails():
    camera = Camera.from_fov((320, 180), fov_deg=70, height=1.4)
    frames = [
        Frame(shown.image, shown.stamp, camera=camera)
        for shown in road_drive(camera, 3, seconds=0.8, fps=10).frames()
    ]

    def failing_input():
        yield from frames
        raise LanewayError("the rest is damaged")

    pipeline, ahead = LanePipeline(), []
    in_turn = [pipeline.process(frame).record() for frame in frames]
    pipeline.reset()
    with pytest.raises(LanewayError, match="damaged"):
        for frame in pipeline.prefetch(failing_input()):
            ahead.append(pipeline.process(frame).record())
    assert in_turn[-1]["lanes"]
    np.testing.assert_equal(ahead, in_turn)

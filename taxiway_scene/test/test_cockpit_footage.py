"""Real frames from a light aircraft. The points and regions below are model-labelled."""

from functools import cache, lru_cache

import cv2
import numpy as np
import pytest

from lane_core.camera import Camera
from lane_core.pipeline import Frame
from lane_core.polylines import resample
from taxiway_scene.pipeline import TaxiwayPipeline
from taxiway_scene.tracing.traces import locate

COWLING_SEEN_HIGH = [(600, 815), (700, 795), (900, 790), (1250, 835), (1370, 890), (1370, 1080), (600, 1080)]
COWLING_SEEN_LOW = [(250, 880), (600, 775), (1020, 770), (1300, 1000), (1300, 1080), (0, 1080)]
PILLAR = [(0, 0), (40, 0), (600, 860), (620, 920), (420, 960), (0, 720)]
# Pitch, a pixel on each main yellow line, and regions of aircraft or grass.
BURSTS = {
    "straight": (-8, [(897, 755)], [PILLAR, COWLING_SEEN_HIGH, [(1150, 695), (1900, 690), (1900, 825)]]),
    "turn": (-8, [(1000, 757), (1850, 835)], [PILLAR, COWLING_SEEN_HIGH]),
    "fork": (
        -8,
        [(862, 745), (1640, 800)],
        [PILLAR, COWLING_SEEN_HIGH, [(700, 670), (1800, 655), (1100, 700)]],
    ),
    "junction": (0, [(874, 700), (880, 600)], [COWLING_SEEN_LOW, [(0, 520), (700, 520), (0, 555)]]),
    "two-lines": (
        0,
        [(866, 690), (1150, 730)],
        [COWLING_SEEN_LOW, [(0, 540), (800, 540), (500, 575), (0, 575)]],
    ),
}
PITCHES = {"enhanced": -8} | {burst: pitch for burst, (pitch, _, _) in BURSTS.items()}


@lru_cache(maxsize=1)
def images_of(shared_data, burst):
    return [cv2.imread(str(path)) for path in sorted((shared_data / "taxiway" / "cockpit" / burst).iterdir())]


@cache
def scenes_of(shared_data, burst, pitch_error):
    camera, pipeline = Camera.from_fov((1920, 1080), 90, 1.7, PITCHES[burst] + pitch_error), TaxiwayPipeline()
    images = images_of(shared_data, burst)
    return [pipeline.process(Frame(image, index / 30, camera=camera)) for index, image in enumerate(images)]


@pytest.mark.parametrize("burst", BURSTS)
def test_the_yellow_lines_are_followed_and_nothing_is_drawn_on_the_aircraft_or_grass(shared_data, burst):
    _, on_lines, regions = BURSTS[burst]
    forbidden = np.zeros((1080, 1920), np.uint8)
    for region in regions:
        cv2.fillPoly(forbidden, [np.array(region)], 1)
    # What comes out from behind the pillar begins on its outline, to within rounding.
    forbidden = cv2.erode(forbidden, np.ones((5, 5), np.uint8))
    passes, valid = np.zeros(len(on_lines)), 0
    for image, scene in zip(images_of(shared_data, burst), scenes_of(shared_data, burst, 0), strict=True):
        yellow = [found.image_points for found in scene.lines if found.color == "yellow"]
        passes += np.min([locate(np.array(on_lines, float), points)[0] for points in yellow], axis=0) < 20
        valid += scene.state.valid
        assert not scene.beacons and not scene.holding_positions
        for found in scene.lines + scene.edges:
            columns, rows = resample(found.image_points, 2).clip(0, (1919, 1079)).astype(int).T
            assert not forbidden[rows, columns].any()
            # The propeller is the one thing that is dark and not warm.
            blue, _, red = image[rows, columns].T.astype(int)
            assert np.count_nonzero((red < 95) & (blue > red + 2)) < 12
    assert passes.min() >= 7 and valid >= 8, "the propeller hides a line in at most two of the nine frames"


@pytest.mark.parametrize("pitch_error", [0, -2, 2])
@pytest.mark.parametrize("burst", PITCHES)
def test_the_followed_line_keeps_its_id_and_its_offset_never_jumps(shared_data, burst, pitch_error):
    valid = [scene for scene in scenes_of(shared_data, burst, pitch_error) if scene.state.valid]
    assert len(valid) >= (2 if pitch_error else 8) and len({scene.followed_line for scene in valid}) == 1
    assert np.abs(np.diff([scene.state.lateral_offset for scene in valid])).max() <= 0.1
    assert all(scene.state.heading_error != 0 for scene in valid)
    assert not any(edge.color == "yellow" for scene in valid for edge in scene.edges if not pitch_error)


@pytest.mark.parametrize("burst", PITCHES)
def test_with_the_pitch_far_wrong_nothing_is_followed_nor_found_on_the_pillar(shared_data, burst):
    for scene in scenes_of(shared_data, burst, pitch_error=8):
        assert not scene.state.valid and scene.state.problem
        for found in scene.lines if PITCHES[burst] else []:
            assert cv2.pointPolygonTest(np.array(PILLAR), found.image_points.mean(axis=0).tolist(), False) < 0

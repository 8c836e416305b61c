import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_perception.decoding import decode

ROWS = (np.arange(72) + 0.5) / 72
SIZE = (1280, 720)
STRAIGHT = 0.5 - 0.5 * (ROWS - 0.5)


def candidates(*lanes):
    x = np.array(lanes)
    extent = (ROWS > 0.5) & (x > 0) & (x < 1)
    return {
        "start": np.ones(len(x)),
        "quality": np.linspace(0.9, 0.8, len(x)),
        "x": x,
        "extent": extent * 1.0,
    }


def test_a_lane_runs_from_the_frames_edge_into_the_distance():
    [lane] = decode(candidates(STRAIGHT), SIZE, 0.5)
    assert lane.points[0] == pytest.approx((320, 719), abs=1)
    assert lane.points[-1] == pytest.approx((635, 364.5), abs=1)


def test_a_duplicate_goes_and_a_fork_stays():
    branch = STRAIGHT + np.maximum(0.62 - ROWS, 0) / 2
    assert len(decode(candidates(STRAIGHT, STRAIGHT + 0.005), SIZE, 0.5)) == 1
    assert len(decode(candidates(STRAIGHT, branch), SIZE, 0.5)) == 2


def test_a_jump_to_another_lane_is_cut_off():
    [lane] = decode(candidates(STRAIGHT + 0.1 * (ROWS < 0.6)), SIZE, 0.5)
    assert lane.points[-1, 1] > 0.6 * 720


@given(st.integers(0, 10_000), st.floats(0, 0.1))
def test_any_output_gives_climbing_lines_inside_the_image(seed, roughness):
    rng = np.random.default_rng(seed)
    outputs = candidates(*(rng.uniform(-0.1, 1.1, (8, 1)) + rng.normal(0, roughness, (8, 72)).cumsum(axis=1)))
    for lane in decode(outputs | {"extent": rng.uniform(0.45, 1, (8, 72))}, SIZE, 0.5):
        assert len(lane.points) >= 2
        assert (np.diff(lane.points[:, 1]) < 0).all()
        assert ((lane.points >= 0) & (lane.points < SIZE)).all()

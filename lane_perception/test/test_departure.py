import numpy as np
import pytest

from lane_core.lane_state import DEPARTURE_LEFT, DEPARTURE_RIGHT, LaneState
from lane_core.motion.estimate import Motion
from lane_perception.lanes.departure import DepartureWarning

FPS, WIDTH, ROOM = 20, 3.6, 0.9


def watch(offsets, valid=True, speed=20.0, sides=(DEPARTURE_LEFT, DEPARTURE_RIGHT), noise=0.0):
    """The heading is the one that makes the offset change so. `noise` is on the offset alone."""
    warning = DepartureWarning(vehicle_width=1.8, warning_time=1.0, least_speed=4.0)
    headings = np.arcsin(np.diff(np.unwrap(offsets, period=WIDTH), prepend=offsets[0]) * FPS / speed)
    states = (
        LaneState(valid, y, turn, width=WIDTH)
        for y, turn in zip(np.add(offsets, noise), headings, strict=True)
    )
    return [warning.update(state, Motion(True, speed), sides.__contains__) for state in states]


def warned(offsets, **options):
    return np.array([state.departure_warning for state in watch(offsets, **options)])


@pytest.mark.parametrize("speed", [0.1, 0.4, 1.0])
@pytest.mark.parametrize("side", [DEPARTURE_LEFT, DEPARTURE_RIGHT])
def test_a_drift_is_warned_of_in_time_and_without_flicker(side, speed):
    offsets = np.concatenate([np.zeros(FPS), np.arange(0, 1.3, speed / FPS)])
    states, warnings = watch(side * offsets), warned(side * offsets)
    first = np.flatnonzero(warnings)[0]
    assert (warnings[first:] == side).all()
    assert 0.4 < (ROOM - offsets[first]) / speed < 1.01
    last = np.flatnonzero(offsets < ROOM - 0.03)[-1]
    assert states[last].time_to_crossing == pytest.approx((ROOM - offsets[last]) / speed)


def test_noisy_weaving_is_not_warned_of():
    times = np.arange(0, 600, 1 / FPS)
    assert not warned(0.35 * np.sin(times), noise=np.random.default_rng(0).normal(0, 0.03, len(times))).any()


def test_a_jump_of_the_detector_is_not_a_drift():
    assert not warned([0.0] * 2 * FPS, noise=[0.0] * FPS + [0.7] * FPS).any()


def test_it_is_silent_without_a_valid_state():
    assert not warned(np.linspace(0, 1.5, 3 * FPS), valid=False).any()


def test_it_is_silent_at_a_crawl_and_on_a_side_that_may_be_crossed():
    drift = np.linspace(0, 1.5, 3 * FPS)
    assert warned(drift, sides=[DEPARTURE_LEFT]).any()
    assert not warned(drift, sides=[DEPARTURE_RIGHT]).any()
    assert not warned(drift, speed=3.0).any()


def test_the_warning_ends_on_the_way_back_and_in_the_new_lane():
    out = np.linspace(0, 1.3, 2 * FPS)
    assert not warned([*out, *out[::-1]])[2 * FPS + FPS * 3 // 4 :].any()
    across = (np.linspace(0, WIDTH, 4 * FPS) + WIDTH / 2) % WIDTH - WIDTH / 2
    assert warned(across)[2 * FPS - 1] == DEPARTURE_LEFT and not warned(across)[2 * FPS :].any()

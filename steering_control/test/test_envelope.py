import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.camera_health import PictureCheck
from steering_control.control.camera_watch import CameraWatch
from steering_control.control.command import COMMAND_PERIOD_S
from steering_control.control.demand import Demand
from steering_control.control.envelope import Envelope, EnvelopeSettings
from steering_control.control.limits import Limits, Restraint, limited

BEND = Demand(0.05, 8.0)
PERIOD = 0.05
ROUNDING = 1e-9


def feed(envelope, start, seconds, demand=BEND, stamp=lambda now: now):
    """Offer a demand every period. Returns the last time and command."""
    for now in start + PERIOD * np.arange(1, round(seconds / PERIOD) + 1):
        envelope.offer(demand, stamp(now), now)
        command = envelope.command(now)
    return now, command


def driving():
    envelope = Envelope()
    now, _ = feed(envelope, 100, 0.1)
    assert envelope.engage(now) == ""
    now, command = feed(envelope, now, 5)
    assert (command.steering_angle, command.speed) == pytest.approx(BEND)
    return envelope, now


def test_commands_no_motion_until_engaged():
    _, command = feed(Envelope(), 100, 5)
    assert (command.engaged, command.speed, command.steering_angle) == (False, 0, 0)


def test_refuses_to_engage_without_good_input():
    envelope = Envelope()
    assert envelope.engage(100) == "no input has arrived"
    now, _ = feed(envelope, 100, 1)
    assert envelope.engage(now + 1) == "the input has stopped"
    now, _ = feed(envelope, now + 1, 1, demand=None)
    assert envelope.engage(now) == "the lane is lost"
    assert not envelope.engaged


FAULTS = {
    "lane is lost": {"demand": None},
    "not a finite number": {"demand": Demand(math.nan, 5)},
    "finite": {"demand": Demand(0, math.inf)},
    "do not advance": {"stamp": lambda now: 105.1 + ROUNDING},
    "ran backward": {"stamp": lambda now: now - 0.3},
    "backward": {"stamp": lambda now: 0.0},
    "behind the clock": {"stamp": lambda now: now + 60},
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_stops_along_the_bend_and_stays_stopped(cause):
    envelope, now = driving()
    now, command = feed(envelope, now, 0.3, **FAULTS[cause])
    assert cause in command.reason
    assert (command.speed, command.steering_angle) == (0, pytest.approx(BEND.steering_angle))
    assert command.acceleration == Limits().braking

    now, command = feed(envelope, now, 2)
    assert (command.engaged, command.speed) == (False, 0)
    assert cause in command.reason
    assert envelope.engage(now) == ""
    assert 0 < feed(envelope, now, 0.5)[1].speed <= 0.5 * Limits().acceleration + ROUNDING


def test_the_default_timeout_stops_within_300_ms():
    envelope, now = driving()
    assert envelope.command(now + 0.15).engaged
    assert envelope.command(now + 0.25 - COMMAND_PERIOD_S).reason == "the input has stopped"


def test_input_that_returns_late_does_not_cover_up_the_gap():
    envelope, now = driving()
    assert not feed(envelope, now + 1, PERIOD)[1].engaged


def test_a_clock_that_jumps_back_stops_the_vehicle():
    envelope, now = driving()
    assert envelope.command(now - 50).reason == "the clock ran backward"
    assert envelope.engage(now - 50)
    assert envelope.engage(feed(envelope, now - 50, 0.2)[0]) == ""


def test_rides_out_one_frame_without_a_lane():
    envelope, now = driving()
    now, _ = feed(envelope, now, PERIOD, demand=None)
    assert feed(envelope, now, 1)[1].speed == BEND.speed


def test_a_camera_fault_bars_engaging_while_it_lasts():
    envelope, now = driving()
    envelope.report_camera("the image is frozen", now, now)
    assert envelope.engage(now) == "the image is frozen"
    envelope.report_camera("", now + 0.01, now)
    assert not envelope.engaged
    assert envelope.engage(now) == ""


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-50, 200), st.floats(0, 1)), max_size=60))
def test_no_demand_breaks_a_limit(demands):
    limits, wheelbase, present = Limits(), EnvelopeSettings().wheelbase, Demand(0, 12)
    for angle, speed, duration in demands:
        previous, present = present, limited(Demand(angle, speed), present, duration, limits, wheelbase)
        assert abs(present.steering_angle) <= limits.steering_angle + ROUNDING
        assert (
            abs(present.steering_angle - previous.steering_angle)
            <= limits.steering_rate * duration + ROUNDING
        )
        assert -ROUNDING <= present.speed <= limits.speed + ROUNDING
        change = present.speed - previous.speed
        assert -limits.braking * duration - ROUNDING <= change <= limits.acceleration * duration + ROUNDING
        cornering = present.speed**2 * math.tan(abs(present.steering_angle)) / wheelbase
        assert cornering <= limits.lateral_acceleration + ROUNDING


def test_a_tight_bend_is_taken_slowly_rather_than_cut():
    present = Demand(0, 15)
    for _ in range(200):
        present = limited(Demand(0.3, 15), present, PERIOD, Limits(), 2.7)
    assert present == pytest.approx((0.3, math.sqrt(3.5 * 2.7 / math.tan(0.3))))


def test_an_input_that_was_heard_once_must_go_on():
    envelope, now = driving()
    envelope.report_camera("", now, now)
    assert feed(envelope, now, 0.15)[1].engaged
    assert feed(envelope, now + 0.15, 0.1)[1].reason == "the camera has stopped"


class Watch:
    """The camera node's side and the steering node's, joined."""

    def __init__(self):
        self._check, self._watch = PictureCheck(), CameraWatch(0.2)

    def fault(self, image, now, speed):
        return self._watch.fault(self._check.health(image), now, speed)


def picture(seed=0, level=255):
    return (
        (np.random.default_rng(seed).random((9, 16, 3)) * level).astype(np.uint8).repeat(40, 0).repeat(40, 1)
    )


@pytest.mark.parametrize("level", [0, 4, 128, 255])
def test_a_blank_image_is_a_fault_even_with_noise_and_a_caption(level):
    image = np.random.default_rng(0).normal(level, 3, (360, 640, 3)).clip(0, 255).astype(np.uint8)
    image[4:14, 4:90] = 255 - level
    assert "blank" in Watch().fault(image, 0, 5)


def test_a_dark_scene_is_not_blank():
    assert Watch().fault(picture(level=25), 0, 5) == ""


def test_a_repeated_image_is_frozen_only_under_way():
    watch = Watch()
    assert not any(watch.fault(picture(), now, 0) for now in np.arange(0, 1, PERIOD))
    assert watch.fault(picture(1), 1.0, 10) == watch.fault(picture(1), 1.1, 10) == ""
    assert watch.fault(picture(1), 1.25, 10) == watch.fault(picture(1), 5, 0) == "the image is frozen"
    assert watch.fault(picture(2), 5.1, 0) == ""


def test_a_frozen_image_does_not_bar_a_standing_vehicle_for_ever():
    watch = Watch()
    faults = [watch.fault(picture(), now, 10 if now < 1 else 0) for now in np.arange(0, 12, 0.5)]
    assert (faults[10], faults[-1]) == ("the image is frozen", "")


@pytest.mark.parametrize("rate", [5, 10, 15, 30])
def test_one_dropped_frame_is_ridden_out_at_any_rate_and_silence_is_not(rate):
    envelope, period = Envelope(), 1 / rate
    for frame in [*range(1, 20), 21.5]:  # The frame after the gap is late as well.
        now = 100 + frame * period
        envelope.offer(BEND, now, now)
        if frame == 10:
            envelope.engage(now)
    assert envelope.command(now).engaged
    assert not envelope.command(now + max(0.21, 3 * period)).engaged


def test_a_camera_that_slows_ever_more_is_not_waited_for_ever_longer():
    envelope, now = driving()
    for period in PERIOD * 1.02 ** np.arange(130):
        now += period
        envelope.offer(BEND, now, now)
    assert envelope.reason == "the input has stopped"


def test_a_stop_during_emergency_braking_does_not_ease_it():
    envelope, now = driving()
    braking = envelope.command(now + 0.1, Restraint(acceleration=-math.inf))
    assert (braking.speed, braking.acceleration) == (pytest.approx(BEND.speed - 0.8), 8)
    assert envelope.command(now + 1)[1:5:2] == (0, 8)


def test_a_vehicle_that_is_faster_than_it_was_told_corners_no_harder():
    angle, _ = limited(Demand(0.3, 2), Demand(0, 2), 1, Limits(), 2.7, Restraint(measured_speed=15))
    assert 15**2 * math.tan(angle) / 2.7 == pytest.approx(3.5)

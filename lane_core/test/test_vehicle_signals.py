"""Odometry and the indicator meeting frames: by themselves, and from bags."""

import math
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from lane_core.bags.writer import header_fields, new_bag
from lane_core.errors import LanewayError
from lane_core.image_messages import IMAGE_TYPE, image_fields
from lane_core.motion.vehicle_signals import INDICATOR_TYPE, ODOMETRY_TYPE, VehicleSignals
from lane_core.sources import open_source

IMAGE = image_fields(np.zeros((4, 4, 3), np.uint8))


def odometry(stamp, speed, yaw_rate=0.0, x=0.0):
    return {
        "header": header_fields(round(stamp * 1e9), "odom"),
        "pose": {"pose": {"position": {"x": x, "y": 0.0}}},
        "twist": {"twist": {"linear": {"x": speed}, "angular": {"z": yaw_rate}}},
    }


def as_message(fields):
    if not isinstance(fields, dict):
        return fields
    return SimpleNamespace(**{name: as_message(value) for name, value in fields.items()})


def told(signals, *samples):
    for sample in samples:
        signals.add_odometry(as_message(odometry(*sample)))
    return signals


@pytest.mark.parametrize("rate", [4, 10, 97, 1000])
def test_a_frame_gets_the_mean_since_the_last_one_whatever_the_odometrys_rate(rate):
    stamps = 1.7e9 + np.arange(rate + 1) / rate
    shuffled = np.random.default_rng(rate).permutation(stamps)
    signals = told(VehicleSignals(), *[(stamp, 10 * (stamp - 1.7e9), 0.5) for stamp in shuffled])
    assert signals.odometry_until(1.7e9 + 0.31) == pytest.approx((3.1, 0.5), abs=1e-4)
    assert signals.odometry_until(1.7e9 + 0.45) == pytest.approx((3.8, 0.5), abs=1e-4)


def test_a_burst_of_samples_weighs_no_more_than_its_time():
    signals = told(VehicleSignals(), (1.0, 0), (1.09, 0), *[(1.091 + k / 1000, 10) for k in range(10)])
    signals.odometry_until(1.0)
    assert signals.odometry_until(1.1).speed == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("samples", "problem"),
    [
        ([(99.5, 5)], "within 0.3 s"),
        ([(100, math.nan)], "not finite"),
        ([(100, 5, math.inf)], "not finite"),
        ([(1.7e9, 5)], "another clock"),
        ([(0, 5)], "another clock"),
        ([(99.9, 0, 0, 0), (100, 0, 0, 1)], "twist is zero"),
    ],
)
def test_bad_odometry_leaves_the_motion_to_the_camera_until_it_mends(samples, problem):
    signals = told(VehicleSignals(), *samples)
    assert signals.odometry_until(100) is None and problem in signals.problem
    signals.odometry_until(100.2)
    told(signals, (100.2, 7), (100.3, 7))
    assert signals.odometry_until(100.3) == (7, 0) and not signals.problem


def test_odometry_that_never_came_is_no_problem_and_one_that_stopped_is_not_another_clock():
    signals = VehicleSignals()
    assert signals.odometry_until(1) is None and not signals.problem
    assert told(signals, (2, 0)).odometry_until(2) == (0, 0)
    assert signals.odometry_until(60) is None and "within" in signals.problem


def test_memory_is_bounded_while_no_frame_comes():
    signals = VehicleSignals()
    tracemalloc.start()
    sizes = []
    for second in (1, 6):
        told(signals, *[(second + k / 1000, 1) for k in range(5000)])
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.1 * sizes[0]


def write_drive(folder, speeds, lag=0.0):
    """A second of frames, and each topic's odometry, which gains 1 m/s in it and is recorded late."""
    messages = [(1.45, "/car/indicator", INDICATOR_TYPE, {"data": -1})]
    for stamp in np.arange(10, 20) / 10:
        image = IMAGE | {"header": header_fields(round(stamp * 1e9), "eye")}
        messages.append((stamp, "/car/camera/image", IMAGE_TYPE, image))
        for topic, speed in speeds.items():
            messages.append((stamp + lag, topic, ODOMETRY_TYPE, odometry(stamp, speed + stamp - 1)))
    with new_bag(folder / "bag") as bag:
        for time, topic, kind, fields in sorted(messages, key=lambda message: message[0]):
            bag.write(topic, kind, fields, round(time * 1e9))
    return folder / "bag"


def test_odometry_recorded_after_its_frame_counts_and_the_indicator_holds(tmp_path):
    frames = list(open_source(write_drive(tmp_path, {"/odom": 5}, lag=0.15)))
    assert [frame.odometry.speed for frame in frames] == pytest.approx([5, *(5.05 + np.arange(9) / 10)])
    assert [frame.indicator for frame in frames] == [0] * 5 + [-1] * 5


@pytest.mark.parametrize(
    ("speeds", "asked", "speed"),
    [
        ({"/ns/odom": 1, "/gps": 2}, None, 1),
        ({"/wheels": 1, "/truth/odometry": 2, "/car/visual_odometry": 3}, None, 1),
        ({"/odom": 1, "/car/odom": 2, "/cart/odom": 3}, None, 2),
        ({"/odom": 1, "/gps": 2}, "gps", 2),
        ({"/odom": 1}, "none", None),
        ({"/car/truth/odometry": 1}, None, None),
        ({"/visual_odometry": 1}, None, None),
    ],
)
def test_which_of_a_bags_topics_is_the_odometry(tmp_path, speeds, asked, speed):
    source = open_source(write_drive(tmp_path, speeds), odom_topic=asked)
    first, *_ = source
    assert (first.odometry and first.odometry.speed) == speed and not source.notes


def test_odometry_that_is_not_used_is_named(tmp_path):
    bag = write_drive(tmp_path, {"/wheels": 1, "/gps": math.nan})
    for asked, note in [(None, "--odom-topic from /gps, /wheels"), ("gps", "10 of 10 frames")]:
        source = open_source(bag, odom_topic=asked)
        assert not any(frame.odometry for frame in source) and note in source.notes[0]
    with pytest.raises(LanewayError, match="no odometry topic odom; choose one with --odom-topic"):
        open_source(bag, odom_topic="odom")

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lane_core.stream_monitor import StreamMonitor


def test_rate_and_latency_are_those_of_the_stream():
    stream = StreamMonitor(0.0)
    for frame in range(40):
        stream.arrived(100 + frame / 20, frame / 20)
        stream.answered(0.004, 0.007)
    values = stream.values(2.0)
    assert (values["rate (Hz)"], values["dropped"]) == ("20.0", "0")
    assert (values["pipeline (ms)"], values["latency (ms)"]) == ("4.0", "7.0")
    assert stream.values(4.0)["rate (Hz)"] == "0.0"


def test_camera_info_reveals_drops_that_are_too_regular_to_see_in_the_images():
    stream = StreamMonitor(0.0)
    for frame in range(31):
        stream.info_arrived(1 + frame / 30)
        if frame % 3 == 0:
            stream.arrived(1 + frame / 30, frame / 30)
    assert stream.dropped == 20


def test_stamps_from_another_clock_give_no_latency():
    stream = StreamMonitor(0.0)
    stream.answered(0.004, 1.7e9)
    assert "another clock" in stream.values(0.0)["latency (ms)"]


def test_a_repeated_stamp_in_slow_simulated_time_is_not_time_going_backward():
    stream = StreamMonitor(0.0)
    assert not any(stream.arrived(stamp, step / 2) for step, stamp in enumerate([5.0, 5.0, 5.1, 5.1, 5.2]))


@given(st.lists(st.sampled_from([0.0, 1.0, 1.03, 1.06, 50.0]) | st.floats(0, 2e9), max_size=40))
def test_time_only_goes_backward_when_that_is_reported(stamps):
    stream = StreamMonitor(0.0)
    for step, stamp in enumerate(stamps):
        before = stream.time
        if stream.arrived(stamp, step / 30):
            assert stream.time == pytest.approx(stamp)
        else:
            assert stream.time >= before

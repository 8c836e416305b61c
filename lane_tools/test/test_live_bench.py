import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from lane_tools.ros.live_trials import in_own_process, one_pipeline, soak
from lane_tools.ros.stop_trials import stop_times

SIZE = (320, 180)


def test_raw_and_compressed_latencies_are_measured_on_a_live_node():
    figures = in_own_process(one_pipeline, "drive", {"small": SIZE}, 1.0)
    assert [figure.name.split(":")[0] for figure in figures] == ["drive, small raw", "drive, small JPEG"]
    assert all(figure.value > 0 for figure in figures)


def test_the_soak_watches_the_memory_of_every_node():
    values = {figure.name: figure.value for figure in in_own_process(soak, 1.0, 5, SIZE)}
    assert all(
        values[f"{node}: memory"] > 10 for node in ("lane_detector", "taxiway_detector", "steering", "gate")
    )


def test_stops_are_timed_with_their_worst_case():
    figures = in_own_process(stop_times, 1)
    assert [figure.name.endswith("worst") for figure in figures] == [False, True, False, True]
    assert all(figure.value > 0 for figure in figures)

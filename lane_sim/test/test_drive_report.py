import pytest

from lane_sim.drive_report import DriveReport


def report_on(samples):
    report = DriveReport(duration=3, tolerance=0.9)
    for time, (offset, speed) in enumerate(samples):
        assert not report.outcome
        report.add(time, offset, speed)
    return report.summary()


def test_counts_from_the_first_motion():
    summary = report_on([(0.8, 0), (0.8, 0), (0.3, 2), (-0.3, 2), (0.3, 2), (-0.3, 2)])
    assert (summary["outcome"], summary["seconds"], summary["metres"]) == ("completed", 3, 6)
    assert summary["cross_track_rms"] == summary["cross_track_max"] == 0.3


@pytest.mark.parametrize(
    ("samples", "outcome"),
    [([(0, 2), (-1.0, 2)], "departed"), ([(0, 2), (0, 0)], "stopped"), ([(0, 0)] * 122, "never moved")],
)
def test_standing_still_or_leaving_the_lane_is_no_success(samples, outcome):
    assert report_on(samples)["outcome"] == outcome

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


def test_touching_a_road_user_is_a_failure_and_the_least_gap_is_reported():
    report = DriveReport(duration=9, tolerance=0.9)
    report.add(0, 0, 2)
    assert report.summary()["least_gap"] is None
    report.add(1, 0, 2, gap=1.5)
    report.add(2, 0, 2, gap=4)
    assert (report.outcome, report.summary()["least_gap"]) == ("", 1.5)
    report.add(3, 0, 2, gap=0)
    assert report.outcome == "made contact"


@pytest.mark.parametrize(("moves_off_at", "outcome"), [(14, "completed"), (17, "stopped")])
def test_a_vehicle_may_wait_behind_a_road_user_but_not_for_long_after(moves_off_at, outcome):
    report, time = DriveReport(duration=20, tolerance=0.9), 0
    while not report.outcome:
        report.add(time, 0, 0 if 2 <= time < moves_off_at else 2, gap=4, held_up=time <= 10)
        time += 1
    assert (report.outcome, report.summary()["stops"]) == (outcome, 1)

"""`laneway eval taxiing`: one real run, from the renderer to the gate."""

import json

import pytest
from in_process import laneway

from lane_core.errors import LanewayError
from lane_tools.experiments.taxiing import suite


def test_it_stops_behind_an_obstacle_goes_on_when_that_leaves_and_is_not_driven_twice(tmp_path, monkeypatch):
    command = (
        "eval",
        "taxiing",
        "--task",
        "obstacle",
        "--runs",
        1,
        "--first-seed",
        9000,
        "--out",
        tmp_path / "a.json",
    )
    printed = laneway(*command)
    (run,) = json.loads((tmp_path / "a.json").read_text())["runs"]
    assert (run["failure"], run["false_stops"]) == ("", 0) and run["found_at"] > suite.STOPPING_M
    assert "| obstacle | 1 of 1 |" in printed
    monkeypatch.delattr(suite, "drive")
    assert laneway(*command) == printed


@pytest.mark.parametrize(
    ("options", "cause"), [(("--task", "forks"), "no task 'forks'"), (("--airport", "LOWW"), "--apt-dat")]
)
def test_wrong_options_are_named(tmp_path, options, cause):
    with pytest.raises(LanewayError, match=cause):
        laneway("eval", "taxiing", "--out", tmp_path / "a.json", *options)

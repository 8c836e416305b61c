import json
from importlib.util import find_spec

import pytest

from lane_core.errors import LanewayError
from lane_tools.bench.timing import run_laneway
from lane_tools.commands.bench import SUITES


def test_quick_suites_print_and_save_their_figures(tmp_path):
    suites = ["lanes", "motion", "commands", "rendering", "evaluation"]
    printed = run_laneway(tmp_path, "bench", *suites, "--quick", "--out", "bench.json")
    figures = json.loads((tmp_path / "bench.json").read_text())["figures"]
    assert {figure["suite"] for figure in figures} == set(suites)
    assert all(figure["value"] > 0 and figure["name"] in printed for figure in figures)
    assert "MISSED" not in printed and set(figures[0]) == {"suite", "name", "value", "unit"}
    with pytest.raises(LanewayError, match="already exists"):
        run_laneway(tmp_path, "bench", "--out", "bench.json")


def test_an_unknown_suite_is_refused_with_the_known_ones(tmp_path):
    assert all(find_spec(f"lane_tools.bench.{suite}") for suite in SUITES)
    with pytest.raises(LanewayError, match="choose from lanes"):
        run_laneway(tmp_path, "bench", "timing")

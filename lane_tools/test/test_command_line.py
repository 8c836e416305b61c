"""The installed command, as a user meets it."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from lane_core import __version__
from lane_core.images import compress
from lane_core.sources import open_source
from lane_tools import LANEWAY


def laneway(*arguments, cwd):
    return subprocess.run([*LANEWAY, *arguments], cwd=cwd, capture_output=True, text=True, timeout=300)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    short = ["--seconds", "2", "--fps", "10", "--size", "640x360"]
    assert laneway("sim", "record", "road", "--out", "drive", *short, cwd=folder).returncode == 0
    return folder


def test_lanes_in_a_bag_come_in_metres(folder):
    done = laneway("lanes", "drive", "--out", "lanes", cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    lines = records(folder / "lanes/lanes.jsonl")
    assert len(lines) == len(list(open_source(folder / "lanes/lanes_overlay.mp4"))) == 20
    sides = {lane["position"]: lane["ground_points"][0][1] for lane in lines[-1]["lanes"]}
    assert 1.3 < sides[1] < 2.2 and -2.2 < sides[-1] < -1.3


def test_a_replay_is_scored_and_a_worse_one_fails_the_comparison(folder):
    assert laneway("eval", "bag", "drive", "--out", "good", cwd=folder).returncode == 0
    assert laneway("eval", "bag", "drive", "--out", "bad", "--yaw", "8", cwd=folder).returncode == 0
    figures = json.loads((folder / "good/metrics.json").read_text())["metrics"]
    assert figures["lateral_offset_rmse"]["value"] < 0.2
    assert laneway("eval", "compare", "good", "good", cwd=folder).returncode == 0
    verdict = laneway("eval", "compare", "good", "bad", cwd=folder)
    assert verdict.returncode == 1 and verdict.stderr.startswith("laneway: regression in")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone\n.mp4"], "does not exist"),
        (["cut.png"], "truncated"),
        (["drive", "--model", "cut.png"], "cut.png"),
        (["drive", "--height", "-1"], "height"),
    ],
)
def test_bad_input_gives_one_line_and_no_results(folder, arguments, cause):
    (folder / "cut.png").write_bytes(compress(np.zeros((64, 64, 3), np.uint8), ".png")[:-20])
    done = laneway("lanes", *arguments, "--out", "none", cwd=folder)
    assert done.returncode == 1 and cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not list(folder.glob("none/*"))


def test_a_terminated_run_leaves_readable_results(tmp_path):
    (tmp_path / "0.png").write_bytes(compress(np.zeros((360, 640, 3), np.uint8), ".png"))
    for index in range(1, 5000):
        os.link(tmp_path / "0.png", tmp_path / f"{index}.png")
    results, deadline = tmp_path / "out/lanes.jsonl", time.monotonic() + 120
    with subprocess.Popen([*LANEWAY, "lanes", ".", "--fps", "30", "--out", "out"], cwd=tmp_path) as process:
        while (
            not (results.exists() and results.read_bytes().count(b"\n") > 2) and time.monotonic() < deadline
        ):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.02)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert 2 <= len(list(open_source(tmp_path / "out/lanes_overlay.mp4"))) <= len(records(results)) < 5000


def test_the_version_in_result_files_is_the_distribution_s():
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text()
    assert f'\nversion = "{__version__}"\n' in project

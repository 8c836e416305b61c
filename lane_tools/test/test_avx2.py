"""Most vehicles have no AVX-512, and OpenVINO runs other kernels there."""

import json
import os
import subprocess

import pytest

from lane_core.images import compress
from lane_sim.roads.stills import road_still
from lane_tools import LANEWAY


def answer(folder, command, model, isa):
    arguments = [command, "road.jpg", "--model", model, "--out", isa, "--no-overlay"]
    subprocess.run(
        [*LANEWAY, *arguments], cwd=folder, env=os.environ | {"ONEDNN_MAX_CPU_ISA": isa}, check=True
    )
    record = json.loads(next((folder / isa).glob("*.jsonl")).read_text())
    return (
        [record["steering_angle"]] if command == "steer" else [lane["confidence"] for lane in record["lanes"]]
    )


@pytest.mark.parametrize(
    ("command", "model"), [("lanes", "default"), ("lanes", "erf"), ("steer", "sim"), ("steer", "udacity")]
)
def test_a_shipped_model_answers_the_same_on_avx2(tmp_path, command, model):
    (tmp_path / "road.jpg").write_bytes(compress(road_still(1).image))
    limited, full = (answer(tmp_path, command, model, isa) for isa in ("AVX2", "ALL"))
    assert limited and limited == pytest.approx(full, abs=0.03 if command == "lanes" else 1e-4)

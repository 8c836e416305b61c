import json
from dataclasses import replace

import cv2
import pytest
from typer.testing import CliRunner

import lane_tools.commands.taxiway  # noqa: F401
from lane_core.camera import A380_FIN_CAMERA
from lane_core.pipeline import Frame
from lane_sim.airfields.scenes import airfield_scene
from lane_tools.app import app
from lane_tools.experiments.taxiway.scores import Scores
from taxiway_scene.pipeline import TaxiwayPipeline
from taxiway_scene.scene import TaxiwayScene


def laneway(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_rendered_stills_give_their_truth_back_and_a_picture_of_the_stages(tmp_path):
    assert laneway("sim", "airfields", "--out", tmp_path, "--scenes", 1).exit_code == 0
    camera = ("--camera", tmp_path / "camera.yaml")
    assert laneway("taxiway", tmp_path / "images", "--out", tmp_path, *camera, "--stages").exit_code == 0
    truth, found = (json.loads((tmp_path / name).read_text()) for name in ("truth.jsonl", "taxiway.jsonl"))
    assert found["source"] == truth["source"]
    assert found["state"]["lateral_offset"] == pytest.approx(truth["state"]["lateral_offset"], abs=0.15)
    assert {"id", "confidence", "color", "image_points", "ground_points"} == set(found["lines"][0])
    assert len(found["beacons"][0]["image_point"]) == 2
    assert cv2.imread(str(tmp_path / "taxiway_overlay" / found["source"])).shape == (1280, 1920, 3)


def test_the_evaluation_meets_its_targets_resumes_and_keeps_other_runs(tmp_path):
    command = ("eval", "taxiway", "--out", tmp_path, "--condition", "clear", "--scenes")
    first = laneway(*command, 12)
    figures, written = json.loads((tmp_path / "clear.json").read_text()), (tmp_path / "clear.json").stat()
    for name in ("line_recall", "line_precision", "beacon_recall", "beacon_precision"):
        assert figures["summary"][name] > 0.93
    assert "275-350 m" in first.output and laneway(*command, 12).output == first.output
    assert "another run" in str(laneway(*command, 2).exception)
    assert (tmp_path / "clear.json").stat().st_mtime_ns == written.st_mtime_ns


def test_drives_are_scored_and_a_longer_run_resumes(tmp_path):
    command = ("eval", "taxi-drives", "--out", tmp_path, "--condition", "night", "--length", 4, "--drives")
    assert laneway(*command, 1).exit_code == 0
    written = (tmp_path / "night-0.json").stat().st_mtime_ns
    _, *rows = map(str.split, laneway(*command, 2).output.splitlines())
    figures = {name: float(pooled) for name, _, pooled in rows}
    assert figures["valid"] == 1 and figures["speed_error_p95"] < 0.05 and figures["beacon_recall"] > 0.8
    assert (tmp_path / "night-0.json").stat().st_mtime_ns == written and (tmp_path / "night-1.json").exists()


def test_an_unknown_condition_lists_the_known_ones(tmp_path):
    assert "dry-grass" in str(laneway("eval", "taxiway", "--out", tmp_path, "--condition", "snow").exception)


def test_misplaced_and_missing_things_lose_their_score():
    truth = airfield_scene(A380_FIN_CAMERA, 0)
    scene = TaxiwayPipeline().process(Frame(truth.image, camera=A380_FIN_CAMERA))
    lines = [replace(line, image_points=line.image_points + 9) for line in scene.lines]
    shifted, doubled, empty = (Scores(A380_FIN_CAMERA, 350) for _ in range(3))
    shifted.add(truth, replace(scene, lines=lines))
    doubled.add(truth, replace(scene, beacons=scene.beacons * 2))
    empty.add(truth, TaxiwayScene())
    assert max(shifted.summary()["line_recall"], shifted.summary()["line_precision"]) < 0.3
    assert doubled.summary()["beacon_precision"] <= 0.5
    assert empty.summary()["line_recall"] == empty.summary()["state_availability"] == 0

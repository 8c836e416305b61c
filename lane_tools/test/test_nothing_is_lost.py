"""Every command that writes, against what a user may have in --out."""

import json
import shutil

import numpy as np
import pytest
from in_process import laneway

from lane_core.errors import LanewayError
from lane_core.images import compress

SHORT = "--seconds 0.2 --fps 10 --size 160x90"
# A command, a file that it writes in `out`, and a folder there that it fills.
WRITERS = [
    ("lanes frames --out out", "lanes.jsonl", "lanes_overlay"),
    ("taxiway frames --fov 60 --height 2 --pitch 10 --out out", "taxiway.jsonl", "taxiway_overlay"),
    ("steer frames --out out", "steering.jsonl", "steering_overlay"),
    ("eval bag frames --fps 10 --pipeline steering --out out", "metrics.json", "bag"),
    ("convert frames --out out", "metadata.yaml", "."),
    (f"sim record road {SHORT} --out out", "out.mcap", "."),
    (f"sim record road {SHORT} --format video --out out", "camera.yaml", "."),
    ("sim airfields --scenes 1 --size 160x120 --out out", "truth.jsonl", "images"),
    ("sim expert --tracks 1 --out out", "driving_log.csv", "IMG"),
    ("sim stills --count 1 --out out", "lanes.jsonl", "."),
    ("sim gazebo gentle --length 200 --out out", "world.sdf", "meshes"),
    ("eval lanes frames --out out/figures.json", "figures.json", "."),
    ("eval taxiway --condition clear --scenes 1 --size 160x120 --out out", "clear.json", "."),
    ("eval driving --driver straight --tracks 1 --seconds 1 --out out/driving.json", "driving.json", "."),
]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frames").mkdir()
    for name in ("0.png", "1.png"):
        (tmp_path / "frames" / name).write_bytes(compress(np.zeros((90, 160, 3), np.uint8), ".png"))
    label = {"source": "0.png", "lanes": [{"image_points": [[40, 80], [70, 40]]}]}
    (tmp_path / "frames/lanes.jsonl").write_text(json.dumps(label))
    (tmp_path / "out").mkdir()


def run(command):
    return laneway(*command.split())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(command, cause, folder):
    before = contents(folder)
    with pytest.raises(LanewayError, match=cause):
        run(command)
    assert contents(folder) == before


@pytest.mark.parametrize(("command", "file", "folder"), WRITERS, ids=[row[0] for row in WRITERS])
def test_overwrite_replaces_only_the_command_s_own_unchanged_files(command, file, folder, tmp_path):
    out, again = tmp_path / "out", f"{command} --overwrite"
    run(command)
    (out / folder / "notes.txt").write_text("mine")
    run(again)
    assert (out / folder / "notes.txt").read_text() == "mine"
    assert not list(out.glob("unfinished-*"))

    written = (out / file).read_bytes()
    (out / file).write_bytes(written + b"\n")
    assert_refused(again, f"{file} has changed", tmp_path)

    (out / file).write_bytes(written)
    shutil.rmtree(out / ".laneway")  # As 0.1.0 left its results.
    assert_refused(again, "no record", tmp_path)


@pytest.mark.parametrize(("command", "folder"), [(row[0], row[2]) for row in WRITERS if row[2] != "."])
def test_a_user_s_folder_of_the_same_name_is_refused(command, folder, tmp_path):
    (tmp_path / "out" / folder).mkdir()
    (tmp_path / "out" / folder / "0.png").write_text("mine")
    assert_refused(f"{command} --overwrite", f"{folder} already exists, with no record", tmp_path)


def test_a_folder_of_recordings_is_not_taken_for_a_bag(tmp_path):
    for name in ("monday.bag", "tuesday.bag", "wednesday.bag"):
        (tmp_path / "out" / name).write_text(name)
    assert_refused("convert frames --out out --overwrite", "other than a bag", tmp_path)


def test_one_command_does_not_replace_another_s_results(tmp_path):
    run("sim stills --count 1 --out out")
    assert_refused("lanes out --out out --overwrite", "no record that `laneway lanes`", tmp_path)
    run(f"sim record road {SHORT} --out bag")
    assert_refused("convert frames --out bag --overwrite", "no record that `laneway convert`", tmp_path)


def test_an_input_is_not_replaced(tmp_path):
    assert_refused("eval lanes frames --out frames/lanes.jsonl --overwrite", "no record", tmp_path)
    predictions = "--predictions frames/lanes.jsonl --out frames/lanes.jsonl"
    assert_refused(f"eval lanes frames {predictions} --overwrite", "would replace", tmp_path)
    record = f"sim record road {SHORT} --format video --out out"
    run(record)
    assert_refused(f"{record} --camera out/camera.yaml --overwrite", "would replace", tmp_path)
    run("convert frames --out bag")
    assert_refused("convert bag --out bag --overwrite", "would replace", tmp_path)


def test_a_run_that_does_not_calibrate_keeps_the_earlier_calibration(tmp_path):
    run("sim record road --seconds 5 --fps 10 --size 640x360 --out drive")
    run("lanes drive --out out --no-overlay")
    calibration = (tmp_path / "out/camera_calibrated.yaml").read_text()
    assert "camera_calibrated" not in run("lanes frames --out out --overwrite")
    assert (tmp_path / "out/camera_calibrated.yaml").read_text() == calibration
    assert "camera_calibrated" in run("lanes drive --out out --no-overlay --overwrite")


def test_export_keeps_its_weights(tmp_path):
    weights = pytest.importorskip("lane_perception.network.weights")
    weights.save_weights(*weights.load_weights("default"), tmp_path / "mine.safetensors")
    assert_refused("export mine.safetensors --out mine.safetensors --overwrite", "would replace", tmp_path)


@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("train lanes frames --from default --steps 1 --batch-size 2 --workers 0", "lanes.onnx"),
        ("train steering log --variant lecture --epochs 1 --set epoch_size=8", "model.onnx"),
    ],
)
def test_training_resumes_only_from_its_own_checkpoint_and_data(command, model, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("lane_perception.training.export.CALIBRATION_IMAGES", 1)
    log, labels, out = tmp_path / "log/driving_log.csv", tmp_path / "frames/lanes.jsonl", tmp_path / "out"
    shutil.copytree(labels.parent, log.parent)
    log.write_text("0.png,,,0.25,0,0,10\n1.png,,,-0.4,0,0,10\n" * 5)
    resume = f"{command} --out out --resume"
    run(resume)

    originals = {file: file.read_text() for file in (log, labels)}
    for file, text in originals.items():
        file.write_text(text.replace("0.25", "0.35").replace("70", "75"))
    assert_refused(resume, "other (data|drives)", out)

    for file, text in originals.items():
        file.write_text(text)
    (out / "last.ckpt").unlink()
    assert_refused(resume, f"{model} already exists, with no last.ckpt", out)


def test_the_recipe_keeps_a_model_that_it_did_not_make(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "out/default.onnx").write_text("mine")
    assert_refused("train recipe frames --out out", "no record", tmp_path)


@pytest.fixture
def source_file(tmp_path, monkeypatch):
    """A file that counts as Laneway's code."""
    (tmp_path / "package").mkdir()
    (file := tmp_path / "package/__init__.py").write_text("THRESHOLD = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("lane_tools.experiments.resume.PACKAGES", ["package"])
    return file


@pytest.mark.parametrize("command", [row[0] for row in WRITERS[-2:]])
def test_saved_scores_are_not_reprinted_after_the_code_changed(command, source_file, tmp_path):
    assert run(command) == run(command)
    source_file.write_text("THRESHOLD = 2")
    assert_refused(command, "another version of the code", tmp_path / "out")
    assert run(f"{command} --overwrite") == run(command)


def test_tracking_is_scored_afresh_after_the_code_or_the_model_changed(source_file, tmp_path, monkeypatch):
    from lane_perception.detector import SHIPPED_MODELS
    from lane_tools.experiments.tracking import trials

    for kind in trials.SECONDS:
        monkeypatch.setitem(trials.SECONDS, kind, 1)
    shutil.copy(SHIPPED_MODELS / "default.onnx", "mine.onnx")

    def summaries():
        run("eval tracking --out out --minutes 1 --drives 1 --fps 2 --model mine.onnx")
        return len(list(tmp_path.glob("out/*/summary.json")))

    assert [summaries(), summaries()] == [1, 1]
    source_file.write_text("THRESHOLD = 2")
    assert summaries() == 2
    shutil.copy(SHIPPED_MODELS / "erf.onnx", "mine.onnx")
    assert summaries() == 3

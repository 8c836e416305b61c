import json
import re
import shutil

import pytest
from in_process import laneway

torch = pytest.importorskip("torch")

from lane_core.errors import LanewayError  # noqa: E402
from lane_perception.architectures import ARCHITECTURES  # noqa: E402
from lane_perception.datasets import open_dataset  # noqa: E402
from lane_perception.datasets.native import read_unlabelled  # noqa: E402
from lane_perception.detector import DetectorSettings, LaneDetector  # noqa: E402
from lane_perception.network.condlanenet import CondLaneNet  # noqa: E402
from lane_perception.training.self_labels import self_label  # noqa: E402
from lane_tools.experiments import lane_recipe, lane_study  # noqa: E402


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    laneway("sim", "stills", "--out", folder, "--count", 4)
    return folder


def f1(stills, model, report):
    laneway("eval", "lanes", stills, "--model", model, "--out", report)
    return json.loads(report.read_text())["datasets"][0]["f1"]["value"]


def test_fine_tuning_resumes_and_gives_a_working_int8_model(stills, tmp_path, monkeypatch):
    monkeypatch.setattr("lane_perception.training.plan.FEWEST_TO_SPLIT", 4)
    train = ["train", "lanes", stills, "--from", "default", "--out", tmp_path, "--batch-size", 2]
    # Rendering starts OpenCV's threads, which a forked worker must not wait for.
    printed = laneway(*train, "--steps", 2, "--workers", 1)
    assert re.search(r"left out: F1 [01]\.\d\d to [01]\.\d\d", printed)
    assert re.search(r"^step 2/2: loss [\d.]+, 0:00:00 left$", printed, re.MULTILINE)
    train += ["--workers", 0]
    with pytest.raises(LanewayError, match="--resume"):
        laneway(*train, "--steps", 3)
    laneway(*train, "--steps", 3, "--resume")
    assert torch.load(tmp_path / "last.ckpt", weights_only=True)["global_step"] == 3
    info = LaneDetector(DetectorSettings(model=str(tmp_path / "lanes.onnx"))).runner.info
    assert (info.precision, "Non-commercial" in info.terms) == ("int8", True)
    assert f1(stills, tmp_path / "lanes.onnx", tmp_path / "figures.json") > 0.7


def test_an_exported_model_scores_as_its_weights_do(stills, tmp_path):
    laneway("export", "default", "--out", tmp_path / "float.onnx")
    weights = lane_recipe.load_weights("default")
    lane_recipe.save_weights(*weights, tmp_path / "float.safetensors")
    scores = [
        f1(stills, tmp_path / f"float.{kind}", tmp_path / f"{kind}.json") for kind in ("onnx", "safetensors")
    ]
    assert scores[0] == scores[1] > 0.7


def test_self_labels_recover_the_rendered_lanes(stills):
    teacher = LaneDetector(DetectorSettings(min_confidence=0.2))
    found = sum(len(self_label(teacher, sample).lanes) for sample in read_unlabelled(stills))
    assert found == pytest.approx(sum(len(s.lanes) for s in open_dataset(stills, "train").samples), abs=3)


def test_other_cameras_are_scored(stills):
    assert "110° field of view" in laneway("eval", "lanes", stills, "--cameras")


@pytest.fixture
def small_networks(monkeypatch):
    """The long experiments on the slim network, with nothing to download."""
    for name in ("teacher", "erf", "resnet18"):
        monkeypatch.setitem(ARCHITECTURES, name, ARCHITECTURES["slim"])
    for module in (lane_recipe, lane_study):
        monkeypatch.setattr(module, "CondLaneNet", lambda name, pretrained=False: CondLaneNet(name))


@pytest.mark.usefixtures("small_networks")
def test_the_study_fills_its_tables(stills, tmp_path, monkeypatch):
    monkeypatch.setattr(lane_study, "BACKBONES", ("erf",))
    other = shutil.copytree(stills, tmp_path / "other")
    laneway(
        "eval", "study", stills, other, "--out", tmp_path, "--steps", 1, "--batch-size", 2, "--workers", 0
    )
    assert (tmp_path / "study.md").read_text().count("| erf |") == 4 + 2 + 1
    with pytest.raises(LanewayError, match="another schedule"):
        laneway("eval", "study", stills, other, "--out", tmp_path, "--steps", 2)


@pytest.mark.usefixtures("small_networks")
def test_the_recipe_runs_every_stage(stills, tmp_path, monkeypatch):
    for name in ("tusimple", "culane", "curvelanes", "ego-coco", "pool"):
        (tmp_path / name).symlink_to(stills)
    for stage, schedule in lane_recipe.SCHEDULES.items():
        monkeypatch.setitem(
            lane_recipe.SCHEDULES, stage, schedule.model_copy(update={"batch_size": 2, "workers": 0})
        )
    monkeypatch.setattr("lane_perception.training.export.CALIBRATION_IMAGES", 1)
    monkeypatch.setattr("lane_perception.training.self_labels.VIEWS", [(1.0, 0.0)])
    laneway("train", "recipe", tmp_path, "--out", tmp_path / "run", "--scale", 1e-5)
    assert sorted(path.name for path in (tmp_path / "run").glob("*.onnx")) == ["default.onnx", "erf.onnx"]

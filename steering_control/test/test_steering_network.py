import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="the train extra is not installed")

from lane_core.errors import LanewayError  # noqa: E402
from steering_control.network import Elu, SteeringNetwork  # noqa: E402
from steering_control.pipeline import SteeringModel  # noqa: E402
from steering_control.training.loop import train  # noqa: E402
from steering_control.training.recordings import Recording  # noqa: E402
from steering_control.training.resuming import listed_profile  # noqa: E402
from steering_control.training.settings import Profile, TrainingSettings, Variant  # noqa: E402
from steering_control.view import HEIGHT, WIDTH, View  # noqa: E402

PROFILE = Profile(gain=0.5)
VIEW = View(PROFILE.top, PROFILE.bottom)


def bar(angle):
    """A line to follow."""
    image = np.full((HEIGHT, WIDTH, 3), 60, np.uint8)
    column = round(WIDTH / 2 - angle / PROFILE.gain * WIDTH)
    image[:, column - 4 : column + 4] = 220
    return image


def drive(speed):
    angles = np.random.default_rng(0).uniform(-0.1, 0.1, 100)
    images = np.stack([bar(angle) for angle in angles])
    return Recording("bars", images, angles, np.full(100, speed), np.arange(100) / 100, np.ones(100, bool))


def test_the_baseline_has_the_published_quarter_of_a_million_parameters():
    second_output = 11
    assert sum(p.numel() for p in SteeringNetwork("nvidia").parameters()) == 252_219 + second_output


@pytest.mark.parametrize(
    ("variant", "dropped"),
    list(zip(get_args(Variant), [[], [100], [50], [10], [1164, 100, 50, 10]], strict=True)),
)
def test_dropout_follows_the_dense_layers_that_the_sources_name(variant, dropped):
    layers = list(SteeringNetwork(variant).layers)
    places = [i for i, layer in enumerate(layers) if isinstance(layer, torch.nn.Dropout)]
    assert [layers[i - 2].out_features for i in places] == dropped


def test_the_lecture_network_bounds_its_angle():
    network = SteeringNetwork("lecture").eval()
    torch.nn.init.constant_(network.head.bias, 1e4)
    assert network(torch.from_numpy(bar(0))[None])[0].item() == pytest.approx(np.pi, abs=1e-3)


def test_the_quick_elu_is_an_elu():
    x = torch.linspace(-6, 6, 101, requires_grad=True)
    ours, theirs = Elu().train()(x), torch.nn.functional.elu(x)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours.sum(), x), torch.autograd.grad(theirs.sum(), x))


def test_the_exported_model_has_learnt_angle_and_speed(tmp_path):
    train([drive(7.0)], VIEW, PROFILE, TrainingSettings(epochs=1, epoch_size=960, batch_size=16), tmp_path)
    model = SteeringModel(str(tmp_path / "model.onnx"))
    assert model.view == VIEW
    for angle in (-0.07, 0.07):
        predicted, speed = model.predict(bar(angle))
        assert predicted == pytest.approx(angle, abs=0.035)
        assert speed == pytest.approx(7.0, abs=1.5)
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_diverged_run_exports_nothing(tmp_path):
    broken = replace(drive(7.0), angles=np.full(100, 1e60))
    with pytest.raises(LanewayError, match="diverged"):
        train([broken], VIEW, PROFILE, TrainingSettings(epochs=1, epoch_size=8), tmp_path)
    assert not (tmp_path / "model.onnx").exists()


def test_a_run_resumes_only_as_itself_and_never_invents_a_speed(tmp_path):
    def run(resume, **recipe):
        return train(
            [drive(np.nan)], VIEW, PROFILE, TrainingSettings(epoch_size=32, **recipe), tmp_path, resume
        )

    (first,) = run(False, epochs=1)
    with pytest.raises(LanewayError, match="--resume"):
        run(False, epochs=2)
    with pytest.raises(LanewayError, match="other drives or settings"):
        run(True, epochs=2, variant="model1")
    run(True, epochs=2)
    with pytest.raises(LanewayError, match="has done 2 epochs"):
        run(True, epochs=1)
    epochs = json.loads((tmp_path / "history.json").read_text())["epochs"]
    assert len(epochs) == 2 and epochs[0] == first
    assert SteeringModel(str(tmp_path / "model.onnx")).predict(bar(0))[1] == 0


@pytest.mark.parametrize(("wheelbases", "stated"), [([0.33], 0.33), ([None], None), ([2.85, None], None)])
def test_a_model_states_the_wheelbase_that_all_its_drives_have(tmp_path, wheelbases, stated):
    drives = [replace(drive(1.0), wheelbase=wheelbase) for wheelbase in wheelbases]
    train(drives, VIEW, PROFILE, TrainingSettings(epochs=1, epoch_size=8), tmp_path)
    assert SteeringModel(str(tmp_path / "model.onnx")).wheelbase == stated


def test_a_checkpoint_of_the_first_release_resumes_as_itself(tmp_path):
    def run(recording, epochs):
        settings = TrainingSettings(epochs=epochs, epoch_size=8)
        return train([recording], VIEW, PROFILE, settings, tmp_path, resume=True)

    (first,) = run(drive(1.0), 1)
    saved = torch.load(tmp_path / "last.ckpt", weights_only=True)
    del saved["hyper_parameters"]
    fixed = {"variant": "nvidia", "batch_norm": True, "epoch_size": 8, "batch_size": 32, "validation": 0.2}
    saved["steering"]["run"] = {**fixed, **PROFILE.model_dump(), "images": 80}
    torch.save(saved, tmp_path / "last.ckpt")
    assert listed_profile(tmp_path) == PROFILE.model_dump()
    with pytest.raises(LanewayError, match="other drives or settings"):
        run(replace(drive(1.0), angles=drive(1.0).angles / 8), 2)
    assert run(drive(1.0), 2)[0] == first
    assert len(run(drive(1.0), 3)) == 3

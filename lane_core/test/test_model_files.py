import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import ModelInfo, open_model, save_model

GAINS = np.array([1.5, 2.5, 3.5], np.float32)


def write_model(path, **changes):
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["pixels", "gains"], ["scaled"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, [1, 2, 4, 3])
    scaled = helper.make_tensor_value_info("scaled", TensorProto.FLOAT, [1, 2, 4, 3])
    graph = helper.make_graph(nodes, "gains", [image], [scaled], [numpy_helper.from_array(GAINS, "gains")])
    info = ModelInfo(kind="test", input_size=(4, 2), preprocessing="", outputs={}, training_data="", terms="")
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    save_model(model, info.model_copy(update=changes), path)
    return path


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
def test_each_back_end_runs_a_shipped_model_by_name(tmp_path, backend):
    write_model(tmp_path / "gains.onnx")
    network = Network(open_model("gains", "test", tmp_path), InferenceSettings(backend=backend))
    for level in (2, 200):
        assert network.run(np.full((2, 4, 3), level, np.uint8))["scaled"][0, 0] == pytest.approx(
            level * GAINS
        )


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"not a model",
        lambda data: data.replace(GAINS.tobytes(), (GAINS + 1).tobytes()),
    ],
)
def test_a_damaged_model_is_named(tmp_path, damage):
    path = write_model(tmp_path / "gains.onnx")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(LanewayError, match=r"gains\.onnx"):
        open_model(str(path), "test", tmp_path)


@pytest.mark.parametrize(
    ("changes", "cause"), [({"kind": "other"}, "other model"), ({"format_version": 99}, "upgrade")]
)
def test_a_model_for_something_else_is_refused(tmp_path, changes, cause):
    write_model(tmp_path / "gains.onnx", **changes)
    with pytest.raises(LanewayError, match=cause):
        open_model("gains", "test", tmp_path)


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    write_model(tmp_path / "gains.onnx")
    with pytest.raises(LanewayError, match="one of gains"):
        open_model("nothing", "test", tmp_path)


def test_inference_sends_nothing_and_leaves_no_identifier(tmp_path):
    write_model(tmp_path / "gains.onnx")
    home = tmp_path / "home"
    home.mkdir()
    script = """
import pathlib, sys, numpy
events = []
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and events.append(event))
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import open_model
for backend in ("openvino", "onnxruntime"):
    model = open_model("gains", "test", pathlib.Path())
    Network(model, InferenceSettings(backend=backend)).run(numpy.zeros((2, 4, 3), "uint8"))
print(events, [name for name in sys.modules if "telemetry" in name])
"""
    # Without CI in the environment, which the runtimes take as a reason to stay quiet.
    environment = {"HOME": str(home), "PYTHONPATH": ":".join(filter(None, sys.path))}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout.strip() == "[] []", done.stderr
    assert not list(home.iterdir())


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "result"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]

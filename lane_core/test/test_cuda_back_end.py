import pytest
from test_model_files import write_model

from lane_core.errors import LanewayError
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import open_model
from lane_core.runtimes import import_onnxruntime


def test_cuda_is_refused_when_onnx_runtime_would_use_the_cpu_instead(tmp_path, monkeypatch):
    """A GPU build lists CUDA as available whether or not it can start. The CPU build is made to, here."""
    onnxruntime = import_onnxruntime()
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("CUDA may really start on this machine")
    preloads = []
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: preloads.append(True))
    model = open_model(str(write_model(tmp_path / "gains.onnx")), "test", tmp_path)
    with pytest.warns(UserWarning, match="CUDA"), pytest.raises(LanewayError, match="CUDA did not start"):
        Network(model, InferenceSettings(backend="cuda"))
    assert preloads

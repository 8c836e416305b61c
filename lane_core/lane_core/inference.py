"""Runs a model file on OpenVINO or ONNX Runtime."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal, TypeAlias

from pydantic import Field

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.model_file import Model
from lane_core.runtimes import import_onnxruntime, import_openvino
from lane_core.settings import Settings

Run: TypeAlias = Callable[[Image], dict[str, Array]]

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"


class InferenceSettings(Settings):
    backend: Literal["auto", "openvino", "onnxruntime", "cuda"] = Field(
        "auto", description="What runs the network. auto is OpenVINO on the CPU, or ONNX Runtime without it."
    )
    threads: int = Field(1, ge=1, le=64, description="CPU threads for the network.")


class Network:
    def __init__(self, model: Model, settings: InferenceSettings | None = None) -> None:
        settings = settings or InferenceSettings()
        self.info = model.info
        self.backend: str = settings.backend
        if self.backend == "auto":
            self.backend = "openvino" if find_spec("openvino") else "onnxruntime"
        load = _on_openvino if self.backend == "openvino" else _on_onnxruntime
        try:
            self._run = load(model, settings)
        except LanewayError:
            raise
        except Exception as error:  # The runtimes share no narrower base class.
            reason = str(error).strip().splitlines()[-1]
            raise LanewayError(f"{model.path} cannot be loaded by {self.backend}: {reason}") from None

    def run(self, image: Image) -> dict[str, Array]:
        """The outputs for one image of the model's input size, valid until the next call."""
        return self._run(image)


def _on_openvino(model: Model, settings: InferenceSettings) -> Run:
    core = import_openvino().Core()
    options = {
        "INFERENCE_NUM_THREADS": settings.threads,
        "NUM_STREAMS": 1,
        # Pinned, every node on a machine would sit on the same first core.
        "ENABLE_CPU_PINNING": False,
        # The default is bfloat16 on some processors, which would make results depend on the machine.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    compiled = core.compile_model(core.read_model(model.graph), "CPU", options)
    request = compiled.create_infer_request()
    pixels = request.get_input_tensor().data[0]
    # An output also inherits the names of whatever was fused into it.
    outputs = {name: request.get_tensor(port).data[0] for port in compiled.outputs for name in port.names}

    def run(image: Image) -> dict[str, Array]:
        pixels[...] = image
        request.infer(share_outputs=True)
        return outputs

    return run


def _on_onnxruntime(model: Model, settings: InferenceSettings) -> Run:
    onnxruntime = import_onnxruntime()
    provider = CUDA_PROVIDER if settings.backend == "cuda" else CPU_PROVIDER
    if provider not in onnxruntime.get_available_providers():
        raise LanewayError("this model needs onnxruntime-gpu for the cuda back end: install it, or use auto")
    if provider == CUDA_PROVIDER:
        onnxruntime.preload_dlls()  # The CUDA libraries that pip installs are on no search path.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model.graph, options, providers=[provider])
    # ONNX Runtime moves to the CPU when CUDA fails, whether on loading or in a later run.
    if provider not in session.get_providers():
        raise LanewayError(
            "CUDA did not start: check the NVIDIA driver and install onnxruntime-gpu[cuda,cudnn], or use auto"
        )
    session.disable_fallback()
    input_name = session.get_inputs()[0].name
    names = [output.name for output in session.get_outputs()]

    def run(image: Image) -> dict[str, Array]:
        values = session.run(names, {input_name: image[None]})
        return {name: value[0] for name, value in zip(names, values, strict=True)}

    return run

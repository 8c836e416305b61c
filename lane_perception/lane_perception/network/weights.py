"""Float weights as safetensors files: what training writes, and what export and fine-tuning start from."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.model_file import ModelInfo, find_model, parse_info
from lane_perception.architectures import SHIPPED_MODELS
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.scene import TASK_OUTPUTS, SceneBranch

SUFFIX = ".safetensors"


def describe(network: CondLaneNet, training_data: str, terms: str) -> ModelInfo:
    return ModelInfo(
        kind="lanes",
        input_size=network.architecture.input_size,
        preprocessing="the whole frame, 8-bit BGR, resized to input_size",
        outputs=network.outputs,
        training_data=training_data,
        terms=terms,
        details={"architecture": network.name},
    )


def save_weights(network: CondLaneNet, info: ModelInfo, path: Path) -> None:
    """Filters are stored in half precision; statistics and biases are few and need the range."""
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    with atomic_path(path) as partial:
        partial.write_bytes(save(tensors, {"laneway": info.model_dump_json()}))


def round_as_stored(network: CondLaneNet) -> None:
    """So that a model exported now is the one that the saved weights give later."""
    for parameter in network.parameters():
        if parameter.ndim > 1:
            parameter.data = parameter.data.half().float()


def load_weights(name: str) -> tuple[CondLaneNet, ModelInfo]:
    """From a path, or the name of a shipped model."""
    path = find_model(name, SHIPPED_MODELS, SUFFIX)
    try:
        with safe_open(path, "pt") as file:
            info = parse_info((file.metadata() or {})["laneway"], "lanes", path)
        network = CondLaneNet(info.details["architecture"])
        if tasks := {task for task, outputs in TASK_OUTPUTS.items() if outputs.keys() <= info.outputs.keys()}:
            network.scene = SceneBranch(network.architecture, pretrained=False)
            network.scene.tasks = tasks
        network.load_state_dict(load_file(path))
    except (SafetensorError, KeyError, RuntimeError):
        raise LanewayError(f"{path} is damaged or is not a {SUFFIX} file from `laneway train`") from None
    return network.eval(), info

"""Model files: one ONNX graph whose metadata says how to use it and where it came from.

A graph takes one 8-bit BGR image, 1 × height × width × 3, and does its own normalisation.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from pydantic import BaseModel, ValidationError

from lane_core.errors import LanewayError
from lane_core.files import atomic_path

FORMAT_VERSION = 1
LARGEST_MODEL_BYTES = 1 << 30


class ModelInfo(BaseModel):
    kind: str
    """What the model does, such as "lanes" or "steering"."""
    input_size: tuple[int, int]
    """Width and height."""
    preprocessing: str
    outputs: dict[str, str]
    """Each output's meaning and units."""
    training_data: str
    terms: str
    precision: str = "float32"
    details: dict[str, Any] = {}
    """What only this kind of model needs."""
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Model:
    path: Path
    info: ModelInfo
    graph: bytes


def save_model(graph: onnx.ModelProto, info: ModelInfo, path: Path) -> None:
    for node in graph.graph.node:  # The exporter leaves stack traces here, with the machine's paths.
        node.doc_string = ""
        del node.metadata_props[:]
    onnx.helper.set_model_props(graph, {"laneway": info.model_dump_json(), "weights_crc32": _checksum(graph)})
    with atomic_path(path) as partial:
        partial.write_bytes(graph.SerializeToString())


def find_model(name: str, shipped: Path, suffix: str = ".onnx") -> Path:
    """The file meant by a path, or by the name of a model in the folder `shipped`."""
    choices = {path.stem: path for path in sorted(shipped.glob(f"*{suffix}"))}
    path = choices.get(name, Path(name).expanduser())
    if not path.is_file():
        raise LanewayError(f"no model '{name}': give a {suffix} file or one of {', '.join(choices)}")
    if path.stat().st_size > LARGEST_MODEL_BYTES:
        raise LanewayError(f"{path} is larger than 1 GiB, the limit for a model")
    return path


def open_model(name: str, kind: str, shipped: Path) -> Model:
    path = find_model(name, shipped)
    data = path.read_bytes()
    try:
        graph = onnx.ModelProto.FromString(data)
    except DecodeError:
        raise LanewayError(f"{path} is damaged or is not an ONNX model") from None
    properties = {entry.key: entry.value for entry in graph.metadata_props}
    if "laneway" not in properties:
        raise LanewayError(f"{path} has no Laneway metadata: it is cut short, or Laneway did not export it")
    if properties.get("weights_crc32") != _checksum(graph):
        raise LanewayError(f"{path} is damaged: its weights do not match their checksum")
    return Model(path, parse_info(properties["laneway"], kind, path), data)


def parse_info(text: str, kind: str, path: Path) -> ModelInfo:
    try:
        info = ModelInfo.model_validate_json(text)
    except ValidationError:
        raise LanewayError(f"{path} is damaged or too new: its metadata cannot be read") from None
    if info.format_version > FORMAT_VERSION:
        raise LanewayError(f"{path} has model format {info.format_version}: upgrade Laneway to read it")
    if info.kind != kind:
        raise LanewayError(f"{path} is a {info.kind} model, and a {kind} model is needed here")
    return info


def _checksum(graph: onnx.ModelProto) -> str:
    crc = 0
    for tensor in graph.graph.initializer:
        crc = zlib.crc32(tensor.raw_data, crc)
    return f"{crc:08x}"

"""The only way in to OpenVINO and ONNX Runtime, since both send usage events unless stopped."""

import importlib
import os
import sys
from types import ModuleType

from lane_core.errors import LanewayError


def import_openvino() -> ModuleType:
    """Importing OpenVINO's model converter sends an event. Laneway needs no converter, so it stays out."""
    converter = "openvino.tools.ovc"
    if "openvino" in sys.modules:
        return sys.modules["openvino"]
    sys.modules[converter] = None  # type: ignore[assignment]
    try:
        return _import("openvino")
    finally:
        del sys.modules[converter]


def import_onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime = _import("onnxruntime")
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise LanewayError(f"{name} is not installed: pip install {name}") from None

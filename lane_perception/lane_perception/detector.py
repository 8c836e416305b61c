"""Lane boundaries, road users and the road's surface in one image, with no memory of earlier ones."""

from dataclasses import dataclass
from typing import Protocol

import cv2
from pydantic import Field

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import ModelInfo, open_model
from lane_perception.architectures import SHIPPED_MODELS
from lane_perception.box_decoding import ObjectBox, decode_boxes
from lane_perception.decoding import Detection, decode


class DetectorSettings(InferenceSettings):
    model: str = Field("default", description="default, erf, or the path of a model file.")
    min_confidence: float = Field(0.52, ge=0.01, le=1, description="Weaker lanes are dropped.")
    min_object_confidence: float = Field(0.35, ge=0.01, le=1, description="Weaker road users are dropped.")


@dataclass(frozen=True)
class Sight:
    """What one pass of the network saw. None means that the model does not look for it."""

    lanes: list[Detection]
    boxes: list[ObjectBox] | None
    """Most confident first."""
    road: Array | None
    """The probability of road surface: a small float32 map, stretched over the whole frame."""


class Runner(Protocol):
    info: ModelInfo
    backend: str

    def run(self, image: Image) -> dict[str, Array]: ...


class LaneDetector:
    def __init__(self, settings: DetectorSettings | None = None, runner: Runner | None = None) -> None:
        self.settings = settings or DetectorSettings()
        self.runner = runner or _runner(self.settings)

    def detect(self, image: Image) -> list[Detection]:
        """The boundaries in an 8-bit BGR image of any size, most confident first."""
        return decode(self._run(image), (image.shape[1], image.shape[0]), self.settings.min_confidence)

    def look(self, image: Image) -> Sight:
        """The boundaries, the road users and the road's surface, from one pass of the network."""
        outputs, size = self._run(image), (image.shape[1], image.shape[0])
        lanes, boxes = decode(outputs, size, self.settings.min_confidence), None
        if "object_scores" in outputs:
            boxes = decode_boxes(outputs, size, self.settings.min_object_confidence)
        # The runner writes the next frame's outputs into the same memory.
        return Sight(lanes, boxes, outputs["road"].copy() if "road" in outputs else None)

    def _run(self, image: Image) -> dict[str, Array]:
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != "uint8" or not image.size:
            raise LanewayError(f"expected an 8-bit BGR image, not {image.dtype} of shape {image.shape}")
        return self.runner.run(shrink(image, self.runner.info.input_size))


def shrink(image: Image, size: tuple[int, int]) -> Image:
    """Resize without skipping thin paint, in a fraction of the time that INTER_AREA takes at odd ratios."""
    if image.shape[1] > 3 * size[0]:
        image = cv2.resize(image, (2 * size[0], 2 * size[1]))
    return cv2.resize(image, size)


def _runner(settings: DetectorSettings) -> Runner:
    float_weights = settings.model.endswith(".safetensors")
    on_cuda = settings.backend == "cuda"
    if not float_weights and not (on_cuda and settings.model == "default"):
        return Network(open_model(settings.model, "lanes", SHIPPED_MODELS), settings)
    try:
        from lane_perception.network.runner import CudaRunner, EagerRunner
        from lane_perception.network.weights import load_weights
    except ModuleNotFoundError as error:
        raise LanewayError(f"float weights and CUDA need {error.name}: install the train extra") from None
    network, info = load_weights(settings.model)
    return CudaRunner(network, info) if on_cuda else EagerRunner(network, info)

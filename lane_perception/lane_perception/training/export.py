"""From float weights to a model file, in float32 or int8."""

import logging
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import onnx
from onnx.numpy_helper import to_array

from lane_core.arrays import Array, Image
from lane_core.images import read_image
from lane_core.model_file import ModelInfo, open_model, save_model
from lane_core.runtimes import import_onnxruntime
from lane_core.training import to_onnx
from lane_perception.architectures import SHIPPED_MODELS
from lane_perception.datasets.sample import Sample
from lane_perception.datasets.scene_sample import SceneSample
from lane_perception.detector import shrink
from lane_perception.network.condlanenet import CondLaneNet

CALIBRATION_IMAGES = 96
# The names of the tensors that each task depends on.
LANE_TENSORS = re.compile(r"(?!/scene/)")
SCENE_TENSORS = re.compile(r"/scene/|/Mul_output|/backbone/body/(act1|blocks\.[01])/")

Scales: TypeAlias = dict[str, list[dict[str, Array]]]


def calibration_images(datasets: Sequence[Sequence[Sample | SceneSample]]) -> Iterator[Image]:
    """Evenly spaced frames, equally many from each dataset, taken in turns."""
    each = max(1, CALIBRATION_IMAGES // len(datasets))
    for turn in range(each):
        for samples in datasets:
            yield read_image(samples[turn * len(samples) // each].image)


def scales_of(model: str, tensors: re.Pattern[str]) -> Scales:
    """An int8 model's scales for these tensors. Layers that were frozen keep them, and so their results."""
    graph = onnx.ModelProto.FromString(open_model(model, "lanes", SHIPPED_MODELS).graph).graph
    values = {tensor.name: tensor for tensor in graph.initializer}
    return {
        node.input[0]: [
            {"scale": to_array(values[node.input[1]]), "zero_point": to_array(values[node.input[2]])}
        ]
        for node in graph.node
        if node.op_type == "QuantizeLinear" and tensors.match(node.input[0])
    }


def export(
    network: CondLaneNet,
    info: ModelInfo,
    path: Path,
    calibration: Iterable[Image] | None,
    kept_scales: Scales | None = None,
) -> None:
    """Write an int8 model scaled to the `calibration` images, or a float32 one without them."""
    graph = to_onnx(network.cpu(), info.input_size, list(network.outputs))
    if calibration is not None:
        graph = _quantised(
            graph, [shrink(image, info.input_size) for image in calibration], kept_scales or {}
        )
        info = info.model_copy(update={"precision": "int8"})
    save_model(graph, info, path)


def _quantised(graph: onnx.ModelProto, images: list[Image], kept_scales: Scales) -> onnx.ModelProto:
    onnxruntime = import_onnxruntime()
    from onnxruntime import quantization

    class Images(quantization.CalibrationDataReader):
        remaining = iter(images)

        def get_next(self) -> dict[str, Array] | None:
            return next(({"image": image[None]} for image in self.remaining), None)

    with tempfile.TemporaryDirectory() as folder:
        source, folded, target = (str(Path(folder, f"{name}.onnx")) for name in ("source", "folded", "int8"))
        onnx.save(graph, source)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
        folded_graph = onnx.load(folded)
        tensors = {name for node in folded_graph.graph.node for name in node.output}
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                folded,
                target,
                Images(),
                nodes_to_quantize=_worth_quantising(folded_graph),
                per_channel=True,
                # Seven-bit weights, because eight can overflow on processors that have only AVX2.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                extra_options={
                    "OpTypesToExcludeOutputQuantization": ["Conv"],
                    "QuantizeBias": False,
                    "ForceQuantizeNoInputCheck": True,
                    "CalibMovingAverage": True,
                    "CalibMaxIntermediateOutputs": None,
                    "TensorQuantOverrides": {
                        name: kept_scales[name] for name in kept_scales.keys() & tensors
                    },
                },
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(target)


def _worth_quantising(graph: onnx.ModelProto) -> list[str]:
    """The image convolutions and the pooling between them. What follows is small, and sets the precision."""
    ranks = {tensor.name: len(tensor.dims) for tensor in graph.graph.initializer}
    nodes = graph.graph.node
    convolutions = [node for node in nodes if node.op_type == "Conv" and ranks.get(node.input[1]) == 4]
    convolved = {node.input[0] for node in convolutions}
    pools = [node for node in nodes if node.op_type == "MaxPool" and node.output[0] in convolved]
    return [node.name for node in convolutions + pools]

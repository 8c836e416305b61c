"""From float weights to a model file, in float32 or int8."""

import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import onnx

from lane_core.arrays import Array, Image
from lane_core.images import read_image
from lane_core.model_file import ModelInfo, save_model
from lane_core.runtimes import import_onnxruntime
from lane_core.training import to_onnx
from lane_perception.datasets.sample import Sample
from lane_perception.detector import shrink
from lane_perception.network.condlanenet import OUTPUTS, CondLaneNet

CALIBRATION_IMAGES = 96


def calibration_images(datasets: Sequence[Sequence[Sample]]) -> Iterator[Image]:
    """Evenly spaced frames, equally many from each dataset, taken in turns."""
    each = max(1, CALIBRATION_IMAGES // len(datasets))
    for turn in range(each):
        for samples in datasets:
            yield read_image(samples[turn * len(samples) // each].image)


def export(network: CondLaneNet, info: ModelInfo, path: Path, calibration: Iterable[Image] | None) -> None:
    """Write an int8 model scaled to the `calibration` images, or a float32 one without them."""
    graph = to_onnx(network.cpu(), info.input_size, list(OUTPUTS))
    if calibration is not None:
        graph = _quantised(graph, [shrink(image, info.input_size) for image in calibration])
        info = info.model_copy(update={"precision": "int8"})
    save_model(graph, info, path)


def _quantised(graph: onnx.ModelProto, images: list[Image]) -> onnx.ModelProto:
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
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                folded,
                target,
                Images(),
                nodes_to_quantize=_worth_quantising(onnx.load(folded)),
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

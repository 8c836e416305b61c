"""Which pixels a steering network responds to: VisualBackProp (Bojarski et al., 2016)."""

from dataclasses import replace

import cv2
import numpy as np
import onnx

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.inference import InferenceSettings, Network
from lane_core.model_file import Model
from steering_control.view import INPUT_SIZE


class Saliency:
    """Runs a copy of the graph that also gives each convolution's activations, so driving pays nothing."""

    def __init__(self, model: Model, settings: InferenceSettings | None = None) -> None:
        graph = onnx.ModelProto.FromString(model.graph)
        convolved = {node.output[0] for node in graph.graph.node if node.op_type == "Conv"}
        self._layers = [node.output[0] for node in graph.graph.node if convolved.intersection(node.input)]
        if not self._layers:
            raise LanewayError(f"{model.path} has no convolutions to take saliency from")
        graph.graph.output.extend(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in self._layers
        )
        self._network = Network(replace(model, graph=graph.SerializeToString()), settings)

    def of(self, view: Image) -> Array:
        """From 0 to 1 for each input pixel: the product of every layer's mean activation."""
        outputs = self._network.run(view)
        product = np.ones((1, 1), np.float32)
        for name in reversed(self._layers):
            activation = np.maximum(outputs[name], 0).mean(axis=0)
            product = activation * cv2.resize(product, activation.shape[::-1])
        return cv2.resize(product / max(float(product.max()), 1e-12), INPUT_SIZE)

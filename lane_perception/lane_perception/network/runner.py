"""The torch back end: eager on the CPU, and a recorded graph in half precision on CUDA."""

import torch
from torch import Tensor

from lane_core.arrays import Array, Image
from lane_core.errors import LanewayError
from lane_core.model_file import ModelInfo
from lane_perception.network.condlanenet import CondLaneNet


class EagerRunner:
    backend = "torch"

    def __init__(self, network: CondLaneNet, info: ModelInfo, device: str = "cpu") -> None:
        self.info, self.device = info, device
        self.network = network.to(device).eval()

    @torch.inference_mode()
    def run(self, image: Image) -> dict[str, Array]:
        outputs = self.network(torch.from_numpy(image)[None].to(self.device))
        return {
            name: value[0].cpu().numpy() for name, value in zip(self.network.outputs, outputs, strict=True)
        }


class CudaRunner:
    """Copies and kernels are recorded once and replayed, so a frame allocates nothing."""

    backend = "cuda"

    @torch.no_grad()
    def __init__(self, network: CondLaneNet, info: ModelInfo) -> None:
        if not torch.cuda.is_available():
            raise LanewayError("the cuda back end needs an NVIDIA GPU that torch can see: use auto")
        self.info = info
        self._network = network.to("cuda", memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
        width, height = info.input_size
        self._image = torch.zeros(1, height, width, 3, dtype=torch.uint8).pin_memory()
        with torch.cuda.stream(torch.cuda.Stream()):
            self._outputs = [value.cpu().pin_memory() for value in self._forward()]
        torch.cuda.synchronize()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph):
            for output, value in zip(self._outputs, self._forward(), strict=True):
                output.copy_(value, non_blocking=True)
        self._arrays = {
            name: value[0].numpy() for name, value in zip(network.outputs, self._outputs, strict=True)
        }

    def run(self, image: Image) -> dict[str, Array]:
        self._image.numpy()[0] = image
        self._graph.replay()
        torch.cuda.current_stream().synchronize()
        return self._arrays

    def _forward(self) -> tuple[Tensor, ...]:
        with torch.autocast("cuda", torch.float16, cache_enabled=False):
            return self._network(self._image.to("cuda", non_blocking=True))

"""The CUDA back end against eager torch on the same card."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

import cv2
import torch

from lane_perception.detector import LaneDetector
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.runner import CudaRunner, EagerRunner
from lane_perception.network.weights import describe, load_weights
from lane_sim.roads.stills import road_still
from lane_tools.bench.timing import SIZES, Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        return
    frame = cv2.resize(road_still(0).image, SIZES["720p"])
    networks = {"default model": load_weights("default")[0], "CondLaneNet-small": CondLaneNet("resnet18")}
    for name, network in networks.items():
        info = describe(network, "", "")
        runners = (EagerRunner(deepcopy(network), info, "cuda"), CudaRunner(network, info))
        eager, ours = bench.milliseconds(*(partial(LaneDetector(runner=r).detect, frame) for r in runners))
        yield Figure(f"{name} on CUDA, 720p frame to polylines", ours, "ms")
        yield Figure(f"{name} on CUDA, against eager torch", eager / ours, "×")

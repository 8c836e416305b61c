"""The plain ERFNet baseline of the cross-dataset study: lane pixels against the rest, scored by IoU."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from lane_core.arrays import Array
from lane_perception import metrics
from lane_perception.architectures import ARCHITECTURES
from lane_perception.datasets import Dataset
from lane_perception.network.erfnet import ErfSegmenter
from lane_perception.training.examples import Examples, Source, load_example
from lane_perception.training.loop import Schedule, Training
from lane_perception.training.targets import boundary_mask
from lane_perception.training.viewpoints import Example, in_frame

SIZE = ARCHITECTURES["erf"].input_size
# CULane's masks are 16 pixels wide at twice this width.
THICKNESS_PX = 8
LANE_PIXEL_WEIGHT = 2.5


def segmentation_training(network: ErfSegmenter, sources: Sequence[Source], schedule: Schedule) -> Training:
    return Training(network, _loss, Examples(sources, SIZE, _encode, schedule.seed), schedule)


@torch.inference_mode()
def evaluate_segmentation(
    network: ErfSegmenter, dataset: Dataset, device: str
) -> dict[str, metrics.Estimate]:
    network = network.to(device).eval()
    counts = []
    for sample in dataset.samples:
        example = load_example(sample)
        logits = network(torch.from_numpy(cv2.resize(example.image, SIZE))[None].to(device))
        found, truth = logits[0].cpu().numpy() > 0, _mask(example)
        shared = [np.sum(found & truth), np.sum(~found & ~truth)]
        counts.append([shared, [np.sum(found | truth), np.sum(~found | ~truth)]])
    estimates = metrics.bootstrap(np.array(counts), lambda c: c[:, 0].sum(0) / c[:, 1].sum(0).clip(min=1))
    return dict(zip(("lane_iou", "background_iou"), estimates, strict=True))


def _mask(example: Example) -> Array:
    lanes = [lane for lane in map(in_frame, example.lanes) if lane is not None]
    return boundary_mask(lanes, SIZE, THICKNESS_PX) > 0


def _encode(example: Example, _: Generator) -> dict[str, Array]:
    return {"image": example.image, "mask": _mask(example)}


def _loss(network: ErfSegmenter, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    truth = batch["mask"].float()
    weights = 1 + (LANE_PIXEL_WEIGHT - 1) * truth
    logits = network(batch["image"]).float()
    return {"mask": functional.binary_cross_entropy_with_logits(logits, truth, weights)}

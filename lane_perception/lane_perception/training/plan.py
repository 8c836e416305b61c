"""Chooses what to train from what a user's datasets are labelled with, and keeps the rest as it was."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lane_core.model_file import find_model
from lane_perception.architectures import SHIPPED_MODELS
from lane_perception.datasets import Dataset, open_dataset
from lane_perception.datasets.native import LABELS
from lane_perception.datasets.sample import Sample
from lane_perception.datasets.scenes import find_scenes
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.weights import SUFFIX
from lane_perception.training.examples import Source
from lane_perception.training.export import LANE_TENSORS, SCENE_TENSORS, Scales, scales_of
from lane_perception.training.loop import Schedule, Training, lane_training
from lane_perception.training.scene_examples import SceneSource
from lane_perception.training.scene_loop import joint_training, scene_training

LEFT_OUT_SHARE, MOST_LEFT_OUT, FEWEST_TO_SPLIT = 1 / 6, 200, 12
GAP_SHARE = 0.2
"""Of the frames left out: as many again before them are neither trained on nor scored."""
ALL_TENSORS = re.compile("")


@dataclass(frozen=True)
class Plan:
    lanes: list[Source]
    scenes: list[SceneSource]
    left_out: list[Dataset]
    """Frames of the lane datasets that are not trained on."""

    @classmethod
    def for_datasets(cls, paths: Sequence[Path], leave_out: bool = False) -> "Plan":
        plan = cls([], [], [])
        for path in paths:
            if scenes := find_scenes(path, "train"):
                plan.scenes.append(SceneSource(path.resolve().name, scenes, 1.0))
            if not scenes or (path / LABELS).exists():
                dataset = open_dataset(path, "train")
                samples = dataset.samples
                if leave_out and len(samples) >= FEWEST_TO_SPLIT:
                    samples, last = split_in_time(samples)
                    plan.left_out.append(replace(dataset, samples=last))
                plan.lanes.append(Source(dataset.name, samples, 1.0))
        return plan

    @property
    def sources(self) -> list[Source | SceneSource]:
        return [*self.lanes, *self.scenes]

    def training(self, network: CondLaneNet, schedule: Schedule, fine_tuning: bool) -> Training:
        if not self.scenes:
            return lane_training(network, self.lanes, schedule, fine_tuning)
        if not self.lanes:
            return scene_training(network, self.scenes, schedule, fine_tuning=fine_tuning)
        return joint_training(network, self.lanes, self.scenes, schedule, fine_tuning)

    def kept_scales(self, network: CondLaneNet, model: Path, rehearsed: bool) -> Scales:
        """The starting model's int8 scales, for the layers that stay frozen or are rehearsed."""
        if model.suffix != ".onnx":
            return {}
        if rehearsed:
            return scales_of(str(model), ALL_TENSORS)
        if not self.lanes:
            return scales_of(str(model), LANE_TENSORS)
        return scales_of(str(model), SCENE_TENSORS) if network.scene and not self.scenes else {}


def starting_model(start: str) -> Path:
    """The model file beside the weights `start`, or the weights themselves if there is none."""
    weights = find_model(start, SHIPPED_MODELS, SUFFIX)
    return model if (model := weights.with_suffix(".onnx")).exists() else weights


def split_in_time(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The early frames and the last, by the numbers in their paths. A gap keeps near twins apart."""
    ordered = sorted(samples, key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(24), str(each.image)))
    last = min(round(LEFT_OUT_SHARE * len(ordered)), MOST_LEFT_OUT)
    gap = math.ceil(last * GAP_SHARE)
    return ordered[: -last - gap], ordered[-last:]

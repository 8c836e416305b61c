"""Chooses what to train from what a user's datasets are labelled with, and keeps the rest as it was."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lane_core.model_file import find_model
from lane_perception.architectures import SHIPPED_MODELS
from lane_perception.datasets import open_dataset
from lane_perception.datasets.native import LABELS
from lane_perception.datasets.scenes import find_scenes
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.weights import SUFFIX
from lane_perception.training.examples import Source
from lane_perception.training.export import LANE_TENSORS, SCENE_TENSORS, Scales, scales_of
from lane_perception.training.loop import Schedule, Training, lane_training
from lane_perception.training.scene_examples import SceneSource
from lane_perception.training.scene_loop import joint_training, scene_training


@dataclass(frozen=True)
class Plan:
    lanes: list[Source]
    scenes: list[SceneSource]

    @classmethod
    def for_datasets(cls, paths: Sequence[Path]) -> "Plan":
        plan = cls([], [])
        for path in paths:
            if scenes := find_scenes(path, "train"):
                plan.scenes.append(SceneSource(path.resolve().name, scenes, 1.0))
            if not scenes or (path / LABELS).exists():
                dataset = open_dataset(path, "train")
                plan.lanes.append(Source(dataset.name, dataset.samples, 1.0))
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

    def frozen_scales(self, network: CondLaneNet, start: str) -> Scales:
        """The int8 scales of the layers that stay frozen, from the model file beside the weights `start`."""
        model = find_model(start, SHIPPED_MODELS, SUFFIX).with_suffix(".onnx")
        if model.exists() and not self.lanes:
            return scales_of(str(model), LANE_TENSORS)
        if model.exists() and not self.scenes and network.scene:
            return scales_of(str(model), SCENE_TENSORS)
        return {}

"""Trains a steering network on redrawn stills, and exports it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import lightning
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from lane_core.model_file import ModelInfo, open_model, save_model
from lane_core.training import fit, to_onnx
from steering_control.network import SteeringNetwork
from steering_control.pipeline import MODELS
from steering_control.training.loop import MODEL_FILE, OUTPUTS, PREPROCESSING, WEIGHT_DECAY, outputs
from steering_control.training.road_examples import RoadBatches, RoadData
from steering_control.training.road_stills import FOLLOWER, ROAD_VIEW
from steering_control.training.settings import TrainingSettings
from steering_control.view import INPUT_SIZE

ROAD_OUTPUTS = {**OUTPUTS, "speed": "m/s", "road": "log-odds that the picture is of a road"}
ANGLE_SCALE = 0.04
HUBER_LIMIT = 0.1
"""In units of ANGLE_SCALE. Larger errors count linearly, since some labels are wrong."""
SPEED_WEIGHT, ROAD_WEIGHT = 0.5, 0.3
WARM_UP_STEPS, DECAY_SHARE = 100, 0.35
VALIDATION_SHARE = 0.04
"""Of an epoch's size."""


def train_on_stills(training: RoadData, validation: RoadData, recipe: TrainingSettings, folder: Path) -> None:
    """Write MODEL_FILE in `folder`, going on from the checkpoint there."""
    results = outputs(folder, resume=True)
    torch.manual_seed(recipe.seed)
    learner = RoadLearner(training, validation, recipe)
    fit(learner, folder, True, max_epochs=recipe.epochs, devices=1, reload_dataloaders_every_n_epochs=1)
    details = {"view": asdict(ROAD_VIEW), "wheelbase": FOLLOWER.wheelbase}
    info = ModelInfo(
        kind="steering",
        input_size=INPUT_SIZE,
        preprocessing=PREPROCESSING,
        outputs=ROAD_OUTPUTS,
        training_data=recipe.training_data,
        terms=recipe.terms,
        details=details | recipe.model_dump(include={"variant", "valid_for"}),
    )
    with results.writing() as stage:
        save_model(to_onnx(learner.network.cpu(), INPUT_SIZE, list(ROAD_OUTPUTS)), info, stage / MODEL_FILE)


class RoadLearner(lightning.LightningModule):
    def __init__(self, training: RoadData, validation: RoadData, recipe: TrainingSettings) -> None:
        super().__init__()
        self.training_data, self.validation_data, self.recipe = training, validation, recipe
        self.batches = recipe.epoch_size // recipe.batch_size
        self.network = SteeringNetwork(
            recipe.variant, recipe.batch_norm, ANGLE_SCALE, FOLLOWER.settings.speed, judges_road=True
        )
        _start_from_sim(self.network)
        self.hparams["stills"] = [len(source.stills) for source in training.sources]

    def train_dataloader(self) -> DataLoader[tuple[Tensor, ...]]:
        seed = (self.recipe.seed, self.current_epoch)
        return DataLoader(RoadBatches(self.training_data, self.batches, self.recipe.batch_size, seed), None)

    def val_dataloader(self) -> DataLoader[tuple[Tensor, ...]]:
        count = max(round(VALIDATION_SHARE * self.batches), 1)
        return DataLoader(RoadBatches(self.validation_data, count, self.recipe.batch_size, ()), None)

    def training_step(self, batch: tuple[Tensor, ...]) -> Tensor:
        return self._loss(batch, "training")

    def validation_step(self, batch: tuple[Tensor, ...]) -> None:
        self._loss(batch, "validation")

    def _loss(self, batch: tuple[Tensor, ...], part: str) -> Tensor:
        images, angles, speeds = batch
        angle, speed, road = (output[:, 0] for output in self.network(images))
        is_road = angles.isfinite()
        angle_errors, speed_errors = (
            (ours - theirs.nan_to_num()) * is_road for ours, theirs in ((angle, angles), (speed, speeds))
        )
        figures = {
            f"{part} angle error": angle_errors.abs().sum() / is_road.sum().clamp(min=1),
            f"{part} misjudged": ((road > 0) != is_road).float().mean(),
        }
        self.log_dict(figures, on_step=False, on_epoch=True, batch_size=len(images))
        angle_loss, speed_loss = (
            functional.smooth_l1_loss(errors, torch.zeros_like(errors), beta=HUBER_LIMIT)
            for errors in (angle_errors / ANGLE_SCALE, speed_errors / FOLLOWER.settings.speed)
        )
        road_loss = functional.binary_cross_entropy_with_logits(road, is_road.float())
        return angle_loss + SPEED_WEIGHT * speed_loss + ROAD_WEIGHT * road_loss

    def configure_optimizers(self) -> Any:
        """The rate is level until near the end, so a run can be made longer or shorter on the way."""
        optimizer = torch.optim.AdamW(
            self.parameters(), self.recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        steps = self.recipe.epochs * self.batches

        def rate(step: int) -> float:
            return min((step + 1) / WARM_UP_STEPS, 1.0, max(1 - step / steps, 0.0) / DECAY_SHARE)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def _start_from_sim(network: SteeringNetwork) -> None:
    """That model knows lines. Its first convolution stays as it is, which saves a third of a step."""
    graph = onnx.ModelProto.FromString(open_model("sim", "steering", MODELS).graph).graph
    tensors = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    learnt = [tensors[node.input[1]] for node in graph.node if node.op_type in ("Conv", "Gemm")]
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    with torch.no_grad():
        for layer, weights in zip(layers, learnt, strict=True):
            layer.weight[: len(weights)] = weights
    network.layers[:2].requires_grad_(False)

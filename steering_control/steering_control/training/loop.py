"""Trains a steering network on recorded drives, and exports it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from lane_core.arrays import Image
from lane_core.errors import LanewayError
from lane_core.files import atomic_path
from lane_core.model_file import ModelInfo, save_model
from lane_core.outputs import Outputs
from lane_core.training import check_run, fit, to_onnx
from steering_control.network import SteeringNetwork
from steering_control.training.augmentation import augment
from steering_control.training.recordings import Recording, draw_chances
from steering_control.training.resuming import fingerprint, listed_run
from steering_control.training.settings import Profile, TrainingSettings
from steering_control.view import INPUT_SIZE, View

MODEL_FILE, HISTORY_FILE, PLOT_FILE = RESULT_FILES = "model.onnx", "history.json", "loss.png"
OUTPUTS = {
    "steering_angle": "road wheel, radians, left positive",
    "speed": "m/s; zero if the drives had no speeds",
}
PREPROCESSING = "Rows view.top to view.bottom, as fractions of the height, resized; 8-bit BGR."
SPEED_WEIGHT = 0.3
# In typical angles. Larger errors count linearly, since a driver's swerves are not in the picture.
HUBER_LIMIT = 0.25
SMALLEST_ANGLE_SCALE = 0.005
WARM_UP = 0.03
WEIGHT_DECAY = 0.05
VALIDATION_BATCH = 64
RUN = "drives or settings"

Batch = tuple[Tensor, Tensor, Tensor]
Vary = Callable[[Image, float, np.random.Generator], tuple[Image, float]]
Samples = list[tuple[Recording, int]]


def outputs(folder: Path, resume: bool) -> Outputs:
    return Outputs("train steering", folder, RESULT_FILES, overwrite=resume)


def train(
    recordings: Sequence[Recording],
    view: View,
    profile: Profile,
    recipe: TrainingSettings,
    folder: Path,
    resume: bool = False,
) -> list[dict[str, float]]:
    """Write RESULT_FILES and a checkpoint in `folder`. Gives each epoch's mean squared errors, in rad²."""
    results = outputs(folder, resume)
    check_run(results, resume)
    torch.manual_seed(recipe.seed)
    learner = Learner(recordings, profile, recipe)
    if resume and (listed := listed_run(folder)):
        learner.check_is(listed)
    else:
        learner.hparams[RUN] = learner.fingerprint
    fit(learner, folder, resume, max_epochs=recipe.epochs, devices=1, reload_dataloaders_every_n_epochs=1)
    if not all(weights.isfinite().all() for weights in learner.parameters()):
        raise LanewayError("training diverged: lower learning_rate, and check the drives' angles")
    info = ModelInfo(
        kind="steering",
        input_size=INPUT_SIZE,
        preprocessing=PREPROCESSING,
        outputs=OUTPUTS,
        training_data=recipe.training_data or ", ".join(recording.name for recording in recordings),
        terms=recipe.terms,
        details=_details(recordings, view, recipe),
    )
    report = {"recipe": recipe.model_dump(), "profile": profile.model_dump(), "epochs": learner.history}
    with results.writing() as stage:
        save_model(to_onnx(learner.network.cpu(), INPUT_SIZE, list(OUTPUTS)), info, stage / MODEL_FILE)
        with atomic_path(stage / HISTORY_FILE) as unfinished:
            unfinished.write_text(json.dumps(report, indent=1))
        plot_losses({recipe.variant: learner.history}, stage / PLOT_FILE)
    return learner.history


def _details(recordings: Sequence[Recording], view: View, recipe: TrainingSettings) -> dict[str, Any]:
    """A wrong wheelbase would scale every turn, so none is stated unless all the drives have the same."""
    details = {"view": asdict(view), "variant": recipe.variant, "valid_for": recipe.valid_for}
    wheelbase, *others = {recording.wheelbase for recording in recordings}
    return {**details, "wheelbase": wheelbase} if wheelbase and not others else details


def plot_losses(histories: dict[str, list[dict[str, float]]], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for index, (name, history) in enumerate(histories.items()):
        for part, style in (("training", "--"), ("validation", "o-")):
            losses = [epoch[part] for epoch in history]
            axes.plot(range(1, len(losses) + 1), losses, f"C{index}{style}", label=f"{name}, {part}")
    axes.set(xlabel="epoch", ylabel="mean squared error of the angle (rad²)", yscale="log")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    with atomic_path(path) as unfinished:
        figure.savefig(unfinished)


class Learner(lightning.LightningModule):
    def __init__(self, recordings: Sequence[Recording], profile: Profile, recipe: TrainingSettings) -> None:
        super().__init__()
        self.profile, self.recipe = profile, recipe
        splits = [(recording, *recording.split(recipe.validation)) for recording in recordings]
        self.training_samples = [(recording, int(i)) for recording, early, _ in splits for i in early]
        self.validation_samples = [(recording, int(i)) for recording, _, late in splits for i in late]
        if not self.training_samples or not self.validation_samples:
            raise LanewayError("the drives are too short to keep their ends back for validation")
        angles = [recording.angles[early] for recording, early, _ in splits if len(early)]
        speeds = np.concatenate([recording.speeds[early] for recording, early, _ in splits])
        self.chances = draw_chances(angles, recipe.balance)
        angle_scale = max(math.sqrt(np.mean(np.square(np.concatenate(angles)))), SMALLEST_ANGLE_SCALE)
        speed_scale = float(np.nanmean(np.abs(speeds))) if np.isfinite(speeds).any() else 0.0
        self.network = SteeringNetwork(recipe.variant, recipe.batch_norm, angle_scale, speed_scale)
        self.history: list[dict[str, float]] = []
        self.fingerprint = fingerprint(recordings, profile, recipe)

    def check_is(self, listed: dict[str, Any]) -> None:
        """Refuse to go on from a checkpoint of 0.1.0 that lists another run than this."""
        run = self.recipe.model_dump() | self.profile.model_dump()
        run |= {"images": len(self.training_samples), "angle_scale": float(self.network.angle_scale)}
        for name, value in listed.items():
            is_close = isinstance(value, float) and math.isclose(value, run[name], rel_tol=1e-6)
            if value != run[name] and not is_close:
                raise LanewayError(f"the checkpoint is of a run with other {RUN}: choose another --out")

    def train_dataloader(self) -> DataLoader[Batch]:
        seed = (self.recipe.seed, self.current_epoch)
        draws = np.random.default_rng(seed).choice(
            len(self.training_samples), self.recipe.epoch_size, p=self.chances
        )
        samples = [self.training_samples[i] for i in draws]
        vary = partial(augment, profile=self.profile, negatives=self.recipe.negatives)
        return DataLoader(Batches(samples, self.recipe.batch_size, vary, seed), batch_size=None)

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(Batches(self.validation_samples, VALIDATION_BATCH), batch_size=None)

    def training_step(self, batch: Batch) -> Tensor:
        angle_errors, speed_errors = self._errors(batch, "training")
        angle_errors = angle_errors / self.network.angle_scale
        speed_errors = speed_errors / self.network.speed_scale.clamp(min=1.0)
        zero = torch.zeros_like(angle_errors)
        angle_loss, speed_loss = (
            functional.smooth_l1_loss(e, zero, beta=HUBER_LIMIT) for e in (angle_errors, speed_errors)
        )
        return angle_loss + SPEED_WEIGHT * speed_loss

    def validation_step(self, batch: Batch) -> None:
        self._errors(batch, "validation")

    def _errors(self, batch: Batch, part: str) -> tuple[Tensor, Tensor]:
        images, angles, speeds = batch
        angle, speed = (output[:, 0] for output in self.network(images))
        self.log(
            part, (angle - angles).square().mean(), True, on_step=False, on_epoch=True, batch_size=len(images)
        )
        return angle - angles, (speed - speeds.nan_to_num()) * speeds.isfinite()

    def on_train_epoch_end(self) -> None:
        metrics = self.trainer.callback_metrics
        self.history.append({part: float(metrics.get(part, math.nan)) for part in ("training", "validation")})

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["steering"] = {"history": self.history}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["steering"]["history"]
        self.hparams[RUN] = self.fingerprint
        if checkpoint["epoch"] > self.recipe.epochs:
            raise LanewayError(f"the checkpoint has done {checkpoint['epoch']} epochs: ask for at least that")

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.parameters(), self.recipe.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
        )
        steps = self.recipe.epochs * math.ceil(self.recipe.epoch_size / self.recipe.batch_size)

        def rate(step: int) -> float:
            return min((step + 1) / (WARM_UP * steps), (1 + math.cos(math.pi * step / steps)) / 2)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


class Batches(Dataset[Batch]):
    """Whole batches. Each has its own seed, so a run repeats exactly."""

    def __init__(
        self, samples: Samples, size: int, vary: Vary | None = None, seed: tuple[int, ...] = ()
    ) -> None:
        self.samples, self.size, self.vary, self.seed = samples, size, vary, seed

    def __len__(self) -> int:
        return math.ceil(len(self.samples) / self.size)

    def __getitem__(self, index: int) -> Batch:
        samples = self.samples[index * self.size : (index + 1) * self.size]
        pairs = [(recording.images[i], float(recording.angles[i])) for recording, i in samples]
        if self.vary is not None:
            rng = np.random.default_rng((*self.seed, index))
            pairs = [self.vary(image, angle, rng) for image, angle in pairs]
        images, angles = zip(*pairs, strict=True)
        speeds = [float(recording.speeds[i]) for recording, i in samples]
        return torch.from_numpy(np.stack(images)), torch.tensor(angles), torch.tensor(speeds)

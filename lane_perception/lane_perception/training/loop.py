"""Trains a lane network with Lightning."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import lightning
import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from lane_core.arrays import Array
from lane_core.settings import Settings
from lane_core.training import fit
from lane_perception.architectures import Architecture
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.training.examples import Examples, Source
from lane_perception.training.losses import losses
from lane_perception.training.targets import encode
from lane_perception.training.viewpoints import Example

WARM_UP_SHARE = 0.04
# Pretrained features are worth keeping, and a transformer's are easily destroyed.
BACKBONE_RATES = {"slim": 0.5, "teacher": 0.06, "erf": 1.0}


class Schedule(Settings):
    steps: int = Field(10_000, ge=1)
    batch_size: int = Field(16, ge=2, description="On each device.")
    learning_rate: float = Field(1e-3, gt=0)
    workers: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 16) - 1, ge=0)
    devices: int = Field(1, ge=1)
    machines: int = Field(1, ge=1)
    seed: int = Field(0, ge=0)
    warm_up_steps: int | None = Field(None, ge=1, description="4% of the steps, unless given.")
    decay: bool = Field(True, description="Without it the rate stays level, for a later stage to go on from.")

    def scaled(self, scale: float) -> "Schedule":
        return self.model_copy(update={"steps": max(1, round(self.steps * scale))})

    def rate(self, step: int) -> float:
        """The share of `learning_rate` at a step: a linear warm-up, times half a cosine."""
        warmth = min((step + 0.5) / (self.warm_up_steps or WARM_UP_SHARE * self.steps), 1.0)
        progress = min((step + 0.5) / self.steps, 1.0) if self.decay else 0.0
        return warmth * (1 + math.cos(math.pi * progress)) / 2


class Training(lightning.LightningModule):
    def __init__(
        self,
        network: nn.Module,
        objective: Callable[[Any, dict[str, Tensor]], dict[str, Tensor]],
        examples: Dataset,
        schedule: Schedule,
        backbone_rate: float = 1.0,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.objective, self.examples, self.schedule = objective, examples, schedule
        self.backbone_rate = backbone_rate

    def run(self, folder: Path, resume: bool, quiet: bool = False) -> None:
        schedule = self.schedule
        with _strided_depthwise_in_float32(self.network):
            fit(
                self,
                folder,
                resume,
                quiet,
                max_steps=schedule.steps,
                devices=schedule.devices,
                num_nodes=schedule.machines,
                use_distributed_sampler=False,
                gradient_clip_val=5.0,
                log_every_n_steps=min(50, schedule.steps),
            )

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        parts = self.objective(self.network, batch)
        total = torch.stack(list(parts.values())).sum()
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.log_dict(parts)
            self.log("loss", total)
        return total

    def train_dataloader(self) -> DataLoader:
        schedule, devices = self.schedule, self.trainer.world_size
        a_step = schedule.batch_size * devices
        # After a resume Lightning counts on from the saved step, so the stream keeps its full length.
        first = self.global_step * a_step + self.global_rank
        _use_one_thread(0)  # A forked worker would wait for ever for OpenCV's threads to end.
        return DataLoader(
            self.examples,
            schedule.batch_size,
            sampler=range(first, first + schedule.steps * a_step, devices),
            num_workers=schedule.workers,
            pin_memory=self.device.type == "cuda",
            worker_init_fn=_use_one_thread,
        )

    def configure_optimizers(self) -> Any:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            rate = self.backbone_rate if name.startswith(("backbone.body", "scene.stages")) else 1.0
            groups.setdefault((rate, 0.05 if parameter.ndim > 1 else 0.0), []).append(parameter)
        optimizer = torch.optim.AdamW(
            {"params": parameters, "lr": rate * self.schedule.learning_rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        )
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self.schedule.rate(step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def lane_training(
    network: CondLaneNet, sources: Sequence[Source], schedule: Schedule, fine_tuning: bool = False
) -> Training:
    examples = lane_examples(network.architecture, sources, schedule.seed)
    training = Training(network, losses, examples, schedule, BACKBONE_RATES.get(network.name, 0.5))
    freeze_scene(network)
    if fine_tuning:
        freeze_statistics(network)
    return training


def lane_examples(architecture: Architecture, sources: Sequence[Source], seed: int) -> Examples:
    return Examples(sources, architecture.input_size, partial(_encode, architecture), seed)


def freeze_scene(network: CondLaneNet) -> None:
    """A scene branch is frozen with the stages that it shares, so that it sees exactly what it saw."""
    if network.scene:
        for part in (network.backbone.early_stages(), network.scene):
            part.requires_grad_(False).eval()


def freeze_statistics(network: nn.Module) -> None:
    """Statistics from a few frames of one camera would make the model forget the others."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eval()


@contextmanager
def _strided_depthwise_in_float32(network: nn.Module) -> Iterator[None]:
    """On a CPU their gradients take twenty times as long in bfloat16, which was a third of each step."""
    convolutions = (module for module in network.modules() if isinstance(module, nn.Conv2d))
    slow = [conv for conv in convolutions if conv.groups > 1 and conv.stride != (1, 1)]
    for conv in slow:
        conv.forward = partial(_without_cpu_autocast, conv)  # type: ignore[method-assign]
    try:
        yield
    finally:
        for conv in slow:
            del conv.forward


def _without_cpu_autocast(conv: nn.Conv2d, x: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(conv, x.float()).to(x.dtype)


def _encode(architecture: Architecture, example: Example, rng: Generator) -> dict[str, Array]:
    return encode(example, architecture, rng)


def _use_one_thread(_: int) -> None:
    cv2.setNumThreads(1)

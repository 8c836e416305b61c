"""Fine-tuning that keeps other roads: on pictures of them, the network must go on seeing what it saw."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lane_core.arrays import Array, Image
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.training.appearance import random_appearance
from lane_perception.training.examples import Examples, Source
from lane_perception.training.loop import (
    BACKBONE_RATES,
    Schedule,
    Training,
    freeze_scene,
    freeze_statistics,
    lane_examples,
)
from lane_perception.training.losses import losses
from lane_perception.training.viewpoints import Example, random_view

WEIGHTS = {"kept_heat": 1, "kept_proposals": 15, "kept_shapes": 30}
KEPT_SHARE = 0.25
"""Of the starting weights, in the final ones. Going back a little restores more than it undoes."""
VIEW_CHANGE = 0.3
"""What is learnt is for one camera, and learning it for all would change what the others see."""


class RehearsedTraining(Training):
    def __init__(
        self, network: CondLaneNet, sources: Sequence[Source], roads: Sequence[Image], schedule: Schedule
    ) -> None:
        sources = [replace(source, view_change=VIEW_CHANGE) for source in sources]
        examples = _WithRoads(lane_examples(network.architecture, sources, schedule.seed), roads)
        self.rehearsal = _Rehearsal(deepcopy(network).eval())
        super().__init__(network, self.rehearsal, examples, schedule, BACKBONE_RATES.get(network.name, 0.5))
        # Only `encode` is rehearsed, so the small layers that read its results must stay as they are.
        network.rim.requires_grad_(False)
        network.shapes.requires_grad_(False).convs.requires_grad_(True)  # type: ignore[union-attr]
        freeze_scene(network)
        freeze_statistics(network)

    def run(self, folder: Path, resume: bool, quiet: bool = False) -> None:
        super().run(folder, resume, quiet)
        for tuned, first in zip(self.network.parameters(), self.rehearsal.start.parameters(), strict=True):
            tuned.data.lerp_(first.data.to(tuned.device), KEPT_SHARE)


class _WithRoads(torch.utils.data.Dataset):
    def __init__(self, examples: Examples, roads: Sequence[Image]) -> None:
        self.examples, self.roads = examples, roads

    def __getitem__(self, index: int) -> dict[str, Array]:
        own, rng = self.examples[index], np.random.default_rng(index)
        road = Example(self.roads[int(rng.integers(len(self.roads)))], [], [], True, None)
        road = random_view(road, self.examples.size, rng, VIEW_CHANGE)
        return own | {"road": random_appearance(road.image, road.horizon, own["image"], rng)}


class _Rehearsal:
    """The objective. It is no module, so that the starting network stays out of the checkpoints."""

    def __init__(self, start: CondLaneNet) -> None:
        self.start = start.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, network: CondLaneNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        roads = batch["road"][: len(batch["road"]) // 2]
        with torch.no_grad():
            old_heat, old_proposals, old_shapes = self.start.to(roads.device).encode(roads)
        heat, proposals, shapes = network.encode(roads)
        starts = old_heat.sigmoid()
        missed = functional.binary_cross_entropy_with_logits(heat, starts, reduction="sum")
        unavoidable = functional.binary_cross_entropy_with_logits(old_heat, starts, reduction="sum")
        parts = {
            "kept_heat": (missed - unavoidable) / len(roads),
            # A proposal is read only where a lane starts.
            "kept_proposals": _change(proposals, old_proposals, starts.flatten(1)[..., None]),
            "kept_shapes": functional.mse_loss(shapes, old_shapes) / old_shapes.var(),
        }
        return losses(network, batch) | {name: WEIGHTS[name] * value for name, value in parts.items()}


def _change(new: Tensor, old: Tensor, weights: Tensor) -> Tensor:
    return ((new - old) * weights).square().sum() / ((old * weights).square().sum() + 1)

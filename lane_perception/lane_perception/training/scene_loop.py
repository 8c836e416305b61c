"""Trains the scene branch, alone or together with the lanes."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from lane_core.arrays import Array
from lane_core.errors import LanewayError
from lane_perception.network.backbones import ConvBackbone
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.layers import normalised
from lane_perception.network.scene import SceneBranch
from lane_perception.training.examples import Source
from lane_perception.training.loop import BACKBONE_RATES, Schedule, Training, freeze_statistics, lane_examples
from lane_perception.training.losses import losses
from lane_perception.training.scene_examples import SceneExamples, SceneSource
from lane_perception.training.scene_targets import scene_losses

ADAPTER_EXAMPLES = 48


@torch.no_grad()
def add_scene_branch(network: CondLaneNet, sources: Sequence[SceneSource]) -> None:
    """A new branch, whose pretrained stages are fitted to this network's shared features."""
    if network.name != "slim":
        raise LanewayError(
            f"only the slim architecture learns boxes and road masks, and this is {network.name}"
        )
    architecture = network.architecture
    examples = SceneExamples(sources, architecture.input_size, seed=0)
    frames = np.stack([examples[index]["scene_image"] for index in range(ADAPTER_EXAMPLES)])
    images = normalised(torch.from_numpy(frames))
    pretrained = ConvBackbone(architecture.backbone, 8, pretrained=True)
    shared, expected = (body.early_stages().eval()(images) for body in (network.backbone, pretrained))
    network.scene = SceneBranch(architecture, pretrained=True)
    network.scene.fit_adapter(shared, expected)


def scene_training(
    network: CondLaneNet,
    sources: Sequence[SceneSource],
    schedule: Schedule,
    crop: tuple[int, int] | None = None,
    fine_tuning: bool = False,
) -> Training:
    """Everything that the lanes use is frozen, so they stay exactly as they are."""
    is_new = network.scene is None
    branch = _prepared_branch(network, sources)
    examples = SceneExamples(sources, network.architecture.input_size, schedule.seed, crop)
    training = Training(network, scene_losses, examples, schedule, BACKBONE_RATES[network.name])
    network.requires_grad_(False).eval()
    branch.requires_grad_(True).train()
    for module in branch.modules():
        # On a CPU the gradients of these few depthwise filters would take a seventh of each step.
        if isinstance(module, nn.Conv2d) and module.kernel_size == (5, 5):
            module.requires_grad_(False)
    if fine_tuning and not is_new:
        freeze_statistics(network)
    return training


def joint_training(
    network: CondLaneNet,
    lane_sources: Sequence[Source],
    scene_sources: Sequence[SceneSource],
    schedule: Schedule,
    fine_tuning: bool = False,
) -> Training:
    """Each step has a batch for the lanes and one for the scene, so no frame needs labels for both."""
    is_new = network.scene is None
    branch = _prepared_branch(network, scene_sources)
    examples = _Pairs(
        lane_examples(network.architecture, lane_sources, schedule.seed),
        SceneExamples(scene_sources, network.architecture.input_size, schedule.seed),
    )
    training = Training(network, _joint_losses, examples, schedule, BACKBONE_RATES[network.name])
    if fine_tuning:
        freeze_statistics(network)
    if is_new:
        branch.train()
    return training


def _prepared_branch(network: CondLaneNet, sources: Sequence[SceneSource]) -> SceneBranch:
    """The network's branch, added if need be, and marked with the tasks that these sources teach."""
    if network.scene is None:
        add_scene_branch(network, sources)
    assert network.scene is not None
    samples = list(chain.from_iterable(source.samples for source in sources))
    if any(sample.boxes is not None for sample in samples):
        network.scene.tasks.add("boxes")
    if any(sample.road_mask for sample in samples):
        network.scene.tasks.add("road")
    return network.scene


class _Pairs(torch.utils.data.Dataset):
    def __init__(self, lanes: torch.utils.data.Dataset, scenes: SceneExamples) -> None:
        self.lanes, self.scenes = lanes, scenes

    def __getitem__(self, index: int) -> dict[str, Array]:
        return self.lanes[index] | self.scenes[index]


def _joint_losses(network: CondLaneNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    return losses(network, batch) | scene_losses(network, batch)

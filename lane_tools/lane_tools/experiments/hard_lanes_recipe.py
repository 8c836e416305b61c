"""The default model's last lane stage: hairpins, tape, decoys and city nights. Sized for one CPU core."""

from pathlib import Path

from torch import nn

from lane_perception.datasets.sample import Sample
from lane_perception.network.condlanenet import CondLaneNet
from lane_perception.network.weights import load_weights, round_as_stored, save_weights
from lane_perception.training.examples import Source
from lane_perception.training.export import SCENE_TENSORS, calibration_images, export, scales_of
from lane_perception.training.loop import Schedule, lane_training
from lane_tools.experiments.lane_recipe import LaneRecipe
from lane_tools.experiments.rendered_lanes import LaneScene

STAGE = "hard_lanes"
SCHEDULE = Schedule(steps=1500, batch_size=8, learning_rate=3e-4, workers=0, seed=13)
KEPT_SHARE = 0.5
"""Of the starting weights in the final ones: so short a run forgets a little (Wortsman et al., 2022)."""
BENCHMARK_SHARES = {"tusimple": 0.08, "culane": 0.12, "curvelanes": 0.05}
# How many of each scene are rendered, and how often they are drawn.
RENDERED: dict[LaneScene, tuple[int, float]] = {
    "lanes": (500, 0.06),
    "decoys": (700, 0.09),
    "hairpin": (1200, 0.16),
    "tape": (1400, 0.14),
}
# Labelling takes six passes of the network, so only every so many frames are labelled.
EGO_EVERY, POOL_EVERY, TRAFFIC_EVERY = 3, 3, 10


def train_hard_lanes(recipe: LaneRecipe, start: Path, traffic: list[Sample]) -> Path:
    """Go on from the weights `start`, whose int8 model labels the real frames. Returns the new weights."""
    weights = recipe.folder / f"{STAGE}.safetensors"
    if not weights.exists():
        network, info = load_weights(str(start))
        labeller = start.with_suffix(".onnx")
        sources = _sources(recipe, labeller, traffic)
        training = lane_training(network, sources, SCHEDULE.scaled(recipe.scale), fine_tuning=True)
        _freeze_what_is_slow(network)
        training.run(recipe.folder / STAGE, resume=True)
        for tuned, first in zip(network.parameters(), load_weights(str(start))[0].parameters(), strict=True):
            tuned.data.lerp_(first.data.to(tuned.device), KEPT_SHARE)
        round_as_stored(network)
        calibration = calibration_images([source.samples for source in sources])
        frozen_scales = scales_of(str(labeller), SCENE_TENSORS)
        export(network, info, weights.with_suffix(".onnx"), calibration, frozen_scales)
        save_weights(network, info, weights)
    return weights


def _freeze_what_is_slow(network: CondLaneNet) -> None:
    """The early stages and the depthwise filters have few weights, whose gradients are dear on a CPU."""
    network.backbone.early_stages().requires_grad_(False).eval()
    for module in network.backbone.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.requires_grad_(False)


def _sources(recipe: LaneRecipe, labeller: Path, traffic: list[Sample]) -> list[Source]:
    unlabelled = {
        "ego": (recipe.ego[::EGO_EVERY], 0.07),
        "pool": (recipe.pool[::POOL_EVERY], 0.12),
        "traffic": (traffic[::TRAFFIC_EVERY], 0.13),
    }
    sources = [recipe.benchmark(name, share) for name, share in BENCHMARK_SHARES.items()]
    for name, (frames, share) in unlabelled.items():
        sources.append(Source(name, recipe.labelled_by(labeller, frames, f"{STAGE}_{name}"), share))
    return sources + [recipe.rendered(scene, count, share) for scene, (count, share) in RENDERED.items()]

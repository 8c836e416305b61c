"""CondLaneNet (Liu et al., 2021): find where lanes start, then trace each with kernels of its own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lane_perception.architectures import architecture_named
from lane_perception.network.backbones import make_backbone
from lane_perception.network.heads import ProposalHead, RecurrentInstanceModule, ShapeHead, take
from lane_perception.network.layers import normalised
from lane_perception.network.neck import Neck
from lane_perception.network.scene import TASK_OUTPUTS, Scene, SceneBranch

PROPOSALS = 12
CANDIDATES = 12
LANE_OUTPUTS = {
    "start": "for each candidate, the probability that a lane starts there",
    "quality": "its expected overlap with a true lane, from 0 to 1",
    "x": "its place in each evenly spaced row, as a fraction of the width",
    "extent": "the probability that it reaches each row",
}


class CondLaneNet(nn.Module):
    def __init__(self, name: str, pretrained: bool = False) -> None:
        super().__init__()
        self.name, self.architecture = name, architecture_named(name)
        self.backbone = make_backbone(self.architecture, pretrained)
        self.neck = Neck(self.backbone.channels, self.architecture)
        self.proposals = ProposalHead(self.architecture.pyramid_channels, self.architecture.rim_channels)
        self.rim = RecurrentInstanceModule(self.architecture.rim_channels, self.architecture.rim_steps)
        self.shapes = ShapeHead(self.architecture)
        # Used only in training: labelled boundaries, and paint as another model saw it.
        self.masks = nn.Linear(self.shapes.channels + 3, 2)
        self.scene: SceneBranch | None = None

    @property
    def outputs(self) -> dict[str, str]:
        """The name and meaning of each tensor that `forward` gives."""
        outputs = dict(LANE_OUTPUTS)
        for task in sorted(self.scene.tasks) if self.scene else ():
            outputs |= TASK_OUTPUTS[task]
        return outputs

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """A fixed number of candidates, so that every back end runs one static graph."""
        levels = self.backbone(normalised(images))
        heat, descriptions, features = self._encode_levels(levels)
        with torch.autocast(images.device.type, enabled=False):
            start, lanes = self.candidates(heat, descriptions)
            traces = self.shapes(features, lanes)
        values = {
            "start": start,
            "quality": traces.quality.sigmoid(),
            "x": traces.x,
            "extent": traces.extent.sigmoid(),
        }
        if self.scene:
            values |= self.scene.outputs(levels[0])
        return tuple(values[name] for name in self.outputs)

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Heat logits, proposal features and shape features."""
        return self._encode_levels(self.backbone(normalised(images)))

    def _encode_levels(self, levels: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        for_shapes, for_proposals = self.neck(levels)
        heat, descriptions = self.proposals(for_proposals)
        return heat, descriptions, self.shapes.features(for_shapes)

    def read_scene(self, images: Tensor) -> Scene:
        """The scene branch alone, on images of any size that 32 divides."""
        assert self.scene is not None
        return self.scene(self.backbone.early_stages()(normalised(images)))

    def candidates(self, heat: Tensor, descriptions: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest lanes among all that the heat map's peaks unroll into."""
        peaks = heat.sigmoid() * (heat >= functional.max_pool2d(heat, 3, 1, 1))
        strengths, cells = peaks.flatten(1).topk(PROPOSALS)
        lanes, proceed = self.rim(take(descriptions, cells))
        chain, follows = [strengths], proceed.sigmoid()
        for step in range(self.rim.steps - 1):
            chain.append(chain[-1] * follows[..., step])
        start, chosen = torch.stack(chain, dim=2).flatten(1).topk(CANDIDATES)
        return start, take(lanes.flatten(1, 2), chosen)

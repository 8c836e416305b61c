"""The scene branch: road users and the road surface, from the backbone's stride-8 features.

It has deep stages of its own, which start from ImageNet's. Those that were trained for lanes have forgotten
what people and vehicles look like.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lane_perception.architectures import BOX_STRIDES, OBJECT_KINDS, Architecture
from lane_perception.network.backbones import ConvBackbone
from lane_perception.network.layers import conv_block

COARSE_CHANNELS = 64
FINE_CHANNELS = 48
HEAD_CHANNELS = 32
SCORE_BIAS = -4.0
# One unit of a box head's output, in cells.
EDGE_UNIT = 3.0
TASK_OUTPUTS = {
    "boxes": {
        "object_scores": "for each cell, the expected overlap of its box with a road user, from 0 to 1",
        "object_kinds": f"the probability of each kind: {', '.join(OBJECT_KINDS)}",
        "object_boxes": "left, top, right and bottom, as fractions of the width and height",
    },
    "road": {"road": "the probability of road surface, on a grid over the whole frame"},
}


class Scene(NamedTuple):
    """The cells of every stride in BOX_STRIDES are listed together, row by row."""

    scores: Tensor
    """Batch × cells: the logit of the box's overlap with a true road user."""
    kinds: Tensor
    """Batch × cells × OBJECT_KINDS: logits."""
    boxes: Tensor
    """Batch × cells × 4: left, top, right and bottom in the input's pixels."""
    road: Tensor
    """Batch × rows × columns, at ROAD_STRIDE: logits."""


class BoxHead(nn.Module):
    """Each cell says how far the edges of its road user are, as in FCOS (Tian et al., 2019)."""

    def __init__(self, inputs: int, channels: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.tower = conv_block(inputs, channels)
        self.read = nn.Conv2d(channels, 1 + len(OBJECT_KINDS) + 4, 1)
        self.read.weight.data *= 0.2
        bias = [SCORE_BIAS, *[0.0] * len(OBJECT_KINDS), -0.4, -0.4, 0.4, 0.4]
        self.read.bias = nn.Parameter(torch.tensor(bias))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, columns = (torch.arange(int(count), device=x.device) + 0.5 for count in x.shape[2:])
        across, down = torch.meshgrid(columns, rows, indexing="xy")
        middles = torch.stack([across, down, across, down], dim=2).flatten(0, 1)
        cells = self.read(self.tower(x)).permute(0, 2, 3, 1).flatten(1, 2).float()
        scores, kinds, edges = cells.split([1, len(OBJECT_KINDS), 4], dim=2)
        return scores[..., 0], kinds, (middles + EDGE_UNIT * edges) * self.stride


class SceneBranch(nn.Module):
    def __init__(self, architecture: Architecture, pretrained: bool) -> None:
        super().__init__()
        self.tasks: set[str] = set()
        """The keys of TASK_OUTPUTS that it was trained for. An untrained head gives no output."""
        self.input_size = architecture.input_size
        source = ConvBackbone(architecture.backbone, 8, pretrained)
        fine, middle, coarse = source.channels
        self.adapter = nn.Conv2d(fine, fine, 1)
        self.stages = nn.ModuleList(source.body.blocks[2:4])
        self.from_coarse = conv_block(coarse, COARSE_CHANNELS, 1)
        self.from_middle = conv_block(middle, COARSE_CHANNELS, 1)
        self.smooth_middle = conv_block(COARSE_CHANNELS, COARSE_CHANNELS)
        self.narrow = conv_block(COARSE_CHANNELS, FINE_CHANNELS, 1)
        self.from_fine = conv_block(fine, FINE_CHANNELS, 1)
        self.smooth_fine = conv_block(FINE_CHANNELS, FINE_CHANNELS)
        self.small_boxes = BoxHead(FINE_CHANNELS, HEAD_CHANNELS, BOX_STRIDES[0])
        self.large_boxes = BoxHead(COARSE_CHANNELS, COARSE_CHANNELS, BOX_STRIDES[1])
        self.road = nn.Sequential(
            conv_block(FINE_CHANNELS, HEAD_CHANNELS, 1), nn.Conv2d(HEAD_CHANNELS, 4, 1), nn.PixelShuffle(2)
        )

    def forward(self, shared: Tensor) -> Scene:
        middle = self.stages[0](self.adapter(shared))
        coarse = self.stages[1](middle)
        middle = self.smooth_middle(self.from_middle(middle) + _doubled(self.from_coarse(coarse)))
        fine = self.smooth_fine(self.from_fine(shared) + _doubled(self.narrow(middle)))
        levels = zip(self.small_boxes(fine), self.large_boxes(middle), strict=True)
        scores, kinds, boxes = (torch.cat(parts, dim=1) for parts in levels)
        return Scene(scores, kinds, boxes, self.road(fine)[:, 0].float())

    def outputs(self, shared: Tensor) -> dict[str, Tensor]:
        """Every task's TASK_OUTPUTS."""
        scene = self(shared)
        width, height = self.input_size
        across, down = scene.boxes.unflatten(2, (2, 2)).unbind(dim=3)
        return {
            "object_scores": scene.scores.sigmoid(),
            "object_kinds": scene.kinds.softmax(dim=2),
            "object_boxes": torch.stack([across / width, down / height], dim=3).flatten(2),
            "road": scene.road.sigmoid(),
        }

    @torch.no_grad()
    def fit_adapter(self, shared: Tensor, expected: Tensor) -> None:
        """Map `shared` features to those that the pretrained stages expect, by ridge regression."""
        inputs, targets = (x.permute(0, 2, 3, 1).flatten(0, 2).double() for x in (shared, expected))
        inputs = functional.pad(inputs, (0, 1), value=1.0)
        solution = torch.linalg.solve(inputs.T @ inputs + torch.eye(inputs.shape[1]), inputs.T @ targets)
        self.adapter.load_state_dict({"weight": solution[:-1].T[..., None, None], "bias": solution[-1]})


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)

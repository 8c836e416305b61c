"""The transformer encoder on the coarsest features, and the feature pyramid."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from lane_perception.architectures import Architecture
from lane_perception.network.layers import conv_block, coordinates


class TransformerLayer(nn.Module):
    positions: Tensor

    def __init__(self, inputs: int, channels: int, grid: tuple[int, int]) -> None:
        super().__init__()
        self.before, self.after = conv_block(inputs, channels), conv_block(channels, channels)
        self.query, self.key = nn.Conv2d(channels, channels // 4, 1), nn.Conv2d(channels, channels // 4, 1)
        self.value = nn.Conv2d(channels, channels, 1)
        self.gain = nn.Parameter(torch.zeros(1))
        frequencies = torch.logspace(0, 1.5, channels // 4).view(1, 1, -1, 1, 1)
        angles = (coordinates(*grid)[:, :, None] * frequencies).flatten(1, 2)
        self.register_buffer("positions", torch.cat([angles.sin(), angles.cos()], dim=1), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.before(x)
        placed = x + self.positions
        query, key, value = (project(placed).flatten(2) for project in (self.query, self.key, self.value))
        attention = (query.transpose(1, 2) @ key * self.key.out_channels**-0.5).softmax(dim=-1)
        attended = (attention @ value.transpose(1, 2)).transpose(1, 2).reshape(x.shape)
        return self.after(x + self.gain * attended)


class Neck(nn.Module):
    """Gives the features for shapes and, at stride 16, for proposals."""

    def __init__(self, inputs: Sequence[int], architecture: Architecture) -> None:
        super().__init__()
        encoded, channels = architecture.transformer_channels, architecture.pyramid_channels
        coarsest = architecture.shape_stride << (len(inputs) - 1)
        grid = (architecture.input_size[1] // coarsest, architecture.input_size[0] // coarsest)
        self.encoder = nn.Sequential(
            TransformerLayer(inputs[-1], encoded, grid), TransformerLayer(encoded, encoded, grid)
        )
        self.laterals = nn.ModuleList(conv_block(width, channels, 1) for width in (*inputs[:-1], encoded))
        self.proposal_level = 1 if architecture.shape_stride == 8 else 2
        self.smooth = conv_block(channels, channels)
        # Where a cell lies says much about which lane is in it.
        self.place = nn.Conv2d(2, channels, 1)
        self.register_buffer("coordinates", coordinates(*architecture.proposal_grid), persistent=False)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        merged = self.laterals[-1](self.encoder(features[-1]))
        for level in reversed(range(len(features))):
            if level < len(features) - 1:
                lateral = self.laterals[level](features[level])
                merged = lateral + functional.interpolate(merged, scale_factor=2.0)
            if level == self.proposal_level:
                merged = proposals = self.smooth(merged + self.place(self.coordinates))
        return merged, proposals

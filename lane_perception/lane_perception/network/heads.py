"""The proposal head, the recurrent instance module and the conditional shape head."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from lane_perception.architectures import Architecture
from lane_perception.network.layers import conv_block, coordinates

HEAT_BIAS = -2.19
ROW_CHANNELS = 32
LSTM_GAIN, LOGIT_GAIN = 3, 0.05  # They bring each to the scale of the features that it joins.


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Rows of batch × items × channels, chosen for each image."""
    first = torch.arange(values.shape[0], device=values.device)[:, None] * values.shape[1]
    return values.flatten(0, 1).index_select(0, (indices + first).flatten()).view(*indices.shape, -1)


class ProposalHead(nn.Module):
    """A heat map of where lanes enter the frame, and at each cell a feature that describes them."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        heat = nn.Conv2d(inputs, 1, 1)
        nn.init.constant_(heat.bias, HEAT_BIAS)  # type: ignore[arg-type]
        self.heat = nn.Sequential(conv_block(inputs, inputs), heat)
        self.describe = conv_block(inputs, channels)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.heat(x).float(), self.describe(x).permute(0, 2, 3, 1).flatten(1, 2).float()


class RecurrentInstanceModule(nn.Module):
    """Unrolls one proposal into the lanes that share its start, from left to right."""

    def __init__(self, channels: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.cell = nn.LSTMCell(channels, channels)
        self.proceed = nn.Linear(channels, 1)

    def forward(self, proposals: Tensor) -> tuple[Tensor, Tensor]:
        """A feature for each step, and the logit that another lane follows it."""
        output, state, lanes = proposals.flatten(0, 1), None, []
        for _ in range(self.steps):
            state = self.cell(output, state)
            output = state[0]
            lanes.append(output)
        # The shortcut spares the first lane, usually the only one, from passing through saturating gates.
        unrolled = torch.stack(lanes, dim=1).view(*proposals.shape[:2], self.steps, -1)
        features = unrolled * LSTM_GAIN + proposals[:, :, None]
        return features, self.proceed(features)[..., 0]


class Traces(NamedTuple):
    location: Tensor
    """Batch × lanes × rows × columns: logits along each row."""
    offset: Tensor
    """The same shape: columns from each cell's middle to the lane."""
    x: Tensor
    """Batch × lanes × rows: fractions of the width."""
    extent: Tensor
    """The same shape: the logit that the lane reaches each row."""
    quality: Tensor
    """Batch × lanes: the logit of the lane's overlap with a true one."""


class ShapeHead(nn.Module):
    coordinates: Tensor
    neighbours: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.rows, self.columns = architecture.shape_grid
        self.rows_per_cell = architecture.rows_per_cell
        width = architecture.shape_channels
        self.channels = width // self.rows_per_cell
        narrow = width if self.rows_per_cell == 1 else width * 3 // 4
        widths = (architecture.pyramid_channels, narrow, narrow, width)
        self.convs = nn.Sequential(*(conv_block(*widths[i : i + 2]) for i in range(3)))
        # Two coordinates, and a constant through which the last number of a kernel acts as its bias.
        grid = torch.cat([coordinates(self.rows, self.columns), torch.ones(1, 1, self.rows, self.columns)], 1)
        self.register_buffer("coordinates", grid.permute(0, 2, 3, 1).flatten(1, 2), persistent=False)
        self.register_buffer("neighbours", torch.arange(-1, 2), persistent=False)
        self.kernels = nn.Linear(architecture.rim_channels, 2 * (self.channels + 3))
        self.kernels.weight.data *= 0.3
        self.row_logits = nn.Linear(self.columns, ROW_CHANNELS)
        self.row_evidence = nn.Linear(self.channels + 5, ROW_CHANNELS)
        self.row_lane = nn.Linear(architecture.rim_channels, ROW_CHANNELS)
        self.along = nn.Conv1d(ROW_CHANNELS, ROW_CHANNELS, 3, padding=2, dilation=2)
        self.extent = nn.Conv1d(ROW_CHANNELS, 1, 5, padding=2)
        self.quality = nn.Sequential(nn.Linear(2 * ROW_CHANNELS + 1, 64), nn.ReLU(), nn.Linear(64, 1))

    def features(self, x: Tensor) -> Tensor:
        """Batch × cells × channels, shared by all lanes."""
        x = self.convs(x).permute(0, 2, 3, 1).unflatten(3, (self.rows_per_cell, self.channels))
        x = x.transpose(2, 3).flatten(1, 3).float()
        return torch.cat([x, self.coordinates.expand(x.shape[0], -1, -1)], dim=2)

    def forward(self, features: Tensor, lanes: Tensor) -> Traces:
        """Apply each lane's two dynamic 1×1 convolutions, then read it off row by row."""
        shape = (*lanes.shape[:2], self.rows, self.columns)
        location, offset = (
            (k @ features.transpose(1, 2)).view(shape) for k in self.kernels(lanes).chunk(2, 2)
        )
        # The expectation is taken around the peak: over a whole row, a second lane would pull it aside.
        # This arg-max by comparison is four times quicker in OpenVINO than its own.
        highest = (location >= location.amax(dim=3, keepdim=True)).float()
        peak = (highest * torch.arange(self.columns, device=location.device).float()).amax(dim=3).long()
        window = peak.clamp(1, self.columns - 2)[..., None] + self.neighbours
        near = location.softmax(dim=3).gather(3, window) + 1e-6
        certainty = near.sum(dim=3)
        x = (near * (window + 0.5 + offset.gather(3, window))).sum(dim=3) / certainty

        cells = peak + torch.arange(self.rows, device=peak.device) * self.columns
        under = take(features, cells.flatten(1)).view(*shape[:3], -1)
        above, below = torch.cat([x[..., :1], x[..., :-1]], 2), torch.cat([x[..., 1:], x[..., -1:]], 2)
        kink = (above + below - 2 * x).abs()
        evidence = torch.cat([under, torch.stack([certainty, kink.clamp(max=2)], dim=3).detach()], dim=3)
        rows = self.row_logits(location * LOGIT_GAIN) + self.row_evidence(evidence)
        rows = (rows + self.row_lane(lanes)[:, :, None]).relu().flatten(0, 1).transpose(1, 2)
        rows = (rows + self.along(rows)).relu()
        extent = self.extent(rows)
        reached = extent.sigmoid().detach()
        length = reached.sum(dim=2)
        summary = [(rows * reached).sum(dim=2) / (length + 1), rows.mean(dim=2), (length + 1).log()]
        quality = self.quality(torch.cat(summary, dim=1))
        return Traces(location, offset, x / self.columns, extent.view(shape[:3]), quality.view(shape[:2]))

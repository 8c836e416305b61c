"""Small pieces that several parts of the network use."""

import torch
from torch import Tensor, nn


def conv_block(inputs: int, outputs: int, size: int = 3) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def coordinates(rows: int, columns: int) -> Tensor:
    """1 × 2 × rows × columns: x and y from -1 to 1."""
    grids = torch.meshgrid(torch.linspace(-1, 1, columns), torch.linspace(-1, 1, rows), indexing="xy")
    return torch.stack(grids)[None]


def normalised(images: Tensor) -> Tensor:
    """From 8-bit BGR with channels last to about unit variance, still BGR."""
    return (images.permute(0, 3, 1, 2).float() - 114.0) * (1 / 58.0)

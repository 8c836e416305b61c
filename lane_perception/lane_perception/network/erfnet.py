"""ERFNet (Romera et al., 2018): as a backbone for ERF-CondLaneNet, and as a plain segmentation network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lane_perception.network.layers import normalised

DILATIONS = (2, 4, 8, 16) * 2


class Downsampler(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs - inputs, 3, stride=2, padding=1)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(torch.cat([self.conv(x), functional.max_pool2d(x, 2)], dim=1)).relu()


class NonBottleneck1D(nn.Module):
    """A residual block whose two 3×3 convolutions are each factorised into 3×1 and 1×3."""

    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for step in (1, dilation):
            norm = nn.BatchNorm2d(channels)
            layers += [
                nn.Conv2d(channels, channels, (3, 1), padding=(step, 0), dilation=(step, 1), bias=False),
                nn.ReLU(inplace=True),
                nn.Conv2d(channels, channels, (1, 3), padding=(0, step), dilation=(1, step), bias=False),
                norm,
                nn.ReLU(inplace=True),
            ]
        # Starting near the identity lets a deep stack train quickly without pretrained weights.
        nn.init.constant_(norm.weight, 0.1)
        self.branch = nn.Sequential(*layers[:-1])

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.branch(x)).relu()


def _encoder() -> nn.Sequential:
    return nn.Sequential(
        Downsampler(3, 16),
        Downsampler(16, 64),
        *(NonBottleneck1D(64) for _ in range(5)),
        Downsampler(64, 128),
        *(NonBottleneck1D(128, dilation) for dilation in DILATIONS),
    )


class ErfBackbone(nn.Module):
    """ERFNet's encoder, then the paper's added downsampler and eight blocks. The pyramid upsamples."""

    channels = (128, 208)

    def __init__(self) -> None:
        super().__init__()
        self.encoder = _encoder()
        blocks = (NonBottleneck1D(self.channels[1], dilation // 2) for dilation in DILATIONS)
        self.extension = nn.Sequential(Downsampler(*self.channels), *blocks)

    def forward(self, x: Tensor) -> list[Tensor]:
        fine = self.encoder(x)
        return [fine, self.extension(fine)]


class ErfSegmenter(nn.Module):
    """Gives the logit of lane marking at each pixel."""

    def __init__(self) -> None:
        super().__init__()
        decoder: list[nn.Module] = []
        for inputs, outputs in ((128, 64), (64, 16)):
            upsample = nn.ConvTranspose2d(inputs, outputs, 3, stride=2, padding=1, output_padding=1)
            decoder += [upsample, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            decoder += [NonBottleneck1D(outputs), NonBottleneck1D(outputs)]
        self.layers = nn.Sequential(_encoder(), *decoder, nn.ConvTranspose2d(16, 1, 2, stride=2))

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(normalised(images))[:, 0]
